/* What the agent's core needs from a CPU, for Armv4T to Armv7-A and Armv7-R. Encodings are those of
 * the Arm Architecture Reference Manual, Armv7-A and Armv7-R edition, A5 and A6. */
#ifndef MCUPERF_PORT_H
#define MCUPERF_PORT_H

#include "../../core/compiler.h"

#ifdef __ARMEB__
#error "mcuperf's agent does not support big-endian Arm"
#endif

#define MCUPERF_PORT_CPU WIRE_CPU_ARM

#define MCUPERF_PORT_CODE_SHIFT 1
#define MCUPERF_PORT_WALKS 0

/* From a call to its return address. The Thumb bit is not sent: the host knows its code. */
#define MCUPERF_PORT_CALL_DISTANCE 4U

/* The Thumb of cores before Armv6T2 has no long multiply, no CLZ and no way to the CPSR. */
#if defined(__thumb__) && !defined(__thumb2__)
#define MCUPERF_ARM_IN_THUMB_1 1
#else
#define MCUPERF_ARM_IN_THUMB_1 0
#endif

MCUPERF_INLINE bool mcuperf_port_may_return(uint32_t word)
{
    return (word & 3) != 2;
}

/* BL and BLX, with an offset or a register. */
MCUPERF_INLINE bool mcuperf_arm_ends_thumb_call(const uint16_t *code)
{
    return code[1] >= 0xC000 ? code[0] >> 11 == 0x1E : (code[1] & 0xFF87) == 0x4780;
}

/* Those, and the jumps that MOV LR, PC makes calls of. That MOV could lie outside the code range,
 * so it is left for the host to find. */
MCUPERF_INLINE bool mcuperf_arm_ends_arm_call(uint32_t code)
{
    enum { SP = 13, LR = 14 };
    if ((code >> 24 & 0xF) == 0xB || code >> 25 == 0x7D) /* BL, BLX */
        return true;
    if (!(code & 0x8000)) /* the rest all have this bit, of the PC as their destination */
        return false;
    if ((code & 0x0FFFFFD0) == 0x012FFF10 || (code & 0x0FFFFFF0) == 0x01A0F000) /* BLX, BX, MOV */
        return (code & 0x2F) != LR;
    return ((code & 0x0C50F000) == 0x0410F000 || (code & 0x0E500000) == 0x08100000) && /* LDR, LDM */
           (code >> 16 & 0xF) != SP;
}

MCUPERF_INLINE bool mcuperf_port_follows_call(uint32_t word)
{
    uintptr_t call = word - MCUPERF_PORT_CALL_DISTANCE;
    if (word & 1)
        return mcuperf_arm_ends_thumb_call((const uint16_t *)(call - 1));
    /* Volatile, because the vectors may be at address 0. */
    return !(word & 2) && mcuperf_arm_ends_arm_call(*(const volatile uint32_t *)call);
}

/* An exception leaves an ordinary address in LR. The host knows handlers by their code. */
MCUPERF_INLINE bool mcuperf_port_is_exception_return(uint32_t word)
{
    (void)word;
    return false;
}

/* The next slot down whose word points into any code range; or one below `floor`. */
const uint32_t *mcuperf_arm_next_in_code(const uint32_t *slot, const uint32_t *floor);

/* The same for the `bytes` from `lowest`. Most of a sample's time is spent here. */
MCUPERF_INLINE const uint32_t *mcuperf_arm_next_within(const uint32_t *slot, const uint32_t *floor,
                                                       uint32_t lowest, uint32_t bytes)
{
    while (slot >= floor + 4) {
        if (*--slot - lowest < bytes)
            return slot;
        if (*--slot - lowest < bytes)
            return slot;
        if (*--slot - lowest < bytes)
            return slot;
        if (*--slot - lowest < bytes)
            return slot;
    }
    while (--slot >= floor && *slot - lowest >= bytes)
        ;
    return slot;
}

/* Moves `*slot` down to the next return address from `lowest` to `lowest` + 2 * `count` - 1, and
 * returns its distance from `lowest`, less the Thumb bit. Returns MCUPERF_PORT_NO_RETURN if it stops
 * earlier: at a word in another code range, where `*also_outside` is set, or below `floor`. It reads
 * nothing there, since a mode's SP need not point at memory at all. */
MCUPERF_INLINE uint32_t mcuperf_port_next_return(const uint32_t **slot, const uint32_t *floor,
                                                 uint32_t lowest, uint32_t count,
                                                 const bool *also_outside)
{
    for (;;) {
        *slot = *also_outside ? mcuperf_arm_next_in_code(*slot, floor)
                              : mcuperf_arm_next_within(*slot, floor, lowest, 2 * count);
        if (*slot < floor || **slot - lowest >= 2 * count)
            return MCUPERF_PORT_NO_RETURN;
        uint32_t word = **slot;
        if (mcuperf_port_follows_call(word))
            return (word - lowest) & ~(uint32_t)1;
    }
}

/* The vectors name no stack, so only `stack_top` and the kernel know where one ends. */
MCUPERF_INLINE uintptr_t mcuperf_port_main_stack_top(void)
{
    return 0;
}

/* `value` times a fraction in units of 2^-32, of which at least the top 16 bits count. */
MCUPERF_INLINE uint32_t mcuperf_port_scale(uint32_t value, uint32_t fraction)
{
#if MCUPERF_ARM_IN_THUMB_1
    return mcuperf_plain_scale(value, fraction);
#else
    return (uint32_t)((uint64_t)value * fraction >> 32);
#endif
}

MCUPERF_INLINE uint32_t mcuperf_port_divide(uint32_t value, uint32_t divisor)
{
#if defined(MCUPERF_RAM_SECTION) && !defined(__ARM_FEATURE_IDIV)
    return mcuperf_plain_divide(value, divisor);
#else
    return value / divisor;
#endif
}

/* The position of the highest set bit; `value` is not 0. */
MCUPERF_INLINE unsigned mcuperf_port_log2(uint32_t value)
{
#if defined(__ARM_FEATURE_CLZ) && !MCUPERF_ARM_IN_THUMB_1
    return 31U - (unsigned)__builtin_clz(value);
#else
    return mcuperf_plain_log2(value);
#endif
}

/* Orders memory accesses as an interrupt on this core sees them. */
MCUPERF_INLINE void mcuperf_port_barrier(void)
{
    __asm__ volatile("" ::: "memory");
}

/* These three need Arm state on the older cores, so they are in port.c. */

/* Orders memory accesses as other cores see them. */
void mcuperf_port_fence(void);

/* Masks IRQ and FIQ, for a few instructions only. It has no effect in User mode. */
uint32_t mcuperf_port_mask_interrupts(void);
void mcuperf_port_restore_interrupts(uint32_t saved);

#endif
