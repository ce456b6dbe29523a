#include "capture/swo.h"

#include <math.h>
#include <string.h>

#include "capture/poller.h"
#include "capture/swo_decoder.h"
#include "capture/swo_setup.h"
#include "util/error.h"
#include "util/text.h"

enum { READ_TIMEOUT_MS = 10, LOOK_TICKS = TICKS_A_SECOND / 20, PATIENCE_SECONDS = 3 };
#define LEAST_YIELD 0.9

typedef struct {
    EventSink gate;      /* keeps back what would open a recording, until there is a sample */
    EventSink collector; /* takes the decoder's events */
    EventSink *sink;
    Event clock, method;
    GArray *early; /* Events: the counters, and losses among the first samples */
    gboolean is_open;

    Live live;
    Wraps wraps;
    guint64 overruns;
    SwoReceiver *receiver;
    SwoDecoder *decoder;
    GArray *samples; /* Events that wait for their times */
    guint64 time;    /* of the last sample */
    guint64 counted; /* samples, and those lost */

    /* With a target. */
    TraceUnit unit;
    double rate_hz;
    gboolean was_reset, is_halted, said_undone;
} Listener;

#define LISTENER_OF(sink, member)                                                                  \
    ((Listener *)(void *)((char *)(sink)-G_STRUCT_OFFSET(Listener, member)))

static gboolean pass_gate(EventSink *gate, const Event *event, GError **error)
{
    Listener *self = LISTENER_OF(gate, gate);
    EventSink *sink = self->sink;
    if (event->type == EVENT_CLOCK || event->type == EVENT_METHOD) {
        *(event->type == EVENT_CLOCK ? &self->clock : &self->method) = *event;
        return TRUE;
    }
    if (event->type == EVENT_SAMPLE && !self->is_open) {
        self->is_open = TRUE;
        if (!sink->take(sink, &self->clock, error) || !sink->take(sink, &self->method, error))
            return FALSE;
        for (guint i = 0; i < self->early->len; i++)
            if (!sink->take(sink, &g_array_index(self->early, Event, i), error))
                return FALSE;
    }
    if (!self->is_open &&
        (event->type == EVENT_COUNTER || (event->type == EVENT_LOSS && self->samples->len)))
        g_array_append_val(self->early, *event);
    gboolean passes = self->is_open || event->type == EVENT_NOTICE || event->type == EVENT_TEXT;
    return !passes || sink->take(sink, event, error);
}

/* Times are the host's, since stamps would take over a third of the line. */
static gboolean collect(EventSink *collector, const Event *event, GError **error)
{
    Listener *self = LISTENER_OF(collector, collector);
    Event timed = *event;
    if (event->type == EVENT_SAMPLE) {
        g_array_append_val(self->samples, timed);
        return TRUE;
    }
    if (event->type == EVENT_LOSS) {
        timed.loss.time = self->time;
        self->counted += event->loss.weight;
    } else if (event->type == EVENT_TEXT) {
        timed.text.time = self->time;
    }
    return live_emit(&self->live, &timed, error);
}

/* Spreads the samples in hand over the time since the last, or over as long as they took. */
static gboolean place_samples(Listener *self, GError **error)
{
    guint64 now = live_now(&self->live);
    guint count = self->samples->len;
    if (!count)
        return TRUE;
    guint64 spacing = (now - self->time) / count;
    if (self->rate_hz > 0)
        spacing = MIN(spacing, (guint64)(2 * TICKS_A_SECOND / self->rate_hz));
    self->time = now - spacing * count;
    for (guint i = 0; i < count; i++) {
        Event *event = &g_array_index(self->samples, Event, i);
        event->sample.time = self->time += spacing;
        event->sample.how.timing = TIME_INTERPOLATED;
        event->sample.how.core = self->unit.core ? self->unit.core->number : 0;
        if (!live_emit(&self->live, event, error))
            return FALSE;
    }
    self->counted += count;
    g_array_set_size(self->samples, 0);
    return live_account(&self->live, now, 0, 0, error);
}

static gboolean flush(Listener *self, GError **error)
{
    return swo_decoder_flush(self->decoder, error) && place_samples(self, error);
}

static double samples_due(const Listener *self)
{
    return self->rate_hz * (double)live_now(&self->live) / TICKS_A_SECOND;
}

static gboolean note_overrun(Listener *self, GError **error)
{
    if (!flush(self, error))
        return FALSE;
    self->overruns++;
    double missing = samples_due(self) - (double)self->counted;
    Event loss = {EVENT_LOSS, .loss = {0, LOST_ON_LINK, (guint64)MAX(missing, 1)}};
    return collect(&self->collector, &loss, error);
}

static guint timeout_ms(const Listener *self)
{
    guint64 now = live_now(&self->live);
    guint64 due = self->live.poller && self->is_open ? poller_due(self->live.poller) : G_MAXUINT64;
    return (guint)MIN((MAX(due, now) - now) / (TICKS_A_SECOND / 1000), READ_TIMEOUT_MS);
}

static gboolean receive(Listener *self, GByteArray *bytes, GError **error)
{
    gboolean has_overrun = FALSE;
    g_byte_array_set_size(bytes, 0);
    if (!self->receiver->read(self->receiver, bytes, timeout_ms(self), &has_overrun, error))
        return FALSE;
    if (has_overrun)
        return note_overrun(self, error);
    return swo_decoder_feed(self->decoder, bytes->data, bytes->len, error) &&
           place_samples(self, error);
}

/* Firmware that has restarted may have started the cycle counter too, and would hang without it. */
static gboolean note_reset(Listener *self, GError **error)
{
    gboolean is_first = !self->was_reset;
    self->was_reset = TRUE;
    trace_unit_keep_counting(&self->unit);
    return !is_first || live_notice(&self->live, error,
                                    "the cycle counter will be left running, since the firmware "
                                    "may have started it again after the reset.");
}

static gboolean set_up_again(Listener *self, gboolean was_undone, GError **error)
{
    Live *live = &self->live;
    if (!flush(self, error) || !live_recover(live, error) || !trace_unit_start(&self->unit, error))
        return FALSE;
    if (live_was_reset(live))
        return note_reset(self, error);
    if (!was_undone || self->said_undone)
        return TRUE;
    self->said_undone = TRUE;
    trace_unit_keep_counting(&self->unit);
    return live_notice(live, error,
                       "the firmware has changed the trace unit's settings. They are set again "
                       "whenever it does, and the cycle counter will be left running.");
}

static gboolean look_at_core(Listener *self, GError **error)
{
    Live *live = &self->live;
    CoreStatus status = {0};
    gboolean is_started = FALSE;
    g_autoptr(GError) cause = NULL;
    if (!core_read_status(self->unit.core, &status, &cause) ||
        !trace_unit_is_started(&self->unit, &is_started, &cause)) {
        live->faults++;
        return live->target->port->is_broken ? fail(error, "%s", cause->message)
                                             : set_up_again(self, FALSE, error);
    }
    gboolean has_halted = status.is_halted && !self->is_halted;
    self->is_halted = status.is_halted;
    if ((has_halted && !live_notice(live, error, "the core has halted, and sends no samples.")) ||
        (status.was_reset && !live_note_reset(live, live_now(live), error)))
        return FALSE;
    return (is_started && !status.was_reset && !status.is_disarmed) ||
           set_up_again(self, TRUE, error);
}

/* Whether to go on. Firmware that sets the chip up itself may do so at any time. What a slow line
 * has brought may need a flush to show that it is sound. */
static gboolean has_reason(Listener *self, guint64 now, GError **error)
{
    return self->is_open || !self->unit.core || now < (guint64)PATIENCE_SECONDS * TICKS_A_SECOND ||
           (flush(self, error) && self->is_open);
}

static gboolean tend_counters(Listener *self, GError **error)
{
    const SwoTotals *totals = swo_decoder_totals(self->decoder);
    memcpy(self->wraps.counts, totals->wraps, sizeof self->wraps.counts);
    self->wraps.losses = totals->overflows + totals->undecoded_bytes +
                         self->receiver->garbled_bytes + self->overruns;
    return live_tend_counters(&self->live, error);
}

static gboolean listen_to_pin(Listener *self, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GError) cause = NULL;
    guint64 looked_at = 0;
    for (guint64 now = 0; !cause && !self->receiver->has_ended && !live_is_over(&self->live, now) &&
                          has_reason(self, now, &cause);
         now = live_now(&self->live)) {
        if (receive(self, bytes, &cause) && self->unit.core && now - looked_at >= LOOK_TICKS) {
            looked_at = now;
            look_at_core(self, &cause);
        }
        if (!cause && self->is_open)
            tend_counters(self, &cause);
    }
    if (cause)
        (void)fail(error, "%s", cause->message);
    return flush(self, cause ? NULL : error) && !cause;
}

static gboolean conclude(Listener *self, GError **error)
{
    swo_decoder_count_garbled(self->decoder, self->receiver->garbled_bytes);
    if (!swo_decoder_totals(self->decoder)->bytes)
        return fail(error,
                    "no samples: nothing came from the SWO pin.\nCheck its wire, and that the "
                    "firmware %s, as DBGMCU_CR.TRACE_IOEN does on an STM32.",
                    self->unit.core
                        ? "gives the pin and a clock to the trace unit"
                        : "sets up the DWT, the ITM and the TPIU, and gives them the pin");
    const char *advice =
        self->unit.core ? "The trace clock may not be what was taken: a core that sleeps seems "
                          "slower, and some chips have a clock apart. Give it with --trace-clock."
                        : "Give the firmware's rate: its trace clock divided by TPIU_ACPR + 1.";
    double due = samples_due(self);
    return swo_decoder_conclude(self->decoder, "the SWO pin", advice, error) &&
           ((double)self->counted >= due * LEAST_YIELD ||
            live_notice(
                &self->live, error,
                "only %.0f%% of the samples that were due are accounted for. None are sent "
                "while the core's clock is stopped, as in deep sleep, and fewer if it is slower "
                "than --trace-clock. If neither is the cause, the receiver drops bytes: lower -F.",
                100 * (double)self->counted / due));
}

static gboolean run(Listener *self, gboolean knows_contexts, GError **error)
{
    MethodEvent method = {method_name(METHOD_SWO), CPU_CORTEX_M, (guint32)lround(self->rate_hz),
                          .lacks_contexts = !knows_contexts};
    if (!live_start(&self->live, method, error))
        return FALSE;
    gboolean listened = listen_to_pin(self, error);
    return live_finish(&self->live, self->time, listened ? error : NULL) && listened &&
           conclude(self, error);
}

static gboolean check_kind(const Target *target, GError **error)
{
    for (guint i = 0; i < target->cores->len; i++)
        if (g_array_index(target->cores, Core, i).kind->may_have_swo)
            return TRUE;
    return fail(error, "%s has no SWO, which is for Cortex-M.\nUse --method pc.",
                target_name(target));
}

static gboolean check_core(Live *live, Core *core, GError **error)
{
    if (live && live->cores->len)
        return fail(error, "the SWO pin carries one core, and core %u is not the first.",
                    core->number);
    if (!core->kind->may_have_swo)
        return fail(error,
                    "core %u has no SWO, which is for Cortex-M.\nChoose another with --core.",
                    core->number);
    return trace_unit_find(&(TraceUnit){0}, core, error);
}

static gboolean check_receiver(const Target *target, SwoReceiver *receiver, GError **error)
{
    if (!receiver)
        return fail(error,
                    "mcuperf cannot take SWO through %s.\nWire the SWO pin to a UART adapter, and "
                    "add " USE_A_UART ".",
                    target->through);
    return !receiver->check || receiver->check(receiver, error);
}

gboolean swo_check(Target *target, gboolean has_uart, GError **error)
{
    if (!check_kind(target, error) || !target_check_live(target, error))
        return FALSE;
    g_autoptr(GError) reason = NULL;
    for (guint i = 0; i < target->cores->len; i++) {
        Core *core = &g_array_index(target->cores, Core, i);
        GError **first = reason ? NULL : &reason;
        if (core->kind->may_have_swo && core->kind->arm(core, first) &&
            check_core(NULL, core, first))
            return has_uart || check_receiver(target, target->swo, error);
    }
    g_propagate_error(error, g_steal_pointer(&reason));
    return FALSE;
}

static gboolean run_on_target(Listener *self, Target *target, const LiveRequest *request,
                              SwoRequest swo, GError **error)
{
    LiveRequest plain = *request; /* the trace has interrupts, and nothing of a kernel's tasks */
    plain.tasks = FALSE;
    swo.receiver = self->receiver = swo.receiver ? swo.receiver : target->swo;
    if (!check_kind(target, error) ||
        !live_open(&self->live, target, &plain, &self->gate, check_core, error) ||
        !check_receiver(target, swo.receiver, error) ||
        !trace_unit_find(&self->unit, self->live.cores->pdata[0], error))
        return FALSE;
    self->unit.traces_exceptions = request->tasks;
    self->unit.core->wraps = &self->wraps;
    gboolean done =
        (!request->tasks ||
         live_notice(&self->live, error, "SWO names interrupts, but not a kernel's tasks.")) &&
        swo_set_up(&self->live, &self->unit, &swo, &self->rate_hz, error) &&
        run(self, request->tasks, error);
    self->unit.core->wraps = NULL;
    if (swo.receiver->stop)
        swo.receiver->stop(swo.receiver);
    return done;
}

gboolean swo_capture_run(Target *target, const LiveRequest *request, const SwoRequest *swo,
                         EventSink *sink, GError **error)
{
    if (!target && request->counters.names)
        return fail_usage(error, "-e: counters have to be set up, and a byte stream cannot do "
                                 "that.\nName the probe with --from, and the UART with --swo.");
    Listener self = {{pass_gate}, {collect}, sink, .receiver = swo->receiver};
    self.live = (Live){.request = request, .sink = &self.gate};
    self.decoder = swo_decoder_new(request->images, &self.collector);
    self.samples = g_array_new(FALSE, FALSE, sizeof(Event));
    self.early = g_array_new(FALSE, FALSE, sizeof(Event));
    gboolean done =
        target ? run_on_target(&self, target, request, *swo, error) : run(&self, TRUE, error);
    g_array_unref(self.samples);
    g_array_unref(self.early);
    swo_decoder_free(self.decoder);
    live_clear(&self.live);
    return done;
}
