/* The agent's stream, as docs/formats.md defines it. The agent and the host both build from here.
 */
#ifndef MCUPERF_WIRE_H
#define MCUPERF_WIRE_H

#include <stdint.h>

#define WIRE_VERSION 1
#define WIRE_CPU_CORTEX_M 1

/* A frame: sync, kind and length, sequence number, body, trailer. UTF-8 has no byte 0xF7. */
#define WIRE_SYNC 0xF7U
#define WIRE_KIND 0xB0U
#define WIRE_KIND_MASK 0xF8U
#define WIRE_KIND_RESTATES 0x04U
#define WIRE_KIND_LENGTH_MASK 0x03U
#define WIRE_HEADER_BYTES 4
#define WIRE_TRAILER_BYTES 10 /* periods (2), time (4), checksum (4) */
#define WIRE_CHECKSUM_BYTES 4
#define WIRE_MAX_FRAME_BYTES 1023

/* A restatement's flags. The lowest two bits are an mcuperf_detail_t. */
#define WIRE_DETAIL_MASK 0x03U
#define WIRE_HAS_WAY_BACK 0x04U
#define WIRE_HAS_STACKS 0x08U
#define WIRE_IS_FIRST 0x10U

/* Each record opens with a code: one of these, or a sample's change of PC added to the last. */
enum { WIRE_CONTEXT, WIRE_PAUSED, WIRE_DROPPED, WIRE_RESERVED, WIRE_SAMPLE };

/* A code's first byte tells its length: one byte, two, or five bits and a varint. */
#define WIRE_CODE_MEDIUM 0x40U
#define WIRE_CODE_LONG 0xE0U
#define WIRE_CODE_LONG_BITS 5

/* A context is an exception number, 0 in a thread; or this, in the other security state. */
#define WIRE_CONTEXT_HIDDEN 0x200U

/* From the host: sync, this kind, rate (3), detail (1), checksum (4). */
#define WIRE_COMMAND_KIND 0xC5U
#define WIRE_COMMAND_BYTES 10
#define WIRE_MAX_RATE 0xFFFFFFU

/* A token is one candidate: what it is (its site), and how many words above it are of no
 * interest (its gap). The token marked as the end stands for the link register. */
#define WIRE_TOKEN_MAX_GAP 0xFFU
#define WIRE_TOKEN_END 0x100U
#define WIRE_TOKEN_SITE_SHIFT 9

#define WIRE_MAX_SCAN_WORDS 4096U
#define WIRE_SITE_NONE 0U
#define WIRE_SITE_EXCEPTION_RETURN 1U
#define WIRE_SITE_POINTER 2U /* plus the distance up the stack, in words */
#define WIRE_SITE_CODE (WIRE_SITE_POINTER + WIRE_MAX_SCAN_WORDS) /* plus halfwords into the code   \
                                                                  */
#define WIRE_SITE_LIMIT (1UL << (32 - WIRE_TOKEN_SITE_SHIFT))

/* How much of the stack the tokens cover. */
enum { WIRE_STACK_WHOLE, WIRE_STACK_CUT, WIRE_STACK_ABANDONED };

#define WIRE_SET_BITS 7
#define WIRE_CACHE_BITS 5
#define WIRE_RUN_ORDER 1 /* of the Exp-Golomb codes */
#define WIRE_GAP_ORDER 2

/* What both ends have learnt since the last restatement. */
typedef struct {
    uint32_t guess[1U << WIRE_SET_BITS][2];
    uint32_t recent_site[1U << WIRE_CACHE_BITS];
} wire_predictor_t;

static inline uint32_t wire_hash(uint32_t value, unsigned bits)
{
    return (uint32_t)(value * 0x9E3779B1U) >> (32 - bits);
}

/* Which guesses apply after `token`, whose word is `depth` bytes below the top of the stack. Only
 * the depth's low bits count, so that recursion of any depth takes a few sets. */
static inline uint32_t wire_next_set(uint32_t token, uint32_t depth)
{
    return wire_hash(token + (depth << 24), WIRE_SET_BITS);
}

/* One step of a frame's checksum, which takes bytes, and of the code's fingerprint, which takes
 * halfwords. Both start from the length in bytes. A table-free CRC-32 costs twice as much. */
static inline uint32_t wire_sum_step(uint32_t sum, uint32_t value)
{
    return (uint32_t)(((sum << 13 | sum >> 19) ^ value) * 0x9E3779B1U);
}

#endif
