/* Starting and stopping the agent. */
#include "agent.h"

#include "port.h"

#define DEFAULT_RATE_HZ 1000U
/* Fewer ticks in a period would leave too little room for jitter. */
#define MIN_PERIOD_TICKS 16U

mcuperf_agent_t mcuperf_agent;

MCUPERF_NOINLINE mcuperf_error_t mcuperf_check_settings(const mcuperf_config_t *config,
                                                        mcuperf_settings_t settings)
{
    uint32_t period = mcuperf_rate(settings) ? config->timer_hz / mcuperf_rate(settings) : 0;
    if (period < MIN_PERIOD_TICKS || period > (config->timer_max - 1) / 2)
        return MCUPERF_ERROR_RATE;
    if (mcuperf_detail(settings) >
        (MCUPERF_WITH_STACKS ? MCUPERF_STACKS_AND_FRAME_POINTERS : MCUPERF_PC_ONLY))
        return MCUPERF_ERROR_DETAIL;
    return MCUPERF_OK;
}

static bool code_fits_in_tokens(const mcuperf_config_t *config)
{
    uint32_t sites = WIRE_SITE_CODE;
    for (unsigned i = 0; i < MCUPERF_CODE_RANGES; i++) {
        sites += mcuperf_range_bytes(&config->code[i]) / 2;
        if (sites > WIRE_SITE_LIMIT)
            return false;
    }
    return true;
}

static uint32_t take_fingerprint(const mcuperf_range_t *range)
{
    /* Volatile, because flash may start at address 0, which a compiler takes to be unreadable. */
    const volatile uint16_t *code = (const volatile uint16_t *)mcuperf_range_start(range);
    uint32_t sum = mcuperf_range_bytes(range);
    for (uint32_t left = sum / 2; left; left--)
        sum = wire_sum_step(sum, *code++);
    return sum;
}

static uint32_t no_clock(void)
{
    return 0;
}

MCUPERF_COLD mcuperf_error_t mcuperf_init(const mcuperf_config_t *config)
{
    if (!config->write || !config->timer || !config->timer_hz ||
        !mcuperf_range_bytes(config->code) || (config->clock && !config->clock_hz))
        return MCUPERF_ERROR_MISSING;
    if (!code_fits_in_tokens(config))
        return MCUPERF_ERROR_CODE;
    if (config->rate_hz > WIRE_MAX_RATE)
        return MCUPERF_ERROR_RATE;
    mcuperf_settings_t settings = (config->rate_hz ? config->rate_hz : DEFAULT_RATE_HZ) |
                                  (uint32_t)config->detail << MCUPERF_DETAIL_SHIFT;
    mcuperf_error_t error = mcuperf_check_settings(config, settings);
    if (error)
        return error;

    mcuperf_deinit();
    mcuperf_agent_t *agent = &mcuperf_agent;
    agent->link_busy = true; /* keeps an interrupt that polls away until the state is whole */
    for (size_t i = sizeof agent->link_busy; i < offsetof(mcuperf_agent_t, ring); i++)
        ((volatile char *)agent)[i] = 0;
    uint32_t (*clock)(void) = config->clock ? config->clock : no_clock;
    agent->fingerprint = take_fingerprint(config->code);
#if MCUPERF_WITH_STACKS
    mcuperf_stack_init(config);
#endif
    agent->settings = agent->wanted = settings;
    agent->restate = agent->fresh = true;
    agent->easy_context = MCUPERF_NO_CONTEXT;
    agent->epoch = clock();
    agent->random = (agent->fingerprint + agent->epoch) << 1 | 1;
    agent->timer = config->timer;
    agent->config = config;
    mcuperf_set_weight(1);
    agent->cell_left = agent->cell / 2;
    mcuperf_port_barrier();
    agent->link_busy = false;
    agent->clock = clock;
    config->timer(agent->cell_left);
    return MCUPERF_OK;
}

MCUPERF_NOINLINE MCUPERF_COLD void mcuperf_deinit(void)
{
    mcuperf_agent_t *agent = &mcuperf_agent;
    uint32_t (*clock)(void) = agent->clock;
    if (!clock)
        return;
    mcuperf_stop();
    agent->clock = NULL;
    agent->timer(0);
    agent->ended_at = clock();
    mcuperf_port_barrier();
    agent->ending = true;
}

void mcuperf_start(void)
{
    mcuperf_agent.sampling = true;
}

void mcuperf_stop(void)
{
    mcuperf_agent.sampling = false;
    mcuperf_agent.easy_context = MCUPERF_NO_CONTEXT;
}

void mcuperf_set_flash_busy(bool busy)
{
    mcuperf_agent.flash_busy = busy;
}
