/* A device that sleeps, or that changes the rate of its timer and its clock. */
#include "test_support.h"

BURNER(first)
BURNER(second)

enum { TICKS_A_MICROSECOND = BOARD_HZ / 1000000 };

/* The board's timer and clock, as if behind a divider and a gate. */
static uint32_t shift, real_base, base;

static uint32_t gated_clock(void)
{
    return base + ((board_clock() - real_base) >> shift);
}

static void divided_timer(uint32_t ticks)
{
    board_timer_restart(ticks << shift);
}

void harness_configure(mcuperf_config_t *config)
{
    config->clock = gated_clock;
    config->timer = divided_timer;
}

#ifdef SLEEP_US
SEPARATE void doze(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
    if (!mcuperf_sleep_begin())
        board_power_off(false);
#ifdef CLOCK_STOPS /* so no time need pass */
#ifdef WAKES_ON_ANOTHER_CLOCK
    if (!mcuperf_clock_changed(BOARD_HZ, BOARD_HZ))
        board_power_off(false);
#endif
    mcuperf_sleep_end(SLEEP_US);
#else
    for (uint32_t start = board_clock(); board_clock() - start < SLEEP_US * TICKS_A_MICROSECOND;)
        burn(50);
    mcuperf_sleep_end(0);
#endif
    __asm__ volatile("cpsie i" ::: "memory");
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        first(3 * BUSY_US * 1000 / 32 / 2 / 4);
        second(BUSY_US * 1000 / 32 / 2 / 4);
        doze();
    }
    return 0;
}
#else
SEPARATE void slow_down(uint32_t halvings)
{
    __asm__ volatile("cpsid i" ::: "memory");
    base = gated_clock();
    real_base = board_clock();
    shift = halvings;
    if (!mcuperf_clock_changed(BOARD_HZ >> halvings, BOARD_HZ >> halvings))
        board_power_off(false);
    __asm__ volatile("cpsie i" ::: "memory");
}

/* Each round takes 64 ms. */
int main(void)
{
    for (int i = 0; i < 50; i++) {
        first(250000);
        slow_down(2);
        second(750000);
        slow_down(0);
    }
    return 0;
}
#endif
