/* See trap.h, and the RISC-V Semihosting specification. With no debugger, EBREAK is an exception.
 * No standard register tells of a debugger, so the call brings its own handler, and puts back what
 * an exception overwrites. */
#ifndef MCUPERF_TRAP_RISCV_H
#define MCUPERF_TRAP_RISCV_H

#define TRAP_BYTES 4U

static bool trap_is_safe(void)
{
    return true;
}

static uintptr_t trap(uintptr_t operation, const uintptr_t *block)
{
    register uintptr_t a0 __asm__("a0") = operation;
    register const uintptr_t *a1 __asm__("a1") = block;
    uintptr_t is_unanswered = 0;
    __asm__ volatile("   csrrci a2, mstatus, 8\n" /* MIE */
                     "   csrr   a3, mepc\n"
                     "   csrr   a4, mcause\n"
                     "   csrr   a5, mtvec\n"
                     "   andi   t0, a5, 3\n" /* the mode stays, as not all cores can change it */
                     "   la     t1, 2f\n"
                     "   or     t0, t0, t1\n"
                     "   csrw   mtvec, t0\n"
                     "   csrr   t1, mtvec\n"
                     "   xor    %[unanswered], t0, t1\n"
                     "   bnez   %[unanswered], 1f\n" /* a core whose vector is fixed */
                     /* The three must be uncompressed, and in one page. */
                     "   .balign 16\n"
                     "   .option push\n"
                     "   .option norvc\n"
                     "   slli   zero, zero, 0x1F\n"
                     "   ebreak\n"
                     "   srai   zero, zero, 7\n"
                     "   .option pop\n"
                     "1: csrw   mtvec, a5\n"
                     "   csrw   mcause, a4\n"
                     "   csrw   mepc, a3\n"
                     "   csrw   mstatus, a2\n"
                     /* The ESP32-C3 and Ibex keep only bits 31 to 8 of the vector's address. */
                     "   .pushsection .text.mcuperf_semihosting_vector, \"ax\"\n"
                     "   .balign 256\n"
                     "2: li     %[unanswered], 1\n"
                     "   la     t0, 1b\n"
                     "   csrw   mepc, t0\n"
                     "   mret\n"
                     "   .popsection"
                     : "+r"(a0), "+r"(a1), [unanswered] "=&r"(is_unanswered)
                     :
                     : "a2", "a3", "a4", "a5", "t0", "t1", "memory");
    last_trap.is_unanswered = is_unanswered;
    return a0;
}

#endif
