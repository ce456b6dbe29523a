/* Vector table and reset code for every emulated Cortex-M board. Handlers have their CMSIS names,
 * and any that the firmware leaves undefined ends the emulator with a failure.
 */
#include "board.h"

#include <stdlib.h>
#include <string.h>

/* Armv7-M Architecture Reference Manual, B3.2 and B3.4. */
#define NVIC_ENABLE (*(volatile uint32_t *)0xE000E100U)
#define NVIC_PEND (*(volatile uint32_t *)0xE000E200U)
#define SVC_PRIORITY (*(volatile uint32_t *)0xE000ED1CU)
#define SYSTICK_AND_PENDSV_PRIORITY (*(volatile uint32_t *)0xE000ED20U)
#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88U)
#define FPU_FULL_ACCESS (0xFU << 20)
enum { FIRST_IRQ = 16 };

extern char data_start[], data_end[], bss_start[], bss_end[];
extern const char data_image[], ram_code_image[];
extern void (*const constructors_start[])(void), (*const constructors_end[])(void);

int main(int argc, char **argv);
void Reset_Handler(void);

void Default_Handler(void)
{
    board_power_off(false);
}

#define OPTIONAL __attribute__((weak, alias("Default_Handler")))
void NMI_Handler(void) OPTIONAL;
void HardFault_Handler(void) OPTIONAL;
void SVC_Handler(void) OPTIONAL;
void PendSV_Handler(void) OPTIONAL;
void SysTick_Handler(void) OPTIONAL;
void TIMER_IRQHandler(void) OPTIONAL;
void ALARM_IRQHandler(void) OPTIONAL;

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    [0] = (void (*)(void))(void *)ram_end,
    [1] = Reset_Handler,
    [2] = NMI_Handler,
    [3] = HardFault_Handler,
    [11] = SVC_Handler,
    [14] = PendSV_Handler,
    [15] = SysTick_Handler,
    [FIRST_IRQ + BOARD_TIMER_IRQ] = TIMER_IRQHandler,
    [FIRST_IRQ + BOARD_ALARM_IRQ] = ALARM_IRQHandler,
};

void Reset_Handler(void)
{
#ifdef __ARM_FP
    COPROCESSOR_ACCESS |= FPU_FULL_ACCESS;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    memcpy(ram_code_start, ram_code_image, (uintptr_t)ram_code_end - (uintptr_t)ram_code_start);
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);

    /* Below the two timers, which keep priority 0, so that these handlers can be sampled. */
    SVC_PRIORITY = 0x80000000U;
    SYSTICK_AND_PENDSV_PRIORITY = 0x80C00000U;
    board_init();
    NVIC_ENABLE = 1U << BOARD_TIMER_IRQ | 1U << BOARD_ALARM_IRQ;

    for (void (*const *run)(void) = constructors_start; run != constructors_end; run++)
        (*run)();
    static char *arguments[] = {"firmware", NULL};
    exit(main(1, arguments));
}

__attribute__((weak)) void board_alarm_raise(void)
{
    NVIC_PEND = 1U << BOARD_ALARM_IRQ;
}

_Noreturn void board_power_off(bool success)
{
    /* Semihosting for AArch32 and AArch64, SYS_EXIT. */
    enum { SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };
    register uint32_t operation __asm__("r0") = SYS_EXIT;
    register uint32_t reason __asm__("r1") = success ? APPLICATION_EXIT : RUN_TIME_ERROR;
    for (;;)
        __asm__ volatile("bkpt 0xab" : : "r"(operation), "r"(reason) : "memory");
}
