/* The part of mcuperf.h that is for Cortex-M. */
#ifndef MCUPERF_CORTEX_M_H
#define MCUPERF_CORTEX_M_H

/* Defines the sampling timer's interrupt handler under its name in the vector table:
 *
 *     MCUPERF_HANDLER(TIM2_IRQHandler)
 *
 * Give that interrupt the highest priority. It cannot see into handlers of its own or above. */
#ifdef __ICCARM__
/* With only scratch registers in use, IAR gives the function no prologue. */
void mcuperf_interrupt(uint32_t exc_return, const uint32_t *main_sp, uint32_t r7);
#define MCUPERF_HANDLER(name)                                                                      \
    MCUPERF_C_LINKAGE MCUPERF_IN_RAM void name(void)                                               \
    {                                                                                              \
        __asm volatile(" mov r0, lr\n mov r1, sp\n mov r2, r7\n bx %0"                             \
                       :                                                                           \
                       : "r"(mcuperf_interrupt)                                                    \
                       : "r0", "r1", "r2");                                                        \
    }
#else
#define MCUPERF_HANDLER(name)                                                                      \
    MCUPERF_C_LINKAGE MCUPERF_IN_RAM __attribute__((naked)) void name(void)                        \
    {                                                                                              \
        __asm__ volatile("mov r0, lr\n"                                                            \
                         "mov r1, sp\n"                                                            \
                         "mov r2, r7\n" MCUPERF_JUMP("mcuperf_interrupt"));                        \
    }
#endif

#if __ARM_ARCH_ISA_THUMB == 2
#define MCUPERF_JUMP(target) "b.w " target
#else
#define MCUPERF_JUMP(target) "ldr r3, =" target "\n bx r3\n .ltorg"
#endif

/* A ready-made `timer` for firmware that has no use for SysTick and hands it over. It counts the
 * core's clock. Set `timer_max` to MCUPERF_SYSTICK_MAX, and use MCUPERF_HANDLER(SysTick_Handler).
 */
void mcuperf_systick(uint32_t ticks);
#define MCUPERF_SYSTICK_MAX 0xFFFFFFU

#endif
