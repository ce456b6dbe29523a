/* The part of mcuperf.h that is for Cortex-A and R, and the Arm cores before them. */
#ifndef MCUPERF_ARM_H
#define MCUPERF_ARM_H

/* Define as 1, for the agent's sources, if main() or the kernel's tasks run in Supervisor mode.
 * That mode then counts as a thread, as User and System modes do. */
#ifndef MCUPERF_ARM_THREADS_IN_SVC
#define MCUPERF_ARM_THREADS_IN_SVC 0
#endif

/* Defines the FIQ handler, in Arm state, under the name that the FIQ vector leads to:
 *
 *     MCUPERF_HANDLER(FIQ_Handler)
 *
 * FIQ mode needs a stack of its own, aligned to 8 bytes. Where FIQ has other sources too, branch
 * here for the sampling timer's, with SP, LR and r0 to r7 as the exception left them. Of FIQ mode's
 * own r8 to r12, only r12 is changed. */
#define MCUPERF_HANDLER(name)                                                                      \
    MCUPERF_C_LINKAGE MCUPERF_IN_RAM __attribute__((naked, target("arm"))) void name(void)         \
    {                                                                                              \
        __asm__ volatile("b mcuperf_fiq");                                                         \
    }

#endif
