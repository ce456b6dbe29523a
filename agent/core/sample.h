/* The work of one sampling interrupt. It is inline so that a port's handler is a single function.
 *
 * Time is cut into cells of `weight` periods, and each cell gets one sample at a random point.
 * Samples then cannot lock onto a loop, and shares are unbiased whatever made the weight change.
 * The timer stands still while the agent works, so deep stacks, which take longer to scan, are
 * not oversampled.
 */
#ifndef MCUPERF_SAMPLE_H
#define MCUPERF_SAMPLE_H

#include "agent.h"

#include "port.h"

#define MCUPERF_MIN_TICKS 2U

/* Returns the ticks from this cell's sample to the next one's. */
static inline uint32_t mcuperf_next_delay(void)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    agent->random *= 0x2C9277B5U; /* always odd */
    uint32_t offset = mcuperf_port_scale(agent->cell - MCUPERF_MIN_TICKS, agent->random);
    uint32_t delay = agent->cell_left + offset;
    agent->cell_left = agent->cell - offset;
    return delay;
}

static inline void mcuperf_put_code(uint32_t code)
{
    uint32_t head = mcuperf_agent.head;
    if (code < (WIRE_CODE_3_BYTES - WIRE_CODE_2_BYTES) << 8) {
        if (code >= WIRE_CODE_2_BYTES)
            MCUPERF_RING(head++) = (uint8_t)(WIRE_CODE_2_BYTES + (code >> 8));
    } else if (code < (WIRE_CODE_5_BYTES - WIRE_CODE_3_BYTES) << 16) {
        MCUPERF_RING(head++) = (uint8_t)(WIRE_CODE_3_BYTES + (code >> 16));
        MCUPERF_RING(head++) = (uint8_t)(code >> 8);
    } else {
        mcuperf_frame_put_fixed(WIRE_CODE_5_BYTES, 1);
        mcuperf_frame_put_fixed(code, 4);
        return;
    }
    MCUPERF_RING(head) = (uint8_t)code;
    mcuperf_agent.head = head + 1;
}

/* Adds a sample, unless sampling is paused or the ring is full. Returns whether stack evidence
 * must follow it. `now` is the clock on entry to the interrupt. */
static inline bool mcuperf_sample_begin(uint32_t now, uint32_t pc, uint32_t context)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    if (context != agent->easy_context && !mcuperf_frame_prepare(now, context))
        return false;

    /* Both are even, so this zigzag code of their difference counts halfwords. */
    uint32_t step = pc - agent->last_pc;
    agent->last_pc = pc;
    mcuperf_put_code(WIRE_SAMPLE + (step ^ (0 - (step >> 31))));
    return MCUPERF_WITH_STACKS && mcuperf_detail(agent->settings) != MCUPERF_PC_ONLY;
}

/* Ends every sampling interrupt, and starts the timer for the next. */
static inline void mcuperf_sample_end(uint32_t now)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    agent->periods += agent->weight;
    if ((int32_t)((agent->close_at_byte - agent->head) |
                  (agent->close_at_period - agent->periods)) < 0)
        mcuperf_frame_review(now);
    agent->own_ticks += agent->clock() - now;
    agent->timer(mcuperf_next_delay());
}

#endif
