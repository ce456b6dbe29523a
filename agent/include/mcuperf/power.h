/* The part of mcuperf.h that is for sleep and changing clocks, in agent/extra/power.c. */
#ifndef MCUPERF_POWER_H
#define MCUPERF_POWER_H

/* All three act on the calling core. They need a `clock` whose rate, in the settings, is a whole
 * multiple of the timer's; without one, or while the agent is not running, they return false and
 * do nothing. Context: any but the sampling interrupt, with other interrupts masked. */

/* Stops the sampling timer, so that it does not wake the core. */
bool mcuperf_sleep_begin(void);

/* Counts the time since then as asleep, and lets the timer go on where it stopped. Give
 * `microseconds` if `clock` stands still in this sleep, or wraps; else 0. At most three days
 * count. It may call `wake`. */
bool mcuperf_sleep_end(uint64_t microseconds);

/* Says that the timer and the clock have just changed to these rates. It may come between the other
 * two. */
bool mcuperf_clock_changed(uint32_t timer_hz, uint32_t clock_hz);

#endif
