/* Frames: opening and closing them, restating the agent's state, and matching the sampling rate
 * to the link. */
#include "agent.h"

#include "port.h"

#define FRAME_BYTES (MCUPERF_WITH_STACKS ? 144U : 104U)
#define FRAMES_A_SECOND 8U
#define SAMPLES_BETWEEN_RESTATEMENTS 108U
#define RESTATEMENT_BYTES (4U + 5U * (11U + 2U * MCUPERF_CODE_RANGES))
#define TIGHT_BYTES (MCUPERF_RESERVE_BYTES + RESTATEMENT_BYTES + (MCUPERF_WITH_STACKS ? 64U : 0U))
#define LOWEST_RATE_HZ 4U

static MCUPERF_NOINLINE void put_varint(uint32_t value)
{
    uint32_t head = mcuperf_agent.head;
    for (; value >= 0x80; value >>= 7)
        MCUPERF_RING(head++) = (uint8_t)(value | 0x80);
    MCUPERF_RING(head) = (uint8_t)value;
    mcuperf_agent.head = head + 1;
}

MCUPERF_NOINLINE void mcuperf_frame_put_fixed(uint32_t value, unsigned bytes)
{
    uint32_t head = mcuperf_agent.head;
    for (; bytes; bytes--, value >>= 8)
        MCUPERF_RING(head++) = (uint8_t)value;
    mcuperf_agent.head = head;
}

static uint32_t room(void)
{
    return MCUPERF_RING_BYTES - (mcuperf_agent.head - mcuperf_agent.tail);
}

/* Runs several times a second even while the link is stalled, so no wrap goes unseen. */
static void keep_time(uint32_t now)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    uint32_t time = now - agent->epoch;
    agent->time_wraps += time < agent->time;
    agent->time = time;
}

/* All that a host needs to decode from here on, with no earlier frame. */
static MCUPERF_COLD void restate(void)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    const mcuperf_config_t *config = agent->config;

    agent->paused += agent->unsent_paused;
    agent->dropped += agent->unsent_dropped;
    agent->unsent_paused = agent->unsent_dropped = 0;

    const uint32_t fields[] = {
        WIRE_VERSION,
        MCUPERF_PORT_CPU,
        mcuperf_detail(agent->settings) | (config->read ? WIRE_HAS_WAY_BACK : 0) |
            (MCUPERF_WITH_STACKS ? WIRE_HAS_STACKS : 0) | (agent->fresh ? WIRE_IS_FIRST : 0),
        mcuperf_rate(agent->settings),
        config->timer_hz,
        config->clock ? config->clock_hz ^ config->timer_hz : 0,
        agent->fingerprint,
        agent->time_wraps,
        agent->time,
        agent->periods,
        agent->periods - agent->restated_at,
        agent->paused,
        agent->dropped,
        agent->own_ticks,
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        put_varint(fields[i]);
    for (const mcuperf_range_t *range = config->code; range < config->code + MCUPERF_CODE_RANGES;
         range++) {
        if (mcuperf_range_bytes(range)) {
            put_varint(mcuperf_range_bytes(range));
            put_varint((uint32_t)mcuperf_range_start(range));
        }
    }
    put_varint(0);

    agent->restate = agent->fresh = false;
    agent->restated_at = agent->periods;
    agent->last_pc = (uint32_t)mcuperf_range_start(config->code);
    agent->last_context = 0;
#if MCUPERF_WITH_STACKS
    if (mcuperf_detail(agent->settings) != MCUPERF_PC_ONLY)
        mcuperf_stack_forget();
#endif
}

/* Opens a frame, unless the ring is full or a paused agent has nothing to say. */
static MCUPERF_COLD void open_frame(uint32_t now)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    uint32_t rate = mcuperf_rate(agent->settings);
    uint32_t age = agent->periods - agent->restated_at;

    keep_time(now);
    if (age >= rate || (agent->sampling && age >= SAMPLES_BETWEEN_RESTATEMENTS * agent->weight))
        agent->restate = true;
    if (!agent->sampling && !agent->restate)
        return;
    uint32_t opening = WIRE_HEADER_BYTES + 5U + (agent->restate ? RESTATEMENT_BYTES : 0);
    if (room() < opening + MCUPERF_RESERVE_BYTES)
        return;

    mcuperf_frame_put_fixed(WIRE_SYNC |
                                (WIRE_KIND | (agent->restate ? WIRE_KIND_RESTATES : 0)) << 8 |
                                (uint32_t)agent->sequence++ << 24,
                            WIRE_HEADER_BYTES);
    if (agent->restate)
        restate();
    put_varint(agent->weight);

    /* Frames shrink as the ring fills, which gives the rate more chances to come down in time. */
    uint32_t length = (room() - MCUPERF_RESERVE_BYTES) / 2;
    agent->close_at_byte = agent->head + (length < FRAME_BYTES ? length : FRAME_BYTES);
    agent->close_at_period = agent->periods + rate / FRAMES_A_SECOND;
    agent->frame_open = true;
}

static void put_record(unsigned kind, uint32_t value)
{
    put_varint(kind);
    put_varint(value);
}

/* Adds records for the periods that had no sample, and for a change of context. */
static MCUPERF_NOINLINE void catch_up(uint32_t context)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    if (agent->unsent_dropped)
        put_record(WIRE_DROPPED, agent->unsent_dropped);
    if (agent->unsent_paused)
        put_record(WIRE_PAUSED, agent->unsent_paused);
    if (context != agent->last_context)
        put_record(WIRE_CONTEXT, context);
    agent->dropped += agent->unsent_dropped;
    agent->paused += agent->unsent_paused;
    agent->unsent_dropped = agent->unsent_paused = 0;
    agent->last_context = context;
}

bool mcuperf_frame_prepare(uint32_t now, uint32_t context)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    if (!agent->frame_open)
        open_frame(now);
    if (!agent->sampling) {
        agent->unsent_paused += agent->weight;
        return false;
    }
    if (!agent->frame_open) {
        agent->unsent_dropped += agent->weight;
        return false;
    }
    catch_up(context);
    agent->easy_context = context;
    if (!agent->sampling) /* a higher interrupt has just called mcuperf_stop() */
        agent->easy_context = MCUPERF_NO_CONTEXT;
    return true;
}

static MCUPERF_COLD void close_frame(uint32_t now)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    catch_up(agent->last_context);
    keep_time(now);
    mcuperf_frame_put_fixed(agent->periods, 2);
    mcuperf_frame_put_fixed(agent->time, 4);
    agent->head += WIRE_CHECKSUM_BYTES; /* left to mcuperf_poll(), outside the interrupt */

    uint32_t start = agent->committed;
    uint32_t length = agent->head - start;
    MCUPERF_RING(start + 1) |= (uint8_t)(length >> 8);
    MCUPERF_RING(start + 2) = (uint8_t)length;
    agent->frame_open = false;
    agent->easy_context = MCUPERF_NO_CONTEXT;
    mcuperf_port_barrier();
    agent->committed = agent->head;
}

MCUPERF_COLD void mcuperf_set_weight(uint32_t weight)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    uint32_t rate = mcuperf_rate(agent->settings);
    uint32_t period = agent->config->timer_hz / rate;
    /* Two samples can be two cells apart. A `timer_max` of 0 wraps to the largest there is. */
    uint32_t most = (agent->config->timer_max - 1) / 2 / period;
    if (weight > most)
        weight = most;
    if (weight > rate / LOWEST_RATE_HZ)
        weight = rate / LOWEST_RATE_HZ;
    agent->weight = weight ? weight : 1;
    agent->cell = agent->weight * period;
}

/* Halves the rate while the ring is nearly full and still filling, and raises it by a third
 * whenever the link has had time to rest. */
static void adapt_rate(bool link_idle)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    if (link_idle && agent->weight > 1)
        mcuperf_set_weight(agent->weight * 3 / 4);
    else if (!link_idle && room() < TIGHT_BYTES && room() <= agent->last_room)
        mcuperf_set_weight(agent->weight * 2);
    agent->last_room = room();
}

MCUPERF_COLD void mcuperf_frame_review(uint32_t now)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    if (!agent->frame_open)
        return;
    bool full = (int32_t)(agent->close_at_byte - agent->head) < 0;
    bool link_idle = agent->tail == agent->committed;
    bool overdue = agent->periods - agent->restated_at >= mcuperf_rate(agent->settings);
    if (!full && !link_idle && !overdue)
        return;

    close_frame(now);
    mcuperf_settings_t wanted = agent->wanted;
    if (wanted == agent->settings) {
        adapt_rate(link_idle);
    } else {
        agent->settings = wanted;
        agent->restate = true;
        mcuperf_set_weight(1);
    }
    if (agent->config->wake)
        agent->config->wake();
}

MCUPERF_COLD bool mcuperf_frame_finish(uint32_t now)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    if (agent->frame_open)
        close_frame(now);
    agent->restate = true;
    open_frame(now);
    if (!agent->frame_open)
        return false;
    close_frame(now);
    return true;
}
