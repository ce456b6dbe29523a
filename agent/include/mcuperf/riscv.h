/* The part of mcuperf.h that is for RISC-V. */
#ifndef MCUPERF_RISCV_H
#define MCUPERF_RISCV_H

/* Takes a sample, for an SDK whose own trap handler saves the registers and then calls C. The
 * first four are the interrupted code's. `interrupt` is 0 in a thread, 16 plus the number of the
 * interrupt whose handler was running, or 1 if that is not known.
 * Context: the sampling timer's interrupt. */
void mcuperf_riscv_sample(uintptr_t pc, uintptr_t ra, uintptr_t sp, uintptr_t s0,
                          uint32_t interrupt);

#endif
