/* See trap.h. With no debugger, the SVC goes to the firmware's own vector. A debugger may be
 * watching that vector, so it cannot be replaced for the moment; MCUPERF_SEMIHOSTING_HANDLER must
 * be there. */
#ifndef MCUPERF_TRAP_ARM_H
#define MCUPERF_TRAP_ARM_H

#define TRAP_BYTES 0U

#ifdef __thumb__
#define TRAP_INSTRUCTION "svc 0xAB"
#else
#define TRAP_INSTRUCTION "svc 0x123456"
#endif

static bool trap_is_safe(void)
{
    return false;
}

static uintptr_t trap(uintptr_t operation, const uintptr_t *block)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = block;
    uintptr_t return_address = 0;
    /* The PC reads two instructions ahead. In supervisor mode, the SVC overwrites LR. */
    __asm__ volatile("mov r12, pc\n" TRAP_INSTRUCTION "\n mov %[kept], r12"
                     : "+r"(r0), "+r"(r1), [kept] "=r"(return_address)
                     :
                     : "r12", "lr", "cc", "memory");
    last_trap.is_unanswered = return_address == 0;
    return r0;
}

#endif
