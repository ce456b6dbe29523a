/* Reads the settings that are not about one part only. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim.h"

enum { EXIT_BAD_SETTING = 98 };

Options options = {.dmi_idle = 1, .stall = 5000};

static const char *const event_names[EVENT_KINDS] = {
    "wait",  "fault",    "parity", "reset",  "halt",    "overwrite", "clear",
    "claim", "poweroff", "unplug", "sigint", "sigterm", "stall"};
static GArray *event_times[EVENT_KINDS]; /* each in rising order, or NULL */

void settings_fail(const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    char *text = g_strdup_vprintf(format, rest);
    va_end(rest);
    (void)fprintf(stderr, "probe_sim: %s\n", text);
    _exit(EXIT_BAD_SETTING);
}

GStrv settings_list(const char *variable)
{
    const char *text = getenv(variable);
    return g_strsplit(text ? text : "", ",", -1);
}

uint8_t *settings_read_file(const char *path, size_t *size)
{
    char *bytes = NULL;
    GError *error = NULL;
    if (!g_file_get_contents(path, &bytes, size, &error))
        settings_fail("%s", error->message);
    return (uint8_t *)bytes;
}

static bool parse_number_option(const char *item, const char *prefix, uint32_t *value)
{
    guint64 number = 0;
    if (!g_str_has_prefix(item, prefix) ||
        !g_ascii_string_to_unsigned(item + strlen(prefix), 10, 0, UINT32_MAX, &number, NULL))
        return false;
    *value = (uint32_t)number;
    return true;
}

static void parse_option(const char *item)
{
    static const struct {
        const char *name;
        bool *value;
    } switches[] = {
        {"sleep-hides-bus", &options.sleep_hides_bus},
        {"no-pcsr", &options.no_pcsr},
        {"locked", &options.locked},
        {"denied", &options.denied},
        {"busy", &options.busy},
        {"halted", &options.halted},
        {"debugger", &options.debugger},
        {"sleep-reads-ones", &options.sleep_reads_ones},
        {"hides-secure", &options.hides_secure},
        {"record-off", &options.record_off},
        {"no-atomic", &options.no_atomic},
        {"empty-reads", &options.empty_reads},
        {"narsel-once", &options.narsel_once},
        {"arm-state", &options.arm_state},
        {"core-off", &options.core_off},
        {"swo", &options.swo},
        {"no-trace", &options.no_trace},
        {"no-swo-pin", &options.no_swo_pin},
        {"itm-console", &options.itm_console},
        {"two-cores", &options.two_cores},
        {"counters-in-use", &options.counters_in_use},
        {"counters-full", &options.counters_full},
        {"cache-saturates", &options.cache_saturates},
        {"app-trace", &options.app_trace},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        if (strcmp(item, switches[i].name) == 0) {
            *switches[i].value = true;
            return;
        }
    }
    if (!parse_number_option(item, "max-clock=", &options.max_clock) &&
        !parse_number_option(item, "core-clock=", &options.core_clock) &&
        !parse_number_option(item, "trace-clock=", &options.trace_clock) &&
        !parse_number_option(item, "stall=", &options.stall) &&
        !parse_number_option(item, "other-taps=", &options.other_taps) &&
        !parse_number_option(item, "dmi-idle=", &options.dmi_idle))
        settings_fail("SIM_OPTIONS: there is no option '%s'", item);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const Time *)a > *(const Time *)b) - (*(const Time *)a < *(const Time *)b);
}

static void parse_event(const char *item)
{
    g_auto(GStrv) parts = g_strsplit(item, "@", 2);
    for (int kind = 0; kind < EVENT_KINDS && g_strv_length(parts) == 2; kind++) {
        char *end = NULL;
        Time at = (Time)(g_ascii_strtod(parts[1], &end) * (double)MS);
        if (strcmp(parts[0], event_names[kind]) != 0 || end == parts[1] || *end)
            continue;
        if (!event_times[kind])
            event_times[kind] = g_array_new(false, false, sizeof(Time));
        g_array_append_val(event_times[kind], at);
        g_array_sort(event_times[kind], compare_times);
        return;
    }
    settings_fail("SIM_EVENTS: '%s' is not KIND@MILLISECONDS", item);
}

void settings_load(void)
{
    g_auto(GStrv) chosen = settings_list("SIM_OPTIONS");
    for (char **item = chosen; *item; item++)
        parse_option(*item);
    g_auto(GStrv) events = settings_list("SIM_EVENTS");
    for (char **item = events; *item; item++)
        parse_event(*item);
}

Time event_due(Event kind)
{
    const GArray *times = event_times[kind];
    return times && times->len ? g_array_index(times, Time, 0) : NEVER;
}

void event_take(Event kind)
{
    log_line(event_due(kind), "event %s", event_names[kind]);
    g_array_remove_index(event_times[kind], 0);
}
