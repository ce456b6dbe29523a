/* One small scene for each macro, to show one thing that the agent does on RISC-V. */
#include "riscv_support.h"

BURNER(inside)
BURNER(outside)

/* A trap's frame has the registers by their numbers, and mepc in place of x0. */
#define EACH_SAVED ".irp n, 1,5,6,7,8,10,11,12,13,14,15,16,17,28,29,30,31\n"
#define SAVE                                                                                       \
    "addi sp, sp, -128\n" EACH_SAVED "sw x\\n, 4*\\n(sp)\n .endr\n csrr t0, mepc\n sw t0, (sp)\n"
#define RESTORE                                                                                    \
    "lw t0, (sp)\n csrw mepc, t0\n" EACH_SAVED "lw x\\n, 4*\\n(sp)\n .endr\n"                      \
    "addi sp, sp, 128\n mret"

#if defined(NESTED) || defined(PLAIN_TRAP)
BURNER(innermost)

/* Runs `work` with interrupts enabled, but for the software interrupt. */
static inline __attribute__((always_inline)) void nest(uint32_t interrupt, void (*work)(void),
                                                       uint32_t step)
{
    uint32_t pc = 0;
    uint32_t status = 0;
    CSR_READ(mepc, pc);
    CSR_READ(mstatus, status);
    uint32_t outer = mcuperf_riscv_set_interrupt(interrupt);
    CSR_CHANGE(csrs, mstatus, MSTATUS_MIE);
    work();
    CSR_CHANGE(csrw, mstatus, status);
    mcuperf_riscv_set_interrupt(outer);
    CSR_CHANGE(csrw, mepc, pc + step);
}

SEPARATE void serve_call(void)
{
    innermost(4000);
    NO_TAIL_CALL();
}

BOARD_HANDLER void Exception_Handler(void)
{
    nest(1, serve_call, 4);
}

SEPARATE void serve_interrupt(void)
{
    inside(2000);
    __asm__ volatile("ecall");
    inside(2000);
    NO_TAIL_CALL();
}

BOARD_HANDLER void Software_Handler(void)
{
    board_set_software_interrupt(false);
#ifdef NESTED
    nest(16 + IRQ_SOFTWARE, serve_interrupt, 0);
#else
    inside(8000);
#endif
}

#elif defined(TASK)
/* The word above it faults if it is read: QEMU's RAM ends there. */
#define TASK_TOP ((uint32_t *)0x88000000U)

static const void *stack_top(const void *sp)
{
    return TASK && (uintptr_t)TASK_TOP - (uintptr_t)sp <= 1024 ? TASK_TOP : NULL;
}

void harness_configure(mcuperf_config_t *config)
{
    config->stack_top = stack_top;
}

SEPARATE void task_step(void)
{
    inside(1000);
    NO_TAIL_CALL();
}

SEPARATE void task(void)
{
    for (int i = 0; i < 8000; i++)
        task_step();
}

/* As a kernel does: at the top of its stack, with a return address that follows no call. */
IN_ASSEMBLY(run_task, "addi sp, sp, -16\n sw ra, 12(sp)\n sw s0, 8(sp)\n mv s0, sp\n"
                      "li sp, 0x88000000\n la ra, 1f\n la a0, task\n jr a0\n"
                      "1: mv sp, s0\n lw s0, 8(sp)\n lw ra, 12(sp)\n addi sp, sp, 16\n ret")

#elif defined(SDK)
/* Linked as the timer's handler. Like an SDK's, it saves the registers and moves to a stack of its
 * own. */
__attribute__((used, aligned(16))) static uint32_t interrupt_stack[256];

__attribute__((used)) static void sdk_dispatch(const uint32_t *frame)
{
    mcuperf_riscv_sample(frame[0], frame[1], (uintptr_t)(frame + 32), frame[8], 0);
}

IN_ASSEMBLY(sdk_trap, SAVE "mv s0, sp\n mv a0, sp\n la sp, interrupt_stack + 1024\n"
                           "call sdk_dispatch\n mv sp, s0\n" RESTORE)

#elif defined(SHARED_EXIT)
/* It saves ra as any function does, and has no mret of its own. */
IN_ASSEMBLY(trap_exit, RESTORE)
__asm__(".globl Software_Handler\n .type Software_Handler, @function\n Software_Handler:\n" SAVE
        "li a0, 0\n call board_set_software_interrupt\n csrr s0, mstatus\n csrsi mstatus, 8\n"
        "li a0, 8000\n call inside\n csrw mstatus, s0\n j trap_exit\n"
        ".size Software_Handler, . - Software_Handler");

/* The interrupt comes while ra follows a call through a pointer, which can lead anywhere. */
static void (*volatile raise_interrupt)(bool) = board_set_software_interrupt;

#elif defined(LOOKALIKES)
/* The end of this sw, with the c.jal, reads as a jalr. The c.fsdsp reads as a cm.push. */
IN_ASSEMBLY(lookalikes, "addi sp, sp, -64\n sw ra, 60(sp)\n c.fsdsp fs2, 48(sp)\n mv a5, sp\n"
                        ".option push\n .option norvc\n sw a4, 0(a5)\n .option pop\n c.jal near\n"
                        "lw ra, 60(sp)\n addi sp, sp, 64\n ret\n")
IN_ASSEMBLY(near, "li a0, 8000000\n 1: addi a0, a0, -1\n bnez a0, 1b\n ret")

#elif defined(OUTLINED)
/* As Clang outlines. Within the piece, ra is left from a call through a pointer. */
IN_ASSEMBLY(piece, ".rept 40\n addi a0, a0, 1\n .endr\n jr t0")
IN_ASSEMBLY(has_piece, "addi sp, sp, -16\n sw ra, 12(sp)\n sw s0, 8(sp)\n li s0, 10000\n"
                       "1: li a0, 400\n la a1, inside\n jalr a1\n .rept 8\n jal t0, piece\n .endr\n"
                       "addi s0, s0, -1\n bnez s0, 1b\n"
                       "lw s0, 8(sp)\n lw ra, 12(sp)\n addi sp, sp, 16\n ret")

#elif defined(TWO_HARTS)
static uint32_t second_stack[512] __attribute__((aligned(16)));
static const mcuperf_config_t *settings;
static volatile bool second_is_done;

static const void *stack_top(const void *sp)
{
    (void)sp;
    return mcuperf_core() ? (const void *)(second_stack + 512) : ram_end;
}

void harness_configure(mcuperf_config_t *config)
{
    config->stack_top = stack_top;
    config->late_ticks = INT32_MAX; /* QEMU runs the harts in turns */
    settings = config;
}

SEPARATE void second_main(void)
{
    mcuperf_init(settings);
    mcuperf_start();
    inside(8000000);
    mcuperf_deinit();
    second_is_done = true;
}
#endif

int main(void)
{
#if defined(NESTED) || defined(PLAIN_TRAP)
    for (int i = 0; i < 2000; i++) {
        outside(8000);
        board_set_software_interrupt(true);
    }
#elif defined(SHARED_EXIT)
    for (int i = 0; i < 2000; i++)
        raise_interrupt(true);
#elif defined(TASK)
    run_task();
#elif defined(LOOKALIKES)
    lookalikes();
#elif defined(OUTLINED)
    has_piece();
#elif defined(TWO_HARTS)
    mcuperf_stop();
    board_start_second_hart(second_main, second_stack + 512);
    while (!second_is_done)
        outside(100000);
#elif defined(MASKED)
    for (int i = 0; i < 10; i++) {
        outside(1000000);
        CSR_CHANGE(csrc, mstatus, MSTATUS_MIE);
        inside(1000000);
        CSR_CHANGE(csrs, mstatus, MSTATUS_MIE);
        outside(1);
    }
#elif defined(FLASH_BUSY)
    mcuperf_set_flash_busy(true);
    inside(2000000);
    mcuperf_set_flash_busy(false);
    outside(2000000);
#else
    inside(6000000);
    outside(2000000);
#endif
    return 0;
}
