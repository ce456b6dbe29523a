/* Vectors and reset code for QEMU's RISC-V board, all in machine mode. */
#include "riscv_virt.h"

#include <string.h>

extern char data_start[], data_end[], bss_start[], bss_end[], thread_start[], thread_end[];
extern const char data_image[], ram_code_image[], thread_image[];
extern void (*const constructors_start[])(void), (*const constructors_end[])(void);
extern const char vectors[];

BOARD_HANDLER void Default_Handler(void)
{
    board_power_off(false);
}

/* Each vector is a function of its own, by which the truth plugin knows a trap. The first of
 * QEMU's harts goes on to main(), and the second waits for a stack. */
__asm__(".macro function name\n"
        "   .globl \\name\n"
        "   .type \\name, @function\n"
        "\\name:\n"
        ".endm\n"
        ".macro vector number, name, handler\n"
        "   .org vectors + 4 * \\number\n"
        "   function \\name\n"
        "   j \\handler\n"
        "   .size \\name, 4\n"
        ".endm\n"

        ".pushsection .vectors, \"ax\"\n"
        ".option push\n"
        ".option norelax\n"
        ".balign 64\n"
        ".option norvc\n"
        ".globl vectors\n"
        "vectors:\n"
        "   vector 0, exception_vector, Exception_Handler\n"
        "   vector 3, software_vector, Software_Handler\n"
        "   vector 5, alarm_vector, ALARM_IRQHandler\n"
        "   vector 7, timer_vector, TIMER_IRQHandler\n"

        ".section .reset, \"ax\"\n"
        "function Reset_Handler\n"
        "   la   gp, __global_pointer$\n"
        "   la   tp, thread_start\n"
        "   csrr a0, mhartid\n"
        "   bnez a0, 1f\n"
        "   la   sp, ram_end\n"
        "   call start_first_hart\n"
        "   li   a0, 1\n"
        "   la   a1, board_arguments\n"
        "   call main\n"
        "   call exit\n"
        "1: csrwi mie, 1 << 3\n"
        "   wfi\n"
        "   lw   sp, second_hart_top\n"
        "   beqz sp, 1b\n"
        "   call start_hart\n"
        "   lw   a0, second_hart_entry\n"
        "   jalr a0\n"
        "2: wfi\n"
        "   j    2b\n"
        "   .size Reset_Handler, . - Reset_Handler\n"
        ".option pop\n"
        ".popsection");

#define OPTIONAL __attribute__((weak, used, alias("Default_Handler")))
void Exception_Handler(void) OPTIONAL;
void Software_Handler(void) OPTIONAL;
void TIMER_IRQHandler(void) OPTIONAL;
void ALARM_IRQHandler(void) OPTIONAL;

/* Link-time optimisation does not see what assembly uses. */
#define FOR_ASSEMBLY __attribute__((used))
int main(int argc, char **argv);
void exit(int status);
FOR_ASSEMBLY static void (*const kept[])(void) = {(void (*)(void))main, (void (*)(void))exit,
                                                  TIMER_IRQHandler, ALARM_IRQHandler};
FOR_ASSEMBLY char *board_arguments[] = {"firmware", NULL};

FOR_ASSEMBLY void start_hart(void)
{
    enum { VECTORED = 1 };
    board_init();
    CSR_CHANGE(csrw, mtvec, vectors + VECTORED);
    CSR_CHANGE(csrw, mie, 1 << IRQ_SOFTWARE | 1 << IRQ_SUPERVISOR_TIMER | 1 << IRQ_TIMER);
#ifdef __riscv_flen
    CSR_CHANGE(csrs, mstatus, MSTATUS_FS);
#endif
    CSR_CHANGE(csrs, mstatus, MSTATUS_MIE);
}

static size_t distance(const char *start, const char *end)
{
    return (uintptr_t)end - (uintptr_t)start;
}

FOR_ASSEMBLY void start_first_hart(void)
{
    memcpy(ram_code_start, ram_code_image, distance(ram_code_start, ram_code_end));
    memcpy(thread_start, thread_image, distance(thread_start, thread_end));
    memcpy(data_start, data_image, distance(data_start, data_end));
    memset(bss_start, 0, distance(bss_start, bss_end));
    start_hart();
    for (void (*const *run)(void) = constructors_start; run != constructors_end; run++)
        (*run)();
}
