/* What the agent asks of the compiler, and what a port.h may take from it. */
#ifndef MCUPERF_COMPILER_H
#define MCUPERF_COMPILER_H

#include "../include/mcuperf.h"

#ifdef __GNUC__
#define MCUPERF_NOINLINE __attribute__((noinline))
/* Runs seldom, so it is better small than fast. */
#define MCUPERF_COLD __attribute__((cold))
#else
#define MCUPERF_NOINLINE
#define MCUPERF_COLD
#endif

/* Every function that the sampling interrupt can reach has this, or MCUPERF_IN_RAM. Nor may those
 * use constant tables, or anything that the compiler turns into a call of its library. */
#define MCUPERF_INLINE static inline MCUPERF_IN_RAM

/* Holds one byte of the stream, though it may be wider. */
#ifndef MCUPERF_BYTE
#define MCUPERF_BYTE unsigned char
#endif
typedef MCUPERF_BYTE mcuperf_byte_t;
#define MCUPERF_LOW_BYTE(value) ((mcuperf_byte_t)((value)&0xFFU))

/* These stand in for instructions that a core lacks. See docs/porting.md for their contracts. */

MCUPERF_INLINE uint32_t mcuperf_plain_divide(uint32_t value, uint32_t divisor)
{
    uint32_t quotient = 0;
    for (unsigned shift = 32; shift-- > 0;) {
        if (value >> shift >= divisor) {
            value -= divisor << shift;
            quotient |= (uint32_t)1 << shift;
        }
    }
    return quotient;
}

MCUPERF_INLINE uint32_t mcuperf_plain_scale(uint32_t value, uint32_t fraction)
{
    return (value >> 16) * (fraction >> 16) + ((value & 0xFFFF) * (fraction >> 16) >> 16);
}

MCUPERF_INLINE unsigned mcuperf_plain_log2(uint32_t value)
{
    unsigned position = 0;
    while (value >>= 1)
        position++;
    return position;
}

/* The return addresses in one code range. A count of 0 ends a list. */
typedef struct {
    uint32_t lowest, count, first_site;
} mcuperf_window_t;

/* Where a port's search may find return addresses. */
typedef struct {
    bool also_outside;      /* there can be candidates outside the first window */
    uint32_t lowest, bytes; /* from the lowest of all the windows to the highest */
    mcuperf_window_t windows[MCUPERF_CODE_RANGES + 1];
} mcuperf_code_t;

/* What a port's search for return addresses gives when it stops without one. */
#define MCUPERF_PORT_NO_RETURN ((uint32_t)-4)

#endif
