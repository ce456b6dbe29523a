/* The part of mcuperf.h that is for RISC-V. */
#ifndef MCUPERF_RISCV_H
#define MCUPERF_RISCV_H

/* Takes a sample, for an SDK whose own trap handler saves the registers and then calls C. The
 * first four are the interrupted code's. `interrupt` is 0 in a thread, 16 plus the number of the
 * interrupt whose handler was running, or 1 if that is not known.
 * Context: the sampling timer's interrupt. */
void mcuperf_riscv_sample(uintptr_t pc, uintptr_t ra, uintptr_t sp, uintptr_t s0,
                          uint32_t interrupt);

/* Defines the sampling timer's trap handler for machine mode, to which its vector must jump with
 * all registers as they were:
 *
 *     MCUPERF_HANDLER(machine_timer_handler)
 *
 * It runs on the interrupted stack. It sees into only those handlers that set mstatus.MIE again. */
#define MCUPERF_HANDLER(name)                                                                      \
    MCUPERF_C_LINKAGE MCUPERF_IN_RAM __attribute__((naked, aligned(4))) void name(void)            \
    {                                                                                              \
        __asm__ volatile(MCUPERF_RISCV_TRAP);                                                      \
    }

/* Tells MCUPERF_HANDLER which handler this hart is in, as `interrupt` above, since the core keeps
 * no record of that. Returns what to set again when that handler ends. Without it, a handler is
 * still the root of its stacks, but their context is the thread's.
 * Context: a handler, before it enables interrupts and after it has disabled them. */
uint32_t mcuperf_riscv_set_interrupt(uint32_t interrupt);

/* The rest is MCUPERF_HANDLER's code. It saves what a call may change, by the RISC-V ELF psABI. */
/* clang-format off */

#define MCUPERF_RISCV_QUOTE(words) #words
#define MCUPERF_RISCV_TEXT(macro) MCUPERF_RISCV_QUOTE(macro)

/* Applies `operation` to each register in `list` and its slot, from the offset `first` up. */
#define MCUPERF_RISCV_EACH(operation, list, first, bytes)                                          \
    ".set .Lmcuperf_slot, " first "\n"                                                             \
    ".irp register, " list "\n"                                                                    \
    operation " \\register, .Lmcuperf_slot(sp)\n"                                                  \
    ".set .Lmcuperf_slot, .Lmcuperf_slot + " bytes "\n"                                            \
    ".endr\n"

#ifdef __riscv_32e
#define MCUPERF_RISCV_INTEGERS "ra, t0, t1, t2, a0, a1, a2, a3, a4, a5"
#else
#define MCUPERF_RISCV_INTEGERS "ra, t0, t1, t2, a0, a1, a2, a3, a4, a5, a6, a7, t3, t4, t5, t6"
#endif

#ifndef __riscv_flen
#define MCUPERF_RISCV_FRAME 80
#define MCUPERF_RISCV_SAVE_FLOATS
#define MCUPERF_RISCV_RESTORE_FLOATS
#else
/* Compilers may move plain data through these. They trap while mstatus.FS is 0. Loading them
 * would mark them as changed, so that field is put back too, for kernels that go by it. */
#define MCUPERF_RISCV_FRAME 240
#define MCUPERF_RISCV_FLOATS                                                                       \
    "ft0, ft1, ft2, ft3, ft4, ft5, ft6, ft7, ft8, ft9, ft10, ft11, "                               \
    "fa0, fa1, fa2, fa3, fa4, fa5, fa6, fa7"
#if __riscv_flen == 32
#define MCUPERF_RISCV_WIDTH "w"
#else
#define MCUPERF_RISCV_WIDTH "d"
#endif
#define MCUPERF_RISCV_IF_FPU_IS_ON                                                                 \
    "li   t1, 0x6000\n"                                                                            \
    "and  t1, t1, t0\n"                                                                            \
    "beqz t1, 1f\n"
#define MCUPERF_RISCV_SAVE_FLOATS                                                                  \
    "csrr t0, mstatus\n"                                                                           \
    "sw   t0, 68(sp)\n"                                                                            \
    MCUPERF_RISCV_IF_FPU_IS_ON                                                                     \
    "frcsr t1\n"                                                                                   \
    "sw   t1, 72(sp)\n"                                                                            \
    MCUPERF_RISCV_EACH("fs" MCUPERF_RISCV_WIDTH, MCUPERF_RISCV_FLOATS, "80", "8")                  \
    "1:\n"
#define MCUPERF_RISCV_RESTORE_FLOATS                                                               \
    "lw   t0, 68(sp)\n"                                                                            \
    MCUPERF_RISCV_IF_FPU_IS_ON                                                                     \
    MCUPERF_RISCV_EACH("fl" MCUPERF_RISCV_WIDTH, MCUPERF_RISCV_FLOATS, "80", "8")                  \
    "lw   t1, 72(sp)\n"                                                                            \
    "fscsr t1\n"                                                                                   \
    "csrw mstatus, t0\n"                                                                           \
    "1:\n"
#endif

#define MCUPERF_RISCV_TRAP                                                                         \
    "addi sp, sp, -" MCUPERF_RISCV_TEXT(MCUPERF_RISCV_FRAME) "\n"                                  \
    MCUPERF_RISCV_EACH("sw", MCUPERF_RISCV_INTEGERS, "0", "4")                                     \
    MCUPERF_RISCV_SAVE_FLOATS                                                                      \
    "sw   s0, 64(sp)\n"                                                                            \
    "mv   a0, sp\n"                                                                                \
    "call mcuperf_interrupt\n"                                                                     \
    MCUPERF_RISCV_RESTORE_FLOATS                                                                   \
    MCUPERF_RISCV_EACH("lw", MCUPERF_RISCV_INTEGERS, "0", "4")                                     \
    "addi sp, sp, " MCUPERF_RISCV_TEXT(MCUPERF_RISCV_FRAME) "\n"                                   \
    "mret\n"
/* clang-format on */

#endif
