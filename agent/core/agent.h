/* The agent's state, and what its files offer one another.
 *
 * The sampling interrupt alone adds to the ring, and the holder of `link_busy` alone takes from
 * it. After mcuperf_deinit() there is no interrupt, and mcuperf_poll() adds the last frame.
 */
#ifndef MCUPERF_AGENT_H
#define MCUPERF_AGENT_H

#include "../include/mcuperf.h"
#include "wire.h"

/* Define as 0 to leave call stacks out, which saves three quarters of the RAM. */
#ifndef MCUPERF_WITH_STACKS
#define MCUPERF_WITH_STACKS 1
#endif

/* A power of two. A larger ring keeps the full rate between rarer calls to mcuperf_poll(). */
#ifndef MCUPERF_RING_BYTES
#define MCUPERF_RING_BYTES (MCUPERF_WITH_STACKS ? 512U : 256U)
#endif

#if MCUPERF_RING_BYTES < 256 || (MCUPERF_RING_BYTES & (MCUPERF_RING_BYTES - 1))
#error "MCUPERF_RING_BYTES must be a power of two, and at least 256"
#endif

/* Room that an open frame keeps for one more sample: three short records and a PC, the end of a
 * stack that is given up, and the trailer. */
#define MCUPERF_STACK_END_BYTES (MCUPERF_WITH_STACKS ? 32U : 0U)
#define MCUPERF_RESERVE_BYTES (20U + MCUPERF_STACK_END_BYTES + WIRE_TRAILER_BYTES)

/* The interrupted code, as the port found it. */
typedef struct {
    uintptr_t return_address;
    uintptr_t frame_pointer;
    /* Eight more words below `sp` must be readable. */
    const uint32_t *sp;
    bool on_main_stack;
    bool in_handler;
    /* Return addresses are odd. This says that the handler's own is even. */
    bool has_even_return;
} mcuperf_registers_t;

/* The rate in the low 24 bits and the detail above, so that one store changes both. */
typedef uint32_t mcuperf_settings_t;
#define MCUPERF_DETAIL_SHIFT 24

/* Ring positions and totals count up for ever and wrap. A period is 1 / rate of a second. */
typedef struct {
    volatile bool link_busy; /* first, because mcuperf_init() clears what follows */
    volatile bool sampling, flash_busy;
    bool frame_open, restate, fresh;
    uint8_t sequence;
    volatile bool text_waiting, ending;
    uint8_t command_length;
    const mcuperf_config_t *config;
    uint32_t (*clock)(void); /* NULL except between mcuperf_init() and mcuperf_deinit() */
    void (*timer)(uint32_t ticks);

    /* What every sample uses comes in pairs, which a core can load together. */
    uint32_t head, close_at_byte; /* the next byte of the open frame, and where that is full */
    uint32_t periods, weight;     /* the total, and how many one sample stands for */
    uint32_t cell, cell_left;     /* timer ticks in so many, and those after the last sample */
    uint32_t random, own_ticks;   /* the latter is the total in the interrupt */
    uint32_t close_at_period;
    uint32_t last_pc, last_context;
    /* A sample in this context needs no check and no other record before it. */
    volatile uint32_t easy_context;

    volatile uint32_t committed; /* the end of the last whole frame */
    volatile uint32_t tail;      /* the next byte to send */
    uint32_t sending_end;        /* the end of the frame on its way out */
    uint32_t last_room;          /* in the ring, when the last frame closed */

    uint32_t paused, dropped; /* totals */
    uint32_t unsent_paused, unsent_dropped;
    uint32_t restated_at;
    uint32_t epoch, ended_at; /* readings of the clock */
    uint32_t time, time_wraps;
    uint32_t fingerprint;
    mcuperf_settings_t settings;
    volatile mcuperf_settings_t wanted;

    uint8_t command[WIRE_COMMAND_BYTES];
    uint8_t ring[MCUPERF_RING_BYTES];
} mcuperf_agent_t;

extern mcuperf_agent_t mcuperf_agent;

#define MCUPERF_NO_CONTEXT UINT32_MAX

#define MCUPERF_RING(position) mcuperf_agent.ring[(position) & (MCUPERF_RING_BYTES - 1)]

static inline uint32_t mcuperf_rate(mcuperf_settings_t settings)
{
    return settings & WIRE_MAX_RATE;
}

static inline mcuperf_detail_t mcuperf_detail(mcuperf_settings_t settings)
{
    return (mcuperf_detail_t)(settings >> MCUPERF_DETAIL_SHIFT);
}

/* The halfwords of a code range, as the wire gives them. */
static inline uintptr_t mcuperf_range_start(const mcuperf_range_t *range)
{
    return (uintptr_t)range->start & ~(uintptr_t)1;
}

static inline uint32_t mcuperf_range_bytes(const mcuperf_range_t *range)
{
    return (uint32_t)((uintptr_t)range->end - mcuperf_range_start(range)) & ~(uint32_t)1;
}

/* control.c */

/* Whether the timer and this build of the agent can do what `settings` ask. */
mcuperf_error_t mcuperf_check_settings(const mcuperf_config_t *config, mcuperf_settings_t settings);

/* frame.c. `now` is a reading of the clock. Context: the one that adds to the ring. */

/* Opens a frame and adds the records that must precede a sample. Returns false, and counts the
 * sample as such, if it is paused or dropped. */
bool mcuperf_frame_prepare(uint32_t now, uint32_t context);
/* Adds the low `bytes` of `value`, the lowest first. */
void mcuperf_frame_put_fixed(uint32_t value, unsigned bytes);
/* Closes the frame if it is full, or old enough and the link is idle. */
void mcuperf_frame_review(uint32_t now);
/* Closes the frame and restates the totals. Returns false until the ring has room for that. */
bool mcuperf_frame_finish(uint32_t now);
void mcuperf_set_weight(uint32_t weight);

/* stack.c. Context: the one that adds to the ring. */

void mcuperf_stack_init(const mcuperf_config_t *config);
/* Clears what the predictor has learnt. */
void mcuperf_stack_forget(void);
/* Adds the evidence from which the host rebuilds the call stack. */
void mcuperf_stack_put(const mcuperf_registers_t *registers);

#endif
