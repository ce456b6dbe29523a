/* Fills every register that a call may change, and waits while a callback in the sampling
 * interrupt overwrites them all. Prints how many were lost. It needs the F extension. */
#include <stdio.h>

#include "riscv_support.h"

#define INTEGERS ".irp n, 1,5,6,7,10,11,12,13,14,15,16,17,28,29,30,31\n"
#define FLOATS ".irp n, 0,1,2,3,4,5,6,7,10,11,12,13,14,15,16,17,28,29,30,31\n"
#if __riscv_flen == 64
#define FORMAT "d"
#else
#define FORMAT "s"
#endif

static volatile bool fpu_is_on;

IN_ASSEMBLY(spoil_integers, INTEGERS ".if \\n != 1\n li x\\n, 0\n .endif\n .endr\n ret")
IN_ASSEMBLY(spoil_floats, FLOATS "fcvt." FORMAT ".w f\\n, zero\n .endr\n fscsr zero\n ret")

static void careless_timer(uint32_t ticks)
{
    board_timer_restart(ticks);
    if (fpu_is_on)
        spoil_floats();
    spoil_integers();
}

void harness_configure(mcuperf_config_t *config)
{
    config->timer = careless_timer;
}

/* `fill` gives each register its own number, and `check` counts in s1 those that have another. */
#define LOST_WHILE_WAITING(name, fill, check)                                                      \
    __attribute__((naked, noinline)) int name(void)                                                \
    {                                                                                              \
        __asm__ volatile("addi sp, sp, -16\n sw ra, (sp)\n sw s0, 4(sp)\n sw s1, 8(sp)\n" fill     \
                         "li s1, 1000000\n 1: addi s1, s1, -1\n bnez s1, 1b\n" check "mv a0, s1\n" \
                         "lw ra, (sp)\n lw s0, 4(sp)\n lw s1, 8(sp)\n addi sp, sp, 16\n ret");     \
    }
#define COUNT_UNLESS(value) "addi s0, s0, -" value "\n snez s0, s0\n add s1, s1, s0\n"

LOST_WHILE_WAITING(lost_integers, INTEGERS "li x\\n, \\n\n .endr\n",
                   INTEGERS "mv s0, x\\n\n" COUNT_UNLESS("\\n") ".endr\n")
LOST_WHILE_WAITING(lost_floats,
                   FLOATS "li s0, \\n + 1\n fcvt." FORMAT ".w f\\n, s0\n .endr\n fsflagsi 5\n",
                   "frcsr s0\n" COUNT_UNLESS("5") FLOATS
                   "fcvt.w." FORMAT " s0, f\\n\n" COUNT_UNLESS("(\\n + 1)") ".endr\n")

int main(void)
{
    fpu_is_on = true;
    int lost = lost_floats();
    fpu_is_on = false;
    CSR_CHANGE(csrc, mstatus, MSTATUS_FS);
    CSR_CHANGE(csrc, mie, 1 << IRQ_SUPERVISOR_TIMER); /* the compiler's handler needs the FPU */
    lost += lost_integers();
    CSR_CHANGE(csrs, mstatus, MSTATUS_FS);
    printf("%d lost\n", lost);
    return 0;
}
