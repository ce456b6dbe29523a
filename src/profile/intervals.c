#include "profile/intervals.h"

#include <math.h>

#include "profile/lane.h"
#include "profile/marks.h"
#include "util/error.h"
#include "util/map.h"
#include "util/search.h"
#include "util/text.h"

/* By now an agent has told of any counters, and has sent all that it will of an earlier moment. */
#define LAG_SECONDS 2.5
/* A zone is known only once it ends, so intervals wait this long for one. */
#define ZONE_SECONDS 0.5
enum { FIRST_READINGS = 15, MOST_WAITING_SAMPLES = 1 << 18 };

typedef struct {
    Lane *lane;
    guint64 limit;  /* where its duration is over */
    guint64 latest; /* in any of its streams */

    gboolean has_missed_samples;
    guint64 samples, first_sample, last_sample;

    gboolean sees_zones; /* no mark is missing since `last_mark` */
    guint64 last_mark;
} CoreTime;

struct Intervals {
    MarkListener listener;
    IntervalPlan plan;
    SourceFacts facts;
    Places *places;
    Marks *marks;
    gboolean forgoes_places, has_zones;
    Map counters; /* id -> a guint, its index */
    CoreTime cores[INTERVAL_CORES];
    CoreTime *marking; /* the core whose marks are being followed */
    guint64 longest_zone;
    GArray *first_readings; /* their lengths, in order of size */
};

static guint64 ticks_of(const Intervals *self, double seconds)
{
    return (guint64)MIN(round(seconds * self->facts.clock_hz), (double)G_MAXINT64);
}

static guint64 earlier(guint64 time, guint64 ticks)
{
    return time - MIN(time, ticks);
}

/* Returns NULL if it cannot have intervals. */
static CoreTime *core_at(Intervals *self, guint32 number, guint64 time)
{
    if (number >= INTERVAL_CORES || self->facts.clock_hz <= 0 || time > G_MAXINT64)
        return NULL;
    CoreTime *core = &self->cores[number];
    if (!core->lane)
        core->lane = lane_new(number, self->plan.seconds * self->facts.clock_hz);
    core->latest = MAX(core->latest, time);
    return core;
}

static void name_counter(Intervals *self, const CounterEvent *event)
{
    GPtrArray *names = self->facts.counters;
    g_autofree char *name = text_printable(event->name, -1, "");
    guint index = names->len;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index) && index < MOST_EVENTS)
        g_ptr_array_add(names, g_steal_pointer(&name));
    guint *known = map_get(&self->counters, event->id, 0);
    if (known)
        *known = index;
    else
        map_add(&self->counters, event->id, 0, g_memdup2(&index, sizeof index));
    if (!event->trigger_count && index < MOST_EVENTS)
        self->facts.has_counters = self->facts.is_read[index] = TRUE;
}

static void take_reading(Intervals *self, const ReadingEvent *reading)
{
    CoreTime *core = core_at(self, reading->core, reading->time);
    guint64 from = reading->time - reading->elapsed;
    if (!core || core->lane->is_finished || !reading->elapsed || reading->elapsed > reading->time ||
        from < core->lane->reach)
        return;
    Lane *lane = core->lane;
    if (lane->has_begun && !lane->has_readings) /* it was taken to have no counters */
        return;
    if (!lane->has_begun)
        core->limit = from + ticks_of(self, self->plan.duration);
    guint64 half = reading->elapsed / 2;
    if (lane->has_begun && from + half > core->limit) {
        lane_skip(lane, MIN(from, core->limit));
        lane_finish(lane);
        return;
    }
    self->facts.has_readings = TRUE;
    if (self->first_readings->len < FIRST_READINGS)
        g_array_sort(g_array_append_vals(self->first_readings, &reading->elapsed, 1),
                     compare_by_address);
    Interval *interval = lane_read(lane, from, reading->time);
    for (guint i = 0; i < reading->count; i++) {
        const Count *count = &reading->counts[i];
        const guint *index = map_get(&self->counters, count->counter, 0);
        if (!index || *index >= MOST_EVENTS)
            continue;
        self->facts.has_counters = self->facts.is_read[*index] = TRUE;
        interval_count(interval, *index, (Counted){count->value, reading->elapsed, count->doubts});
    }
    if (reading->time + half > core->limit)
        lane_finish(lane);
}

/* Takes a core without counters as far as its samples have come. */
static void follow_samples(const Intervals *self, CoreTime *core)
{
    Lane *lane = core->lane;
    if (!core->samples || lane->has_readings || lane->is_finished)
        return;
    /* The times of an imported recording can begin anywhere. */
    guint64 origin = core->first_sample < ticks_of(self, 1) ? 0 : core->first_sample;
    core->limit = origin + ticks_of(self, self->plan.duration);
    lane_extend(lane, origin, MIN(core->last_sample, core->limit));
    if (core->last_sample >= core->limit)
        lane_finish(lane);
}

static gboolean awaits_readings(const Intervals *self, const CoreTime *core)
{
    const SourceFacts *facts = &self->facts;
    if (!facts->has_counters && !facts->is_agent)
        return FALSE;
    if ((facts->has_counters && !facts->has_readings) ||
        (self->plan.is_saved && core->samples < MOST_WAITING_SAMPLES))
        return TRUE;
    double patience = LAG_SECONDS + intervals_reading_seconds(self);
    return earlier(core->last_sample, core->first_sample) < ticks_of(self, patience);
}

static void take_sample(Intervals *self, const Circumstances *how, guint64 time, guint64 pc)
{
    SourceFacts *facts = &self->facts;
    CoreTime *core = how->timing == TIME_NONE || how->clock ? NULL : core_at(self, how->core, time);
    facts->has_untimed_samples |= !core;
    facts->has_triggered_samples |= how->trigger != 0;
    if (!core || how->trigger || time < core->last_sample)
        return;
    guint64 start =
        earlier(time, facts->rate_hz ? ticks_of(self, (double)how->weight / facts->rate_hz) : 0);
    if (core->has_missed_samples && start > core->last_sample)
        lane_put(core->lane, &(LanePiece){PIECE_WITHOUT_SAMPLES, core->last_sample, start});
    if (!core->samples)
        core->first_sample = time;
    core->has_missed_samples = FALSE;
    core->last_sample = time;
    core->samples++;
    facts->has_samples = TRUE;
    if (core->lane->has_begun || !awaits_readings(self, core))
        follow_samples(self, core);
    /* A stretch asleep or masked was not thinned out, however it is weighted. */
    LanePiece piece = {PIECE_OF_SAMPLE, time, time, (double)how->weight,
                       how->state == STATE_RUNNING ? 1 : how->weight};
    if (!self->forgoes_places) {
        piece.place = places_function(self->places, how, pc);
        piece.interrupt = places_interrupt(self->places, how);
    }
    lane_put(core->lane, &piece);
}

static void take_zone(MarkListener *listener, const ZoneRun *run)
{
    Intervals *self = (Intervals *)listener;
    if (run->is_recursive || run->begin >= run->end)
        return;
    self->longest_zone = MAX(self->longest_zone, run->end - run->begin);
    self->facts.long_zones += run->end - run->begin > ticks_of(self, ZONE_SECONDS);
    lane_put(self->marking->lane,
             &(LanePiece){PIECE_OF_ZONE, run->begin, run->end, run->ticks,
                          .place = places_named(self->places, PLACE_ZONE, run->name)});
}

/* Where a zone that was cut began is not known, so it is taken to be as long as any. */
static void take_flaw(MarkListener *listener, const char *name, Flaw flaw, guint64 time)
{
    (void)name;
    Intervals *self = (Intervals *)listener;
    if (flaw == FLAW_UNBALANCED)
        self->facts.unbalanced_zones++;
    else if (self->marking)
        lane_put(self->marking->lane,
                 &(LanePiece){PIECE_WITHOUT_ZONES, earlier(time, self->longest_zone), time});
}

static void take_mark(Intervals *self, const Event *event, guint32 number, guint64 time)
{
    CoreTime *core = self->forgoes_places ? NULL : core_at(self, number, time);
    if (!core)
        return;
    self->has_zones |= event->type == EVENT_MARK && event->mark.kind == MARK_BEGIN;
    if (!core->sees_zones && time > core->last_mark)
        lane_put(core->lane, &(LanePiece){PIECE_WITHOUT_ZONES, core->last_mark, time});
    core->sees_zones = event->type == EVENT_MARK || event->schedule.kind != SCHEDULE_GAP;
    core->last_mark = MAX(core->last_mark, time);
    self->marking = core;
    marks_take(self->marks, event);
}

/* The time up to which nothing more is expected. */
static guint64 settled_time(const Intervals *self, const CoreTime *core)
{
    guint64 time = G_MAXUINT64;
    if (self->forgoes_places)
        return time;
    if (self->facts.rate_hz || core->samples)
        time = core->last_sample;
    guint64 wait = ticks_of(self, ZONE_SECONDS);
    guint64 covered = core->lane->is_finished ? G_MAXUINT64 : core->lane->reach;
    if (self->has_zones)
        time = MIN(time, earlier(MIN(core->last_mark, covered), wait));
    else if (self->facts.is_agent && core->latest < wait) /* the first marks may be on their way */
        time = 0;
    return MAX(time, earlier(MIN(core->latest, covered), ticks_of(self, LAG_SECONDS)));
}

static gboolean deliver(const Intervals *self, const CoreTime *core, guint64 time, GError **error)
{
    for (Interval *interval; (interval = lane_pop(core->lane, time));) {
        if (!self->has_zones || interval->end > core->last_mark)
            interval->zoned = 0;
        if (!self->plan.deliver(self->plan.user, interval, error))
            return FALSE;
    }
    return TRUE;
}

#define NO_CORE G_MAXUINT32

/* Returns the core whose time has moved on, if any. */
static guint32 follow(Intervals *self, const Event *event)
{
    SourceFacts *facts = &self->facts;
    switch (event->type) {
    case EVENT_READING:
        take_reading(self, &event->reading);
        return event->reading.core;
    case EVENT_SAMPLE:
        take_sample(self, &event->sample.how, event->sample.time, event->sample.pc);
        return event->sample.how.core;
    case EVENT_BATCH:
        for (guint i = 0; i < event->batch.count; i++)
            take_sample(self, &event->batch.how,
                        event->batch.how.timing ? event->batch.times[i] : 0, event->batch.pcs[i]);
        return event->batch.how.core;
    case EVENT_MARK:
        take_mark(self, event, event->mark.core, event->mark.time);
        return event->mark.core;
    case EVENT_SCHEDULE:
        take_mark(self, event, event->schedule.core, event->schedule.time);
        return event->schedule.core;
    case EVENT_HOT_ZONE:
        facts->has_hot_zones = TRUE;
        break;
    case EVENT_COUNTER:
        name_counter(self, &event->counter);
        break;
    case EVENT_LOSS: /* it does not say of which core */
        for (guint core = 0; core < INTERVAL_CORES; core++)
            self->cores[core].has_missed_samples = self->cores[core].samples > 0;
        break;
    case EVENT_COST:
        facts->costed += event->cost.elapsed;
        facts->own += event->cost.own;
        break;
    case EVENT_CLOCK:
        if (event->clock.id == 0 && facts->clock_hz <= 0)
            facts->clock_hz = (double)event->clock.hz;
        break;
    case EVENT_METHOD:
        facts->rate_hz = event->method.rate_hz;
        facts->is_agent = method_named(event->method.method) == METHOD_AGENT;
        facts->is_linux = event->method.is_foreign;
        facts->is_halting = method_named(event->method.method) == METHOD_HALT;
        break;
    default:
        break;
    }
    return NO_CORE;
}

gboolean intervals_take(Intervals *self, const Event *event, GError **error)
{
    places_take(self->places, event);
    guint32 number = follow(self, event);
    if (number != NO_CORE && number >= INTERVAL_CORES)
        return fail(error,
                    "there is a core %u, and stat shows at most %d cores.\n`mcuperf report --by "
                    "core` shows the samples of any number.",
                    number, INTERVAL_CORES);
    const CoreTime *core = number == NO_CORE ? NULL : &self->cores[number];
    return !core || !core->lane || deliver(self, core, settled_time(self, core), error);
}

gboolean intervals_finish(Intervals *self, GError **error)
{
    marks_finish(self->marks);
    for (CoreTime *core = self->cores; core < self->cores + INTERVAL_CORES; core++) {
        if (!core->lane)
            continue;
        follow_samples(self, core);
        lane_finish(core->lane);
        if (!deliver(self, core, G_MAXUINT64, error))
            return FALSE;
    }
    return TRUE;
}

gboolean intervals_are_over(const Intervals *self)
{
    gboolean has_any = FALSE;
    for (const CoreTime *core = self->cores; core < self->cores + INTERVAL_CORES; core++) {
        if (core->lane &&
            !(core->lane->is_finished && settled_time(self, core) >= core->lane->reach))
            return FALSE;
        has_any |= core->lane != NULL;
    }
    return has_any;
}

void intervals_forgo_places(Intervals *self)
{
    self->forgoes_places = TRUE;
}

const SourceFacts *intervals_facts(const Intervals *self)
{
    return &self->facts;
}

double intervals_reading_seconds(const Intervals *self)
{
    const GArray *lengths = self->first_readings;
    if (!lengths->len)
        return 0;
    guint64 median = g_array_index(lengths, guint64, lengths->len / 2);
    return (double)median / self->facts.clock_hz;
}

Intervals *intervals_new(const IntervalPlan *plan, const Images *images, Places *places)
{
    Intervals *self = g_new0(Intervals, 1);
    self->listener = (MarkListener){.zone = take_zone, .flawed_zone = take_flaw};
    self->plan = *plan;
    self->facts.counters = g_ptr_array_new_with_free_func(g_free);
    self->places = places;
    self->marks = marks_new(&self->listener, images);
    self->first_readings = g_array_new(FALSE, FALSE, sizeof(guint64));
    return self;
}

void intervals_free(Intervals *self)
{
    for (guint core = 0; core < INTERVAL_CORES; core++)
        g_clear_pointer(&self->cores[core].lane, lane_free);
    map_clear(&self->counters, g_free);
    marks_free(self->marks);
    g_ptr_array_unref(self->facts.counters);
    g_array_unref(self->first_readings);
    g_free(self);
}
