/* What every part of the simulated probe shares: time, settings and the log. README.md describes
 * the whole. Only the clock may be used from more than one thread. */
#ifndef SIM_H
#define SIM_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define BIT(n) (1U << (n))

/* Picoseconds since the process started. */
typedef int64_t Time;
#define NS ((Time)1000)
#define US (1000 * NS)
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define NEVER INT64_MAX

/* The host's time. */
Time clock_now(void);

/* Makes the calling thread the only one whose sleeps move the virtual clock. */
void clock_adopt_thread(void);

/* Returns false, and early, if a signal came first. */
bool clock_wait_until(Time then);

/* Ends the process over a wrong setting. */
G_NORETURN void settings_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The items of a comma list in the environment. The caller frees them. */
GStrv settings_list(const char *variable);

/* The whole of a file, which is never freed. */
uint8_t *settings_read_file(const char *path, size_t *size);

typedef struct {
    bool no_pcsr, locked, denied, busy, halted, debugger, sleep_reads_ones, record_off;
    bool no_atomic, empty_reads, narsel_once, arm_state, core_off, two_cores, hides_secure;
    bool sleep_hides_bus;
    bool swo, no_trace, no_swo_pin, itm_console;
    bool counters_in_use, counters_full, cache_saturates, app_trace;
    uint32_t stall;                   /* milliseconds */
    uint32_t core_clock, trace_clock; /* Hz, or 0 for the usual */
    uint32_t max_clock;               /* Hz, or 0 for no limit */
    uint32_t other_taps;              /* of other chips on the JTAG chain */
    uint32_t dmi_idle;                /* clocks in Run-Test/Idle that a DMI operation needs */
} Options;

extern Options options;

typedef enum {
    EVENT_WAIT,
    EVENT_FAULT,
    EVENT_PARITY,
    EVENT_RESET,
    EVENT_HALT,
    EVENT_OVERWRITE,
    EVENT_CLEAR,
    EVENT_CLAIM,
    EVENT_POWEROFF,
    EVENT_UNPLUG,
    EVENT_SIGINT,
    EVENT_SIGTERM,
    EVENT_STALL,
    EVENT_KINDS
} Event;

/* Reads SIM_OPTIONS and SIM_EVENTS. */
void settings_load(void);

/* When the next event of this kind is due, or NEVER. */
Time event_due(Event kind);

/* Logs that event, and moves on to the one after it. */
void event_take(Event kind);

void log_open(void);
void log_line(Time at, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Has log_close() say so if `*value` then differs from what it is now. `core` may be -1. */
void log_watch(int core, const char *name, const uint32_t *value);

/* Sets a watched value in a way that is not the debugger's doing, and so counts as found. */
void log_set_found(uint32_t *value, uint32_t found);

void log_close(Time at);

static inline uint32_t load_word(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* `mask` if `condition` holds, for putting status registers together. */
static inline uint32_t flag(bool condition, uint32_t mask)
{
    return condition ? mask : 0;
}

#endif
