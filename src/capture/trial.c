#include "capture/trial.h"

#include "capture/agent.h"
#include "util/error.h"

#define PC_SECONDS 0.1
#define SECONDS_TO_TELL 2.5 /* of its counters */
/* Even a paused agent restates itself every second. */
enum { AGENT_US = 3 * G_USEC_PER_SEC, READ_TIMEOUT_MS = 50, ENOUGH_SAMPLES = 20 };

typedef struct {
    EventSink sink;
    Trial *trial;
    gboolean has_begun;
    CpuFamily cpu;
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
        self->cpu = event->method.cpu;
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

typedef gboolean HasHeardEnough(const AgentCapture *capture, const Trial *trial);

/* Fails if it has heard neither enough nor an agent at all. */
static gboolean listen_until(HasHeardEnough *has_enough, gint64 microseconds, const AgentTrial *how,
                             AgentCapture *capture, const Counter *counter, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    gint64 deadline = g_get_monotonic_time() + microseconds;
    for (LinkStatus status = LINK_OPEN; status != LINK_ENDED &&
                                        !has_enough(capture, counter->trial) &&
                                        g_get_monotonic_time() < deadline;) {
        if (how->should_stop())
            return fail(error, "stopped before the agent answered.");
        status = how->link->read(how->link, bytes, READ_TIMEOUT_MS, error);
        if (status == LINK_FAILED ||
            !agent_capture_feed(capture, bytes, status == LINK_ENDED, error))
            return FALSE;
    }
    return counter->has_begun || has_enough(capture, counter->trial) ||
           agent_capture_explain_silence(capture, how->source, error);
}

static gboolean has_enough_samples(const AgentCapture *capture, const Trial *trial)
{
    (void)capture;
    return trial->samples >= ENOUGH_SAMPLES;
}

gboolean trial_of_agent(const AgentTrial *how, Trial *trial, GError **error)
{
    Counter counter = counter_new(trial);
    AgentCapture *capture =
        agent_capture_new(&(AgentRequest){how->images}, how->link, &counter.sink);
    gboolean works = listen_until(has_enough_samples, AGENT_US, how, capture, &counter, error);
    agent_capture_free(capture);
    return works &&
           (trial->samples || fail(error, "the agent is there, but it takes no samples.\nCheck "
                                          "that the firmware calls mcuperf_start()."));
}

static gboolean has_had_time_to_tell(const AgentCapture *capture, const Trial *trial)
{
    (void)trial;
    return agent_capture_inventory(capture) || agent_capture_seconds(capture) >= SECONDS_TO_TELL;
}

gboolean trial_of_counters(const AgentTrial *how, double patience, Inventory *inventory,
                           GError **error)
{
    g_auto(Trial) trial = {0};
    Counter counter = counter_new(&trial);
    AgentCapture *capture =
        agent_capture_new(&(AgentRequest){how->images}, how->link, &counter.sink);
    gboolean works = listen_until(has_had_time_to_tell, (gint64)(patience * G_USEC_PER_SEC), how,
                                  capture, &counter, error);
    const Inventory *told = agent_capture_inventory(capture);
    *inventory = told ? *told : (Inventory){counter.cpu};
    agent_capture_free(capture);
    return works;
}
