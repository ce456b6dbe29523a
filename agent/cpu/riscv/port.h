/* What the agent's core needs from a CPU, for 32-bit RISC-V in machine mode. It uses no atomic
 * instruction. Encodings and registers are those of the RISC-V Instruction Set Manual. */
#ifndef MCUPERF_PORT_H
#define MCUPERF_PORT_H

#include "../../core/compiler.h"

#if __riscv_xlen != 32
#error "mcuperf's agent is for 32-bit RISC-V only"
#endif
#if defined(MCUPERF_RAM_SECTION) && !defined(__riscv_mul)
#error "MCUPERF_RAM_SECTION needs the M extension, since multiplying would call the library"
#endif

#define MCUPERF_PORT_CPU WIRE_CPU_RISCV

#define MCUPERF_PORT_CODE_SHIFT 1
#define MCUPERF_PORT_WALKS 0

/* From the first of the two halfwords before a return address up to it. */
#define MCUPERF_PORT_CALL_DISTANCE 4U

MCUPERF_INLINE bool mcuperf_port_may_return(uint32_t word)
{
    return !(word & 1);
}

/* Whether a jal, jalr, c.jal or c.jalr that links in ra ends just before `word`. */
MCUPERF_INLINE bool mcuperf_port_follows_call(uint32_t word)
{
    const uint16_t *code = (const uint16_t *)(uintptr_t)(word - MCUPERF_PORT_CALL_DISTANCE);
    return (code[0] & 0x0FF7) == 0x00E7 || (code[1] & 0xE003) == 0x2001 ||
           (code[1] & 0xF07F) == 0x9002;
}

/* A trap leaves no mark on the stack. The host knows a handler by its mret. */
MCUPERF_INLINE bool mcuperf_port_is_exception_return(uint32_t word)
{
    (void)word;
    return false;
}

/* The next slot down whose word is less than `bytes` above `lowest`, or one below `floor`. */
MCUPERF_INLINE const uint32_t *mcuperf_riscv_next_within(const uint32_t *at, const uint32_t *floor,
                                                         uint32_t lowest, uint32_t bytes)
{
    /* Written out, since that takes three instructions a word at any level of optimisation. */
    do {
        if (at[-1] - lowest < bytes)
            return at - 1;
        if (at[-2] - lowest < bytes)
            return at - 2;
        if (at[-3] - lowest < bytes)
            return at - 3;
        if (at[-4] - lowest < bytes)
            return at - 4;
        if (at[-5] - lowest < bytes)
            return at - 5;
        if (at[-6] - lowest < bytes)
            return at - 6;
        if (at[-7] - lowest < bytes)
            return at - 7;
        if (at[-8] - lowest < bytes)
            return at - 8;
        at -= 8;
    } while (at >= floor);
    return at;
}

/* Moves `*slot` down to the next word that is a return address from `lowest` to `lowest` +
 * 2 * (`count` - 1), and returns its distance from `lowest`. Returns MCUPERF_PORT_NO_RETURN if it
 * stops earlier: at a word in another of `code`'s windows, or below `floor`, having read at most 8
 * words there. Most of a sample's time is spent here. */
MCUPERF_INLINE uint32_t mcuperf_port_next_return(const uint32_t **slot, const uint32_t *floor,
                                                 uint32_t lowest, uint32_t count,
                                                 const mcuperf_code_t *code)
{
    for (;;) {
        *slot = mcuperf_riscv_next_within(*slot, floor, code->lowest, code->bytes);
        if (*slot < floor)
            return MCUPERF_PORT_NO_RETURN;
        uint32_t word = **slot;
        if ((word - lowest) / 2 < count) {
            if (mcuperf_port_may_return(word) && mcuperf_port_follows_call(word))
                return word - lowest;
            continue;
        }
        for (const mcuperf_window_t *other = code->windows + 1; other->count; other++)
            if ((word - other->lowest) / 2 < other->count)
                return MCUPERF_PORT_NO_RETURN;
    }
}

/* Nothing in the core says where a stack ends. */
MCUPERF_INLINE uintptr_t mcuperf_port_main_stack_top(void)
{
    return 0;
}

/* `value` times a fraction in units of 2^-32, of which at least the top 16 bits count. */
MCUPERF_INLINE uint32_t mcuperf_port_scale(uint32_t value, uint32_t fraction)
{
#ifdef __riscv_mul
    uint32_t high = 0;
    /* Without optimisation, compilers make a 64-bit product by calling their library. */
    __asm__("mulhu %0, %1, %2" : "=r"(high) : "r"(value), "r"(fraction));
    return high;
#else
    return mcuperf_plain_scale(value, fraction);
#endif
}

MCUPERF_INLINE uint32_t mcuperf_port_divide(uint32_t value, uint32_t divisor)
{
#ifdef __riscv_div
    return value / divisor;
#else
    return mcuperf_plain_divide(value, divisor);
#endif
}

/* The position of the highest set bit; `value` is not 0. */
MCUPERF_INLINE unsigned mcuperf_port_log2(uint32_t value)
{
#ifdef __riscv_zbb
    return 31U - (unsigned)__builtin_clz(value);
#else
    return mcuperf_plain_log2(value);
#endif
}

/* Orders memory accesses as an interrupt on this hart sees them. */
MCUPERF_INLINE void mcuperf_port_barrier(void)
{
    __asm__ volatile("" ::: "memory");
}

/* And as other harts do. */
MCUPERF_INLINE void mcuperf_port_fence(void)
{
    __asm__ volatile("fence rw, rw" ::: "memory");
}

#define MCUPERF_RISCV_MSTATUS_MIE 8U

/* Held for a few instructions only. */
MCUPERF_INLINE uint32_t mcuperf_port_mask_interrupts(void)
{
    uint32_t saved = 0;
    __asm__ volatile("csrrci %0, mstatus, %1"
                     : "=r"(saved)
                     : "i"(MCUPERF_RISCV_MSTATUS_MIE)
                     : "memory");
    return saved & MCUPERF_RISCV_MSTATUS_MIE;
}

MCUPERF_INLINE void mcuperf_port_restore_interrupts(uint32_t saved)
{
    __asm__ volatile("csrs mstatus, %0" : : "r"(saved) : "memory");
}

#endif
