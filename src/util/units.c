#include "util/units.h"

#include <math.h>

#include "util/error.h"

typedef struct {
    const char *name;
    double factor;
} Unit;

static gboolean parse_quantity(const char *text, const Unit *units, double *value)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    char *unit = NULL;
    double number = g_ascii_strtod(copy, &unit);
    if (unit == copy || !isfinite(number) || number < 0)
        return FALSE;
    for (g_strchug(unit); units->name; units++) {
        if (g_ascii_strcasecmp(unit, units->name) == 0) {
            /* Dividing by 1000 is exact where multiplying by 0.001 is not. */
            *value = units->factor < 1 ? number / round(1 / units->factor) : number * units->factor;
            return TRUE;
        }
    }
    return FALSE;
}

gboolean parse_seconds(const char *flag, const char *text, double *seconds, GError **error)
{
    static const Unit units[] = {{"", 1},  {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},
                                 {"s", 1}, {"m", 60},    {"min", 60},  {"h", 3600},  {NULL, 0}};
    return parse_quantity(text, units, seconds) ||
           fail_usage(error, "%s: '%s' is not a time.\nWrite it like 500ms, 10s or 2min.", flag,
                      text);
}

gboolean parse_rate(const char *flag, const char *text, guint32 most, guint32 *rate, GError **error)
{
    static const Unit units[] = {{"", 1},    {"Hz", 1},    {"k", 1e3}, {"kHz", 1e3},
                                 {"M", 1e6}, {"MHz", 1e6}, {NULL, 0}};
    double value = 0;
    if (!parse_quantity(text, units, &value) || value < 1 || value > most ||
        fabs(value - round(value)) > 1e-6)
        return fail_usage(error,
                          "%s: '%s' is not a whole number from 1 to %u.\n"
                          "Write it like 9600, 115200 or 2k.",
                          flag, text, most);
    *rate = (guint32)round(value);
    return TRUE;
}

gboolean parse_size(const char *flag, const char *text, guint32 most, guint32 *bytes,
                    GError **error)
{
    static const Unit units[] = {{"", 1},      {"B", 1},      {"K", 1024},
                                 {"KB", 1024}, {"KiB", 1024}, {NULL, 0}};
    double value = 0;
    if (!parse_quantity(text, units, &value) || value < 1 || value > most || value != round(value))
        return fail_usage(error,
                          "%s: '%s' is not a size from 1 to %u bytes.\nWrite it like 512 or 2K.",
                          flag, text, most);
    *bytes = (guint32)value;
    return TRUE;
}

char *format_hz(guint32 hz)
{
    return hz >= 1000000 ? g_strdup_printf("%.9gMHz", hz / 1e6)
                         : g_strdup_printf("%.9gkHz", hz / 1e3);
}
