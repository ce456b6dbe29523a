/* Tasks and events in the agent's stream, as docs/formats.md defines them. The agent and the host
 * both build from here. */
#ifndef MCUPERF_EVENTS_WIRE_H
#define MCUPERF_EVENTS_WIRE_H

/* A task's introduction: slot (1), control block (4), life (a varint), name. */
#define WIRE_MAX_TASK_SLOTS 255U
#define WIRE_LIFE_IS_EXACT 1U
#define WIRE_TASK_NAME_BYTES 24U

#define WIRE_KIND_EVENTS 0xD0U /* plus WIRE_KIND_CORE_STEP for each core after the first */

/* A record is a number with one of these in its low bits, and the ticks since the record before. */
enum {
    /* The rest of the number is a task's slot, */
    WIRE_EVENT_RUNS,
    WIRE_EVENT_READY,
    WIRE_EVENT_BLOCKED,
    WIRE_EVENT_GONE,
    /* an interrupt, */
    WIRE_EVENT_ENTER,
    WIRE_EVENT_LEAVE,
    /* or 0. */
    WIRE_EVENT_TIME,
    /* From here on, a record only says more of the event after it. */
    WIRE_EVENT_STILL_RUNS = 12,
    /* From here on, the rest of the number says how many bytes follow. */
    WIRE_EVENT_TASK
};
#define WIRE_EVENT_BITS 4

#endif
