#include "capture/swo_setup.h"

#include <math.h>

#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

enum { USUAL_BAUD = 2000000, DIVIDERS_TRIED = 16, BITS_A_BYTE = 10 };
enum { SAMPLE_BYTES = 5, STAMP_BYTES = 3 };
#define FRAME_OVERHEAD (16.0 / 14)
#define BAUD_TOLERANCE 0.03
#define CLOCK_TOLERANCE 0.05
/* Of the line. Exceptions and the firmware's text need the rest. */
#define USUAL_LOAD 0.5
#define MOST_LOAD 0.9
/* Between two neighbouring rates, and so the most by which the nearest can be off. */
#define RATE_TOLERANCE 1.5

typedef struct {
    const Live *live;
    TraceUnit *unit;
    const SwoRequest *swo;
    guint32 core_hz, trace_hz, baud;
} Setup;

/* A core that sleeps seems slower than it is, so it only counts against a given clock if faster. */
static gboolean find_clocks(Setup *self, GError **error)
{
    guint32 measured = 0;
    guint32 given = self->swo->trace_hz;
    if (!trace_unit_measure(self->unit, &measured, error))
        return FALSE;
    self->trace_hz = given ? given : measured;
    self->core_hz = measured > given * (1 + CLOCK_TOLERANCE) ? measured : given;
    return self->trace_hz ||
           fail(error, "the core's cycle counter stands still, so its clock cannot be measured.\n"
                       "It may be asleep. Give the clock with --trace-clock.");
}

static guint32 divider_for(const Setup *self, guint32 baud)
{
    return (guint32)CLAMP(round((double)self->trace_hz / baud), 1, LARGEST_DIVIDER);
}

static gboolean is_near(double one, double other)
{
    return fabs(one / other - 1) <= BAUD_TOLERANCE;
}

/* Both ends divide clocks of their own. A rate that the user chose is never changed. */
static gboolean agree_on_baud(Setup *self, GError **error)
{
    SwoReceiver *receiver = self->swo->receiver;
    guint32 chosen = receiver->fixed_baud ? receiver->fixed_baud : self->swo->baud;
    guint32 first = chosen ? divider_for(self, chosen) : (self->trace_hz - 1) / USUAL_BAUD + 1;
    for (guint32 divider = first; divider < first + (chosen ? 1 : DIVIDERS_TRIED); divider++) {
        self->baud = chosen ? chosen : MAX(self->trace_hz / divider, 1);
        if (!receiver->start(receiver, self->trace_hz, &self->baud, error))
            return FALSE;
        self->unit->divider = divider_for(self, self->baud);
        if (is_near((double)self->trace_hz / self->unit->divider, self->baud) &&
            (!chosen || is_near(self->baud, chosen)))
            return TRUE;
    }
    g_autofree char *clock = format_hz(self->trace_hz);
    return fail(error,
                "the chip would send at %s baud, and the receiver listen at %s.\nChoose a rate "
                "that the receiver has and that divides the trace clock, %s.",
                grouped(self->trace_hz / first).text, grouped(self->baud).text, clock);
}

static double bytes_a_sample(const TraceUnit *unit)
{
    return (SAMPLE_BYTES + (unit->has_stamps ? STAMP_BYTES : 0)) *
           (unit->has_frames ? FRAME_OVERHEAD : 1);
}

static guint64 rate_at(const Setup *self, guint32 period)
{
    return (self->core_hz + period / 2) / period;
}

/* Gives 0 if even the longest period is too short. */
static guint32 shortest_period(const Setup *self, double load)
{
    double bytes = (double)self->baud / BITS_A_BYTE;
    const SwoReceiver *receiver = self->swo->receiver;
    if (receiver->capacity && (load <= USUAL_LOAD || !receiver->may_do_more))
        bytes = MIN(bytes, receiver->capacity);
    double cycles = self->core_hz * bytes_a_sample(self->unit) / (bytes * load);
    return trace_period_after((guint32)MIN(ceil(cycles) - 1, LONGEST_PERIOD_CYCLES));
}

static guint32 nearest_period(const Setup *self, guint32 rate_hz)
{
    guint32 best = LONGEST_PERIOD_CYCLES;
    for (guint32 period = trace_period_after(0); period; period = trace_period_after(period))
        if (fabs((double)self->core_hz / period - rate_hz) <
            fabs((double)self->core_hz / best - rate_hz))
            best = period;
    return best;
}

static gboolean choose_period(Setup *self, GError **error)
{
    guint32 wanted = self->live->request->rate_hz;
    guint32 shortest = shortest_period(self, MOST_LOAD);
    guint64 slowest = rate_at(self, LONGEST_PERIOD_CYCLES);
    if (!shortest) {
        double bytes = (double)slowest * bytes_a_sample(self->unit) / MOST_LOAD;
        return fail(error,
                    "this core sends at least %s samples a second, which is too much for this "
                    "receiver at %s baud.\nUse one that keeps up with %s baud, or --method pc.",
                    grouped(slowest).text, grouped(self->baud).text,
                    grouped((guint64)ceil(bytes * BITS_A_BYTE)).text);
    }
    guint32 usual = shortest_period(self, USUAL_LOAD);
    guint32 period = wanted ? nearest_period(self, wanted) : usual ? usual : LONGEST_PERIOD_CYCLES;
    self->unit->period = period;
    double ratio = (double)rate_at(self, period) / MAX(wanted, 1);
    return !wanted ||
           (period >= shortest && ratio <= RATE_TOLERANCE && ratio * RATE_TOLERANCE >= 1) ||
           fail(error,
                "-F %u: at %s baud, this core and this receiver give %s to %s samples a second.\n"
                "Choose a rate between those, or leave -F out.",
                wanted, grouped(self->baud).text, grouped(slowest).text,
                grouped(rate_at(self, shortest)).text);
}

static gboolean announce(const Setup *self, GError **error)
{
    g_autofree char *clock = format_hz(self->trace_hz);
    guint32 period = self->unit->period;
    return live_notice(self->live, error,
                       "SWO at %s baud, from a trace clock of %s (%s). A sample every %s cycles, "
                       "which is %s a second%s.",
                       grouped(self->baud).text, clock, self->swo->trace_hz ? "given" : "measured",
                       grouped(period).text, grouped(rate_at(self, period)).text,
                       self->live->request->rate_hz ? " and the nearest to -F" : "");
}

gboolean swo_set_up(const Live *live, TraceUnit *unit, const SwoRequest *swo, double *rate_hz,
                    GError **error)
{
    Setup self = {live, unit, swo};
    if (!trace_unit_claim(unit, error) || !find_clocks(&self, error) ||
        !agree_on_baud(&self, error) || !choose_period(&self, error))
        return FALSE;
    *rate_hz = (double)self.core_hz / unit->period;
    return announce(&self, error) && trace_unit_start(unit, error);
}
