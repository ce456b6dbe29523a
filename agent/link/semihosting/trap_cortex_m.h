/* See trap.h. With no debugger, BKPT is a HardFault (Armv7-M Architecture Reference Manual, C1.5
 * and C1.6). */
#ifndef MCUPERF_TRAP_CORTEX_M_H
#define MCUPERF_TRAP_CORTEX_M_H

#define TRAP_BYTES 2U

static bool trap_is_safe(void)
{
#if __ARM_ARCH_ISA_THUMB == 2
    const volatile uint32_t *dhcsr = (const volatile uint32_t *)0xE000EDF0U;
    const uint32_t c_debugen = 1;
    return *dhcsr & c_debugen;
#else
    return false; /* only the debugger is sure to reach DHCSR */
#endif
}

static uintptr_t trap(uintptr_t operation, const uintptr_t *block)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = block;
    __asm__ volatile("mov  r2, pc\n" /* which reads two halfwords ahead */
                     "str  r2, [%[address]]\n"
                     "bkpt 0xAB"
                     : "+r"(r0), "+r"(r1)
                     : [address] "l"(&last_trap.address)
                     : "r2", "memory");
    return r0;
}

#endif
