/* The link's side of the ring: sending frames and console text, and taking the host's commands. */
#include "agent.h"

#include "port.h"

static MCUPERF_NOINLINE bool claim_link(void)
{
    uint32_t saved = mcuperf_port_mask_interrupts();
    bool claimed = mcuperf_agent.config && !mcuperf_agent.link_busy;
    if (claimed)
        mcuperf_agent.link_busy = true;
    mcuperf_port_restore_interrupts(saved);
    return claimed;
}

static void release_link(void)
{
    mcuperf_port_barrier();
    mcuperf_agent.link_busy = false;
}

/* How many of the bytes from `at` up to `end` lie in one piece. */
static uint32_t unwrapped(uint32_t at, uint32_t end)
{
    uint32_t before_wrap = MCUPERF_RING_BYTES - (at & (MCUPERF_RING_BYTES - 1));
    return end - at < before_wrap ? end - at : before_wrap;
}

/* Gives the oldest whole frame its checksum, and makes it the one on its way out. */
static MCUPERF_NOINLINE void begin_frame(void)
{
    uint32_t at = mcuperf_agent.tail;
    uint32_t sum = (MCUPERF_RING(at + 1) & WIRE_KIND_LENGTH_MASK) << 8 | MCUPERF_RING(at + 2);
    uint32_t end = at + sum;
    while (at != end - WIRE_CHECKSUM_BYTES) {
        const uint8_t *byte = &MCUPERF_RING(at);
        uint32_t count = unwrapped(at, end - WIRE_CHECKSUM_BYTES);
        at += count;
        const uint8_t *stop = byte + count;
        do
            sum = wire_sum_step(sum, *byte++);
        while (byte != stop);
    }
    for (; at != end; at++, sum >>= 8)
        MCUPERF_RING(at) = (uint8_t)sum;
    mcuperf_agent.sending_end = end;
}

/* Returns true once no frame is part way out. */
static bool continue_frame(void)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    while (agent->tail != agent->sending_end) {
        uint32_t tail = agent->tail;
        size_t count = unwrapped(tail, agent->sending_end);
        size_t taken = agent->config->write(&MCUPERF_RING(tail), count);
        if (taken > count) /* such as the -1 of a failed write() */
            return false;
        mcuperf_port_barrier();
        agent->tail = tail + (uint32_t)taken;
        if (taken < count)
            return false;
    }
    return true;
}

static uint32_t word_at(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static MCUPERF_COLD void obey_command(void)
{
    const uint8_t *command = mcuperf_agent.command;
    const unsigned summed = WIRE_COMMAND_BYTES - WIRE_CHECKSUM_BYTES;
    uint32_t sum = WIRE_COMMAND_BYTES;
    for (unsigned i = 0; i < summed; i++)
        sum = wire_sum_step(sum, command[i]);
    mcuperf_settings_t settings = word_at(command + 2);
    if (sum == word_at(command + summed) &&
        mcuperf_check_settings(mcuperf_agent.config, settings) == MCUPERF_OK)
        mcuperf_agent.wanted = settings;
}

/* The host repeats a command until it sees the effect, so a damaged one is simply ignored. */
static void read_commands(void)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    uint8_t byte = 0;
    for (unsigned budget = 4 * WIRE_COMMAND_BYTES; budget && agent->config->read(&byte, 1) == 1;
         budget--) {
        if (agent->command_length == 1 && byte != WIRE_COMMAND_KIND)
            agent->command_length = 0;
        if (agent->command_length == 0 && byte != WIRE_SYNC)
            continue;
        agent->command[agent->command_length++] = byte;
        if (agent->command_length == WIRE_COMMAND_BYTES) {
            agent->command_length = 0;
            obey_command();
        }
    }
}

MCUPERF_COLD bool mcuperf_poll(void)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    if (!claim_link())
        return agent->config != NULL;
    if (agent->config->read)
        read_commands();
    if (agent->ending && mcuperf_frame_finish(agent->ended_at))
        agent->ending = false;

    /* Only the frames that are there now, so that a slow `write` cannot hold the caller for ever.
     */
    uint32_t committed = agent->committed;
    mcuperf_port_barrier();
    while (continue_frame() && agent->tail != committed) {
        if (agent->text_waiting) {
            agent->text_waiting = false;
            break;
        }
        begin_frame();
    }
    release_link();
    return agent->tail != agent->committed || agent->ending;
}

MCUPERF_COLD size_t mcuperf_print(const char *text, size_t count)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    if (!claim_link())
        return 0;
    /* A flood of text would crowd the samples out, and the time that it takes would go unseen. */
    if (continue_frame() && agent->committed - agent->tail > MCUPERF_RING_BYTES / 2)
        begin_frame();
    size_t taken = continue_frame() ? agent->config->write(text, count) : 0;
    if (taken > count)
        taken = 0;
    agent->text_waiting = taken < count;
    release_link();
    return taken;
}
