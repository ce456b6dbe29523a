/* What the methods that read a target through a debug port share: the checks before they start,
 * their clock, and getting over faults and resets. */
#pragma once

#include "capture/counter_request.h"
#include "capture/tasks.h"
#include "target/target.h"

enum { TICKS_A_MICROSECOND = 1000, TICKS_A_SECOND = 1000000000, ALL_CORES = -1 };

typedef struct {
    Images *images;
    gboolean force; /* go on although the images are not the firmware */
    gboolean halts, tasks, stacks, resume;
    gint core;       /* or ALL_CORES */
    guint32 rate_hz; /* for each core; 0 for the method's own */
    guint32 stack_bytes;
    CounterRequest counters;
    double duration; /* seconds; INFINITY to go on until stopped */
    gboolean (*should_stop)(void);
} LiveRequest;

/* Both methods yield notices, then the clock and the method, and then all else. */
gboolean pc_capture_run(Target *target, const LiveRequest *request, EventSink *sink,
                        GError **error);
gboolean halt_capture_run(Target *target, const LiveRequest *request, EventSink *sink,
                          GError **error);

/* Whether the second could sample this core. It touches nothing. */
gboolean halt_check(const Core *core, gboolean stacks, GError **error);

/* The rest is for the methods themselves. */

typedef struct Poller Poller;

typedef struct {
    Target *target;
    const LiveRequest *request;
    EventSink *sink;
    GPtrArray *cores; /* those that are sampled */
    Tasks *tasks;     /* NULL unless they were asked for */
    Poller *poller;   /* NULL unless counters were, and until the start */
    GRand *random;
    gboolean is_verified;
    gint64 start_us; /* time 0, by the monotonic clock */
    guint faults;
    guint resets; /* grows whenever a core tells of one */
    guint64 last_reset;

    /* Private. */
    CostEvent cost;
    gboolean takes_samples;
    gint64 armed_us; /* when the cores last were */
} Live;

void live_clear(Live *live);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Live, live_clear)

/* Whether a core can be sampled. If not, the error says why. */
typedef gboolean (*CoreCheck)(Live *live, Core *core, GError **error);

/* Chooses and arms the cores, and checks that they run the images. Of all cores, one that fails
 * `check` is left out with a notice, as long as another is left. It is NULL if no
 * samples will be taken. */
gboolean live_open(Live *live, Target *target, const LiveRequest *request, EventSink *sink,
                   CoreCheck check, GError **error);

/* Only the check of the images, and that the first core runs. It needs the first three members. */
gboolean live_check_firmware(Live *live, GError **error);

/* Fails, and says why, unless counters can be read without halting. */
gboolean live_check_counting(const Target *target, GError **error);

/* Starts any counters, and the clock. Without cores, `method` names the CPU itself. */
gboolean live_start(Live *live, MethodEvent method, GError **error);

/* Yields the last reading and costs, and a notice of any faults. */
gboolean live_finish(Live *live, guint64 time, GError **error);

gboolean live_notice(const Live *live, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean live_emit(const Live *live, const Event *event, GError **error);

guint64 live_time_of(const Live *live, gint64 monotonic_us);
guint64 live_now(const Live *live);
gboolean live_is_over(const Live *live, guint64 time);

/* Adds to the costs up to `time`, and yields them now and then. */
gboolean live_account(Live *live, guint64 time, guint64 halted, guint64 unseen, GError **error);

/* Arms the cores again, after a fault or a reset. Fails if the chip stays away. */
gboolean live_recover(Live *live, GError **error);

/* The same, because of `batch`, unless that was under way when it was last done. */
gboolean live_recover_from(Live *live, const Batch *batch, gboolean told_of_reset, GError **error);

/* Each core of a chip tells of the same reset, which is yielded once. */
gboolean live_note_reset(Live *live, guint64 time, GError **error);

/* Whether there has been one since the start. */
gboolean live_was_reset(const Live *live);

/* Reads the counters, if that is due. */
gboolean live_tend_counters(Live *live, GError **error);

/* Does that meanwhile. Ends early, with FALSE in `goes_on`, once the recording is over. */
gboolean live_sleep_until(Live *live, guint64 time, gboolean *goes_on, GError **error);

/* One moment at random in each period, for the methods that take a sample at a time. */
typedef struct {
    guint64 period, next_period;
} Pace;

/* Sleeps until the next. Periods that have gone by are yielded as lost. Gives FALSE in `goes_on`
 * once the recording is over. */
gboolean live_await(Live *live, Pace *pace, gboolean *goes_on, GError **error);
