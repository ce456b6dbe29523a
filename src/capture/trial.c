#include "capture/trial.h"

#include "capture/agent.h"
#include "util/error.h"

#define PC_SECONDS 0.1
/* Even a paused agent restates itself every second. */
enum { AGENT_US = 3 * G_USEC_PER_SEC, READ_TIMEOUT_MS = 50, ENOUGH_SAMPLES = 20 };

typedef struct {
    EventSink sink;
    Trial *trial;
    gboolean has_begun;
} Counter;

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    Counter *self = (Counter *)sink;
    Trial *trial = self->trial;
    (void)error;
    if (event->type == EVENT_NOTICE) {
        g_ptr_array_add(trial->notices, g_strdup(event->notice));
    } else if (event->type == EVENT_METHOD) {
        self->has_begun = TRUE;
        trial->per_second = event->method.rate_hz;
        trial->is_unverified = event->method.is_unverified;
    } else if (event->type == EVENT_SAMPLE) {
        trial->samples++;
        trial->with_stacks += event->sample.evidence ? 1 : 0;
    }
    return TRUE;
}

static Counter counter_new(Trial *trial)
{
    *trial = (Trial){.notices = g_ptr_array_new_with_free_func(g_free)};
    return (Counter){{take}, trial};
}

void trial_clear(Trial *self)
{
    g_clear_pointer(&self->notices, g_ptr_array_unref);
}

gboolean trial_of_firmware(Target *target, Images *images, Trial *trial, GError **error)
{
    Counter counter = counter_new(trial);
    g_auto(Live) live = {target, &(LiveRequest){images}, &counter.sink};
    gboolean worked = live_check_firmware(&live, error);
    trial->is_unverified = !live.is_verified;
    return worked;
}

gboolean trial_of_pc(Target *target, gboolean (*should_stop)(void), Trial *trial, GError **error)
{
    Counter counter = counter_new(trial);
    g_autoptr(Images) none = images_new();
    images_finish(none, NULL);
    LiveRequest request = {none, .core = ALL_CORES, .duration = PC_SECONDS,
                           .should_stop = should_stop};
    gboolean worked = pc_capture_run(target, &request, &counter.sink, error);
    trial->per_second = (double)trial->samples / PC_SECONDS;
    return worked;
}

gboolean trial_of_agent(Link *link, const char *source, const Images *images,
                        gboolean (*should_stop)(void), Trial *trial, GError **error)
{
    Counter counter = counter_new(trial);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    AgentCapture *capture = agent_capture_new(&(AgentRequest){images}, link, &counter.sink);
    gint64 deadline = g_get_monotonic_time() + AGENT_US;
    LinkStatus status = LINK_OPEN;
    gboolean works = TRUE;
    while (works && status != LINK_ENDED && trial->samples < ENOUGH_SAMPLES && !should_stop() &&
           g_get_monotonic_time() < deadline) {
        status = link->read(link, bytes, READ_TIMEOUT_MS, error);
        works = status != LINK_FAILED &&
                agent_capture_feed(capture, bytes, status == LINK_ENDED, error);
    }
    if (works && !counter.has_begun)
        works = agent_capture_explain_silence(capture, source, error);
    agent_capture_free(capture);
    return works &&
           (trial->samples || fail(error, "the agent is there, but it takes no samples.\nCheck "
                                          "that the firmware calls mcuperf_start()."));
}
