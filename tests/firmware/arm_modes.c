/* Work in each of an Arm core's modes, and behind each of its masks. A macro picks the scene. */
#include <stdio.h>
#include <stdlib.h>

#include "arm_board.h"
#include "mcuperf.h"

#define SEPARATE __attribute__((noinline))
#define ASSEMBLY __attribute__((naked, noinline, target("arm")))

#ifndef WORK
#define WORK 5000
#endif
#ifndef ROUNDS
#define ROUNDS 400
#endif

/* Takes twice `rounds` instructions. */
#define BURNER(name)                                                                               \
    SEPARATE __attribute__((used)) void name(uint32_t rounds)                                      \
    {                                                                                              \
        __asm__ volatile(".syntax unified\n 1: subs %0, #1\n bne 1b\n"                             \
                         "@ " #name /* so that no two are merged */                                \
                         : "+l"(rounds)                                                            \
                         :                                                                         \
                         : "cc");                                                                  \
    }

BURNER(open_work)
BURNER(masked_work)
BURNER(irq_work)
BURNER(svc_work)
BURNER(abort_work)
BURNER(undefined_work)
BURNER(user_work)

void harness_configure(mcuperf_config_t *config);

#if defined(MASK)

IN_ARM_STATE void critical_section(void)
{
    uint32_t psr = 0;
    __asm__ volatile("mrs %0, cpsr" : "=r"(psr));
    __asm__ volatile("msr cpsr_c, %0" : : "r"(psr | MASK) : "memory");
    masked_work(3 * WORK);
    __asm__ volatile("msr cpsr_c, %0" : : "r"(psr) : "memory");
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        critical_section();
        open_work(WORK);
    }
    return 0;
}

#elif defined(FLASH_BUSY)

int main(void)
{
    mcuperf_set_flash_busy(true);
    masked_work(ROUNDS * WORK);
    mcuperf_set_flash_busy(false);
    open_work(ROUNDS * WORK);
    return 0;
}

#elif defined(NO_STACK)

/* Spins with an SP at which there is no memory, and at which a read would abort. */
ASSEMBLY void without_stack(__attribute__((unused)) uint32_t rounds)
{
    __asm__ volatile("mov r1, sp\n ldr sp, =0xF0000021\n 1: subs r0, #1\n bne 1b\n"
                     "mov sp, r1\n bx lr\n .ltorg");
}

static const void *known_top(const void *sp)
{
    return (const char *)sp <= ram_end ? ram_end : NULL;
}

void harness_configure(mcuperf_config_t *config)
{
    config->stack_top = known_top;
}

int main(void)
{
    without_stack(ROUNDS * WORK);
    open_work(ROUNDS * WORK);
    return 0;
}

#elif defined(TASK)

enum { TASK_WORDS = 512 };
static uint64_t task_stack[TASK_WORDS];

static const void *exact_top(const void *sp)
{
    return (const char *)sp <= heap_start ? task_stack + TASK_WORDS : (const void *)ram_end;
}

void harness_configure(mcuperf_config_t *config)
{
    config->stack_top = exact_top;
}

static void task(void)
{
    user_work(ROUNDS * WORK);
    exit(0);
}

ASSEMBLY void start_task(__attribute__((unused)) void (*entry)(void),
                         __attribute__((unused)) void *top)
{
    __asm__ volatile("mov sp, r1\n mov lr, #0\n bx r0");
}

int main(void)
{
    open_work(ROUNDS * WORK);
    start_task(task, task_stack + TASK_WORDS);
}

#elif defined(REGISTERS)

/* A callback is free to use what the procedure call standard lets it. */
static uint32_t careless_clock(void)
{
    __asm__ volatile("vmov.i8 q0, #1\n vmov.i8 q3, #1\n vmov.i8 q8, #1\n vmov.i8 q15, #1\n"
                     "vcmp.f32 s0, s0" ::
                         : "q0", "q3", "q8", "q15");
    return board_clock();
}

void harness_configure(mcuperf_config_t *config)
{
    config->clock = careless_clock;
}

/* Spins with `rounds` in the registers, and with the FPU off. Returns 0 if all was kept. */
ASSEMBLY uint32_t hold_registers(__attribute__((unused)) uint32_t rounds)
{
    __asm__ volatile("   push {r4-r11, lr}\n"
                     "   cpsid i\n"
                     "   .irp each, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, lr\n"
                     "   mov \\each, r0\n .endr\n"
                     "   .irp each, d0, d7, d16, d31\n vdup.32 \\each, r0\n .endr\n"
                     "   mov r1, #0\n vmsr fpscr, r1\n vmsr fpexc, r1\n"
                     "1: subs r0, #1\n bne 1b\n"
                     "   vmrs r0, fpexc\n mov r1, #1 << 30\n vmsr fpexc, r1\n"
                     "   vmrs r1, fpscr\n orr r0, r1\n"
                     "   .irp each, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, lr\n"
                     "   eor \\each, r2\n orr r0, \\each\n .endr\n"
                     "   .irp each, d0, d7, d16, d31\n"
                     "   vmov.32 r1, \\each[1]\n eor r1, r2\n orr r0, r1\n .endr\n"
                     "   cpsie i\n"
                     "   pop {r4-r11, pc}");
}

int main(void)
{
    uint32_t changed = 0;
    for (int round = 0; round < ROUNDS; round++)
        changed |= hold_registers(WORK);
    printf("changed: %lx\n", (unsigned long)changed);
    return 0;
}

#else

void SPARE_IRQHandler(void)
{
    irq_work(WORK);
    board_set_spare_irq(false);
}

/* The compiler's own kind of handler. It returns in System mode. */
#pragma GCC diagnostic ignored "-Wattributes" /* the work leaves the FPU alone */
#pragma GCC diagnostic ignored "-Wextra"
__attribute__((interrupt("SWI"), target("arm"))) void SVC_Handler(void)
{
    svc_work(WORK);
    uint32_t psr = 0;
    __asm__ volatile("mrs %0, spsr" : "=r"(psr));
    __asm__ volatile("msr spsr_c, %0" : : "r"(psr | MODE_SYSTEM));
}

/* Each goes on after the instruction that it was raised for. */
ASSEMBLY void Undefined_Handler(void)
{
    __asm__ volatile("push {r0-r3, r12, lr}\n ldr r0, =%c0\n bl undefined_work\n"
                     "pop {r0-r3, r12, lr}\n movs pc, lr\n .ltorg" ::"i"(WORK));
}

ASSEMBLY void PrefetchAbort_Handler(void)
{
    __asm__ volatile("push {r0-r3, r12, lr}\n ldr r0, =%c0\n bl abort_work\n"
                     "ldmia sp!, {r0-r3, r12, pc}^\n .ltorg" ::"i"(WORK));
}

IN_ARM_STATE void raise_exceptions(void)
{
    __asm__ volatile("svc 1\n mcr p7, 0, r0, c0, c0, 0 @ which no core has\n bkpt 1" ::
                         : "memory", "lr");
    board_set_spare_irq(true);
}

/* User mode shares its registers with System mode. */
IN_ARM_STATE void drop_privilege(void)
{
    uint32_t psr = 0;
    __asm__ volatile("mrs %0, cpsr" : "=r"(psr));
    __asm__ volatile("msr cpsr_c, %0" : : "r"((psr & ~MODE_SYSTEM) | MODE_USER));
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        open_work(WORK);
        drop_privilege();
        user_work(WORK);
        raise_exceptions();
    }
    return 0;
}

#endif
