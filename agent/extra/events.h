/* Events: records with exact times, in a ring for each core beside that of its samples.
 *
 * Any context on a core adds to its ring, between mcuperf_events_lock() and
 * mcuperf_events_unlock(). Where events are left out, the frame ends and a sequence number is
 * skipped, so the host never joins what came before to what comes after.
 */
#ifndef MCUPERF_EVENTS_H
#define MCUPERF_EVENTS_H

#include "../core/agent.h"
#include "events_wire.h"

/* The most that mcuperf_events_put() adds. */
#define MCUPERF_EVENT_BYTES 10U

/* One core's. Totals count up for ever and wrap. */
typedef struct {
    volatile bool is_locked;
    bool frame_open, in_gap, wants_wake;
    mcuperf_byte_t sequence, frames_to_restatement;
    uint32_t head, close_at_byte; /* the next byte, and where no further event may start */
    uint32_t close_at_period;
    uint32_t now, last;       /* the times of the event in hand and of the last record */
    uint32_t opened, wraps;   /* the time at which the frame was, in two halves */
    uint32_t restated_at;     /* the samples' total of periods */
    uint32_t paused;          /* and of those paused */
    uint32_t events, dropped; /* totals */
    uint32_t restatements;    /* a count, by which a writer sees that it must start again */
    mcuperf_ring_t ring;
} mcuperf_events_t;

extern mcuperf_events_t mcuperf_events[MCUPERF_CORES];

/* Masks interrupts, and returns the calling core's number. The flag is for a sampling interrupt
 * that cannot be masked. */
MCUPERF_INLINE unsigned mcuperf_events_lock(uint32_t *saved)
{
    *saved = mcuperf_port_mask_interrupts();
    unsigned core = mcuperf_this_core();
    mcuperf_events[core].is_locked = true;
    mcuperf_port_barrier();
    return core;
}

MCUPERF_INLINE void mcuperf_events_unlock(unsigned core, uint32_t saved)
{
    mcuperf_port_barrier();
    mcuperf_events[core].is_locked = false;
    mcuperf_port_restore_interrupts(saved);
}

/* Context, for the rest: under that lock. */

/* Whether the last frame was opened so long ago that it should be on its way. Periods, unlike the
 * clock, cannot wrap unseen between two events. */
MCUPERF_INLINE bool mcuperf_events_are_due(unsigned core)
{
    return (int32_t)(mcuperf_agents[core].periods - mcuperf_events[core].close_at_period) >= 0;
}

/* mcuperf_events_begin(), where the open frame will not do. */
bool mcuperf_events_begin_frame(unsigned core);

/* Reads the clock for one event, and sees that a frame is open with room for MCUPERF_EVENT_BYTES.
 * Returns false if the event is not to be recorded, or has been counted as dropped. */
MCUPERF_INLINE bool mcuperf_events_begin(unsigned core)
{
    const mcuperf_agent_t *agent = &mcuperf_agents[core];
    mcuperf_events_t *events = &mcuperf_events[core];
    if ((int32_t)(events->head - events->close_at_byte) >= 0 || mcuperf_events_are_due(core) ||
        !agent->sampling || !agent->clock)
        return mcuperf_events_begin_frame(core);
    events->events++;
    events->now = agent->clock() - agent->epoch;
    return true;
}

/* For an event that needs `bytes` in all from here on. Drops it, and returns false, if the ring has
 * no room. */
bool mcuperf_events_reserve(mcuperf_events_t *events, uint32_t bytes);

MCUPERF_INLINE uint32_t mcuperf_events_varint(mcuperf_ring_t *ring, uint32_t at, uint32_t value)
{
    for (; value >= 0x80; value >>= 7)
        MCUPERF_AT(*ring, at++) = MCUPERF_LOW_BYTE(value | 0x80);
    MCUPERF_AT(*ring, at) = MCUPERF_LOW_BYTE(value);
    return at + 1;
}

/* Adds a record at the time of the event in hand. `value` has up to 28 bits. */
MCUPERF_INLINE void mcuperf_events_put(mcuperf_events_t *events, unsigned kind, uint32_t value)
{
    uint32_t step = events->now - events->last;
    events->last = events->now;
    uint32_t at =
        mcuperf_events_varint(&events->ring, events->head, value << WIRE_EVENT_BITS | kind);
    events->head = mcuperf_events_varint(&events->ring, at, step);
}

#endif
