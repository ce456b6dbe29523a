#include "cli/recorder.h"

#include <math.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/signals.h"
#include "cli/status.h"
#include "util/error.h"
#include "util/text.h"

enum { READ_TIMEOUT_MS = 50 };
#define FLUSH_SECONDS 0.5
/* Even a paused agent sends something every second. */
#define QUIET_SECONDS 3.0

typedef struct {
    EventSink sink;
    const RecordPlan *plan;
    Link *link;
    AgentCapture *capture;
    RecordingWriter *writer; /* NULL until the agent has answered */
    StatusLine status;
    Progress progress;
    double clock_hz;
    /* The host's time, in seconds. */
    double began_at, heard_at, flushed_at;
    gboolean said_quiet, said_away;
} Recorder;

static double host_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

#define interject(recorder, ...) (status_line_erase(&(recorder)->status), say(__VA_ARGS__))

static gboolean begin(Recorder *self, GError **error)
{
    const RecordPlan *plan = self->plan;
    self->writer =
        start_recording(plan->output, WRITE_IN_PLACE, plan->request.images, plan->embed, error);
    self->began_at = host_seconds();
    return self->writer != NULL;
}

static void show_text(Recorder *self, const TextEvent *text)
{
    status_line_erase(&self->status);
    g_autofree char *line = text_printable(text->bytes, (gssize)text->length, "\t");
    puts(line);
    (void)fflush(stdout);
}

static void announce(Recorder *self, const MethodEvent *method)
{
    g_autoptr(GError) mismatch = NULL;
    if (!fingerprint_check(&method->code, self->plan->request.images, &mismatch))
        interject(self, "%s\nNames and stacks may be wrong.", mismatch->message);
    if (!self->link->is_saved)
        interject(self, "recording at %s Hz%s.", grouped(method->rate_hz).text,
                  isinf(self->plan->duration) ? "; Ctrl-C stops" : "");
}

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    Recorder *self = (Recorder *)sink;
    /* One read can hold much more than the rest of the time that was asked for. */
    if (self->progress.seconds >= self->plan->duration)
        return TRUE;
    switch (event->type) {
    case EVENT_TEXT:
        show_text(self, &event->text);
        break;
    case EVENT_CLOCK:
        self->clock_hz = (double)event->clock.hz;
        break;
    case EVENT_METHOD:
        announce(self, &event->method);
        break;
    case EVENT_SAMPLE:
        self->progress.seconds = (double)event->sample.time / self->clock_hz;
        self->progress.taken++;
        self->progress.weight += event->sample.how.weight;
        break;
    case EVENT_LOSS:
        self->progress.lost += event->loss.weight;
        break;
    case EVENT_RESET:
        interject(self, "the target has reset; carrying on.");
        break;
    default:
        break;
    }
    if (!self->writer && event->type == EVENT_TEXT)
        return TRUE;
    if (!self->writer && !begin(self, error))
        return FALSE;
    EventSink *file = recording_writer_sink(self->writer);
    return file->take(file, event, error);
}

/* Tells the user, once each time, when the link has gone away or gone quiet. */
static void watch_link(Recorder *self, LinkStatus status, gboolean heard)
{
    double now = host_seconds();
    if ((status == LINK_AWAY) != self->said_away) {
        self->said_away = status == LINK_AWAY;
        interject(self, self->said_away ? "%s has gone; waiting for it to return." : "%s is back.",
                  self->plan->source);
    }
    if (heard || self->said_away) {
        self->heard_at = now;
        self->said_quiet = FALSE;
    } else if (!self->said_quiet && now - self->heard_at > QUIET_SECONDS) {
        self->said_quiet = TRUE;
        interject(self, "nothing has come from %s for %g s; still waiting.", self->plan->source,
                  QUIET_SECONDS);
    }
}

/* An emulator can run faster or slower than real time, so either clock can end a recording. */
static gboolean is_over(const Recorder *self, double started_at)
{
    const RecordPlan *plan = self->plan;
    if (signals_stop_requested() || agent_capture_seconds(self->capture) >= plan->duration)
        return TRUE;
    if (self->link->is_saved)
        return FALSE;
    return self->writer ? host_seconds() - self->began_at >= plan->duration
                        : host_seconds() - started_at >= plan->patience;
}

static gboolean flush_if_due(Recorder *self, GError **error)
{
    if (!self->writer || host_seconds() - self->flushed_at < FLUSH_SECONDS)
        return TRUE;
    self->flushed_at = host_seconds();
    return recording_writer_flush(self->writer, error);
}

static gboolean pump(Recorder *self, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    double started_at = self->heard_at = host_seconds();
    LinkStatus status = LINK_OPEN;
    while (status != LINK_ENDED && status != LINK_FAILED && !is_over(self, started_at)) {
        guint had = bytes->len;
        status = self->link->read(self->link, bytes, READ_TIMEOUT_MS, error);
        self->progress.bytes += bytes->len - had;
        watch_link(self, status, bytes->len > had);
        if (status != LINK_FAILED &&
            (!agent_capture_feed(self->capture, bytes, FALSE, error) || !flush_if_due(self, error)))
            return FALSE;
        if (self->writer)
            status_line_update(&self->status, &self->progress);
    }
    /* When it is we who stop, the frame that was on its way is no damage. */
    if (status != LINK_ENDED && status != LINK_FAILED && self->writer)
        g_byte_array_set_size(bytes, 0);
    return agent_capture_feed(self->capture, bytes, TRUE, status == LINK_FAILED ? NULL : error) &&
           status != LINK_FAILED;
}

static void sum_up(const Recorder *self)
{
    const Progress *progress = &self->progress;
    /* The link's bytes belong to all that was decoded, which can be more than was asked for. */
    Progress whole = *progress;
    double decoded = agent_capture_seconds(self->capture);
    if (decoded > 0)
        whole.bytes = (guint64)((double)progress->bytes * progress->seconds / decoded);
    g_autofree char *figures = progress_describe(&(Progress){0}, &whole, self->link->baud);
    say("wrote %s: %s.", self->plan->output, figures);
    if (progress->taken != progress->weight)
        say("the link could not keep up, so the agent took %s samples and weighted them.",
            grouped(progress->taken).text);
    guint64 noise = agent_capture_noise(self->capture);
    if (noise)
        say("%s byte%s on the link could not be decoded.", grouped(noise).text, plural(noise));
}

static gboolean conclude(Recorder *self, gboolean pumped, GError **error)
{
    status_line_erase(&self->status);
    if (!self->writer)
        return pumped && agent_capture_explain_silence(self->capture, self->plan->source, error);
    if (!recording_writer_finish(self->writer, pumped ? error : NULL))
        return FALSE;
    sum_up(self);
    if (!pumped || self->progress.taken)
        return pumped;
    return fail(
        error,
        "no samples: the agent is there, but it took none.\n"
        "Check that the firmware calls mcuperf_start(), and runs for many sampling periods.");
}

gboolean record(const RecordPlan *plan, GError **error)
{
    g_autoptr(Link) link = link_open(plan->source, &plan->link, error);
    if (!link)
        return FALSE;
    signals_defer_stop();
    Recorder self = {
        .sink = {take}, .plan = plan, .link = link, .status = status_line_new(link->baud)};
    self.capture = agent_capture_new(&plan->request, link, &self.sink);
    gboolean done = conclude(&self, pump(&self, error), error);
    g_clear_pointer(&self.writer, recording_writer_free);
    agent_capture_free(self.capture);
    return done;
}
