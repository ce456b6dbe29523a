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

/* Nothing returns to the vectors at address 0, though the commonest numbers point there. */
#define MCUPERF_ARM_VECTORS_END 32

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

/* Those, and whatever follows a MOV LR, PC or an ADR to the same effect. That could lie outside the
 * code range, so it is read only within the 32 bytes that every MPU and MMU treats alike. At their
 * start, any instruction that may be a jump will do, and the host looks further. */
MCUPERF_INLINE bool mcuperf_arm_ends_arm_call(const uint32_t *code)
{
    /* All but the first two are without their condition. */
    enum { B = 0xEA, BLX = 0x7D, BL = 0xB, BLX_RM = 0x012FFF3 };
    enum { MOV_LR_PC = 0x01A0E00F, ADR_LR_8 = 0x028FE000, TO_PC = 0xF000, LDM_PC = 0x08108000 };
    uint32_t last = code[0];
    if ((last >> 24 & 0xF) == BL || last >> 25 == BLX || (last >> 4 & 0xFFFFFF) == BLX_RM)
        return true;
    if ((uintptr_t)code % 32 == 0)
        return last >> 24 == B || (last & TO_PC) == TO_PC || (last & 0x0E108000) == LDM_PC;
    uint32_t link = code[-1] & 0x0FFFFFFF;
    return link == MOV_LR_PC || link == ADR_LR_8;
}

MCUPERF_INLINE bool mcuperf_port_follows_call(uint32_t word)
{
    uintptr_t call = word - MCUPERF_PORT_CALL_DISTANCE;
    if (word <= MCUPERF_ARM_VECTORS_END)
        return false;
    if (word & 1)
        return mcuperf_arm_ends_thumb_call((const uint16_t *)(call - 1));
    return !(word & 2) && mcuperf_arm_ends_arm_call((const uint32_t *)call);
}

/* An exception leaves an ordinary address in LR. The host knows handlers by their code. */
MCUPERF_INLINE bool mcuperf_port_is_exception_return(uint32_t word)
{
    (void)word;
    return false;
}

/* The next slot down whose word points into any of the three windows; or one below `floor`. */
const uint32_t *mcuperf_arm_next_in_code(const uint32_t *slot, const uint32_t *floor,
                                         const mcuperf_window_t *windows);

/* Moves `*slot` down to the next word that may be a return address in the `bytes` from `lowest`, or
 * below `floor`. Returns whether it is certain to be one, as it is behind a BL. Where code starts
 * at 0, every small number has to be turned down here. */
MCUPERF_INLINE bool mcuperf_arm_next_within(const uint32_t **slot, const uint32_t *floor,
                                            uint32_t lowest, uint32_t bytes, uint32_t *distance)
{
#if MCUPERF_ARM_IN_THUMB_1
    while (--*slot >= floor && **slot - lowest >= bytes)
        ;
    *distance = 0;
    return false;
#else
    enum { ARM_BL = 0xB };
    uint32_t word = 0;
    uint32_t offset = 0;
    uint32_t code = 0; /* ends as ARM_BL if it is certain */
    __asm__(
        "   b     2f\n"
        /* Thumb: BL and BLX have 0x1E at the top of their first half; BLX Rm starts with 0x47. */
        "4: ldrb  %[code], [%[word], #-2]\n"
        "   cmp   %[code], #0x47\n"
        "   beq   7f\n"
        "   cmp   %[code], #0xC0\n"
        "   blo   2f\n"
        "   ldrb  %[code], [%[word], #-4]\n"
        "   sub   %[code], %[code], #0xF0\n"
        "   cmp   %[code], #8\n"
        "   bhs   2f\n"
        "   sub   %[distance], %[distance], #1\n"
        "   mov   %[code], %[bl]\n"
        "   b     7f\n"
        /* The last few words, one at a time. */
        "5: ldr   %[word], [%[slot]]\n"
        "   sub   %[distance], %[word], %[lowest]\n"
        "   cmp   %[distance], %[bytes]\n"
        "   blo   3f\n"
        "6: sub   %[slot], %[slot], #4\n"
        "   cmp   %[slot], %[floor]\n"
        "   bhs   5b\n"
        "   mov   %[code], #0\n"
        "   b     7f\n"
        "1: .rept 6\n"
        "   ldr   %[word], [%[slot], #-4]!\n"
        "   sub   %[distance], %[word], %[lowest]\n"
        "   cmp   %[distance], %[bytes]\n"
        "   blo   3f\n"
        "   .endr\n"
        "2: cmp   %[slot], %[six_up]\n"
        "   bhs   1b\n"
        "   b     6b\n"
        "3: cmp   %[word], %[vectors]\n"
        "   bls   2b\n"
        "   movs  %[code], %[word], lsl #31\n"
        "   bmi   4b\n"
        "   bcs   2b\n"
        /* Arm: BL, B and BLX with an offset; all other ways to set the PC have bit 15. */
        "   ldr   %[word], [%[word], #-4]\n"
        "   lsr   %[code], %[word], #24\n"
        "   and   %[code], %[code], #0xF\n"
        "   cmp   %[code], %[bl]\n"
        "   beq   7f\n"
        "   cmp   %[word], #0xEA000000\n"
        "   bhs   7f\n"
        "   tst   %[word], #0x8000\n"
        "   beq   2b\n"
        "7:"
        : [slot] "+&r"(*slot), [word] "=&r"(word), [code] "=&r"(code), [distance] "=&r"(offset)
        : [floor] "r"(floor), [six_up] "r"(floor + 6), [lowest] "r"(lowest), [bytes] "r"(bytes),
          [bl] "i"(ARM_BL), [vectors] "i"(MCUPERF_ARM_VECTORS_END)
        : "cc");
    *distance = offset;
    return code == ARM_BL;
#endif
}

/* Moves `*slot` down to the next return address from `lowest` to `lowest` + 2 * `count` - 1, and
 * returns its distance from `lowest`, less the Thumb bit. Returns MCUPERF_PORT_NO_RETURN if it
 * stops earlier: at a word in another code range, where `also_outside` is set, or below `floor`.
 * It reads nothing there, since a mode's SP need not point at memory. Most of a sample's time is
 * spent here. */
MCUPERF_INLINE uint32_t mcuperf_port_next_return(const uint32_t **slot, const uint32_t *floor,
                                                 uint32_t lowest, uint32_t count,
                                                 const mcuperf_code_t *all)
{
    for (uint32_t distance = 0;;) {
        if (all->also_outside)
            *slot = mcuperf_arm_next_in_code(*slot, floor, all->windows);
        else if (mcuperf_arm_next_within(slot, floor, lowest, 2 * count, &distance))
            return distance;
        if (*slot < floor || **slot - lowest >= 2 * count)
            return MCUPERF_PORT_NO_RETURN;
        if (mcuperf_port_follows_call(**slot))
            return (**slot - lowest) & ~(uint32_t)1;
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
