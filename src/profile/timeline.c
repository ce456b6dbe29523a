#include "profile/timeline.h"

#include <math.h>

#include "profile/merger.h"
#include "profile/nesting.h"
#include "util/error.h"
#include "util/nearest.h"

enum { MOST_QUEUED = 1 << 18 };

/* An event, in less room. */
typedef struct {
    guint64 time;
    guint64 number; /* a subject, a value, or a sample's */
    guint32 label;
    guint8 type, kind, core;
} Item;

typedef struct {
    gboolean has_spoken;
    guint64 reached;
} Stream;

typedef struct {
    Stream events, samples;
    gboolean has_begun, in_gap;
    guint64 followed;
} Core;

typedef struct {
    EventSink sink;
    Timeline *timeline;
    Marks *marks;
    gboolean has_marks, has_begun;
    guint64 samples, followed, time_to_appear;
    guint32 next_serial, next_mark_serial;
    Merger merger; /* of Items, from each core's events and from its samples */
    Core cores[HOOKED_CORES];
} Reader;

void mark_facts_init(MarkFacts *self)
{
    *self = (MarkFacts){.sources = g_ptr_array_new_with_free_func(g_free),
                        .warnings = g_ptr_array_new_with_free_func(g_free)};
}

void mark_facts_clear(MarkFacts *self)
{
    g_ptr_array_unref(self->sources);
    g_ptr_array_unref(self->warnings);
}

gboolean timeline_in_range(const Timeline *self, guint64 time)
{
    double seconds = (double)time / self->clock_hz;
    return !self->query->has_range || (seconds >= self->query->from && seconds < self->query->to);
}

/* As far as they are in the range. */
static double seconds_between(const Timeline *self, guint64 from, guint64 to)
{
    const Query *query = self->query;
    double start = MAX((double)from / self->clock_hz, query->has_range ? query->from : 0);
    double end = MIN((double)to / self->clock_hz, query->has_range ? query->to : INFINITY);
    return MAX(end - start, 0);
}

static void keep_facts(Reader *self, const Item *item)
{
    MarkFacts *facts = self->timeline->facts;
    Core *core = &self->cores[item->core];
    double step = core->has_begun ? seconds_between(self->timeline, core->followed, item->time) : 0;
    facts->core_seconds += step;
    facts->left_out += core->in_gap ? step : 0;
    facts->seconds +=
        self->has_begun ? seconds_between(self->timeline, self->followed, item->time) : 0;
    self->has_begun = core->has_begun = TRUE;
    self->followed = MAX(self->followed, item->time);
    core->followed = item->time;

    gboolean is_schedule = item->type == EVENT_SCHEDULE;
    core->in_gap = is_schedule && item->kind == SCHEDULE_GAP;
    facts->has_switches |= is_schedule && item->kind < SCHEDULE_TIME;
    if (is_schedule && item->kind > SCHEDULE_GAP && timeline_in_range(self->timeline, item->time))
        *(item->kind == SCHEDULE_LOST ? &facts->lost_on_link : &facts->dropped) += item->number;
}

static void follow(gpointer reader, gconstpointer element)
{
    Reader *self = reader;
    const Item *item = element;
    if (item->type == EVENT_SAMPLE) {
        const Core *core = &self->cores[item->core];
        if (item->time >= core->followed && !core->in_gap) {
            marks_place_sample(self->marks, item->core, item->number);
            if (self->timeline->sample)
                self->timeline->sample(self->timeline, item->core, item->number);
        }
        return;
    }
    keep_facts(self, item);
    Event event = {item->type};
    if (item->type == EVENT_MARK)
        event.mark =
            (MarkEvent){item->time, item->kind, item->core, item->label, (gint64)item->number};
    else
        event.schedule = (ScheduleEvent){item->time, item->number, item->kind, item->core};
    marks_take(self->marks, &event);
}

static guint64 no_later_than(const Stream *stream, guint64 time)
{
    return stream->has_spoken ? MIN(stream->reached, time) : time;
}

static void enqueue(Reader *self, guint32 core, Item item)
{
    if (core >= HOOKED_CORES)
        return;
    item.core = (guint8)core;
    Stream *stream =
        item.type == EVENT_SAMPLE ? &self->cores[core].samples : &self->cores[core].events;
    *stream = (Stream){TRUE, item.time};
    if (!merger_add(&self->merger, &item))
        return;
    guint64 settled = item.time - MIN(item.time, self->time_to_appear);
    for (const Core *each = self->cores; each < self->cores + HOOKED_CORES; each++)
        settled = no_later_than(&each->events, no_later_than(&each->samples, settled));
    merger_drain(&self->merger, settled);
}

/* A serial that does not follow shows that part of the file is damaged. */
static void check_serial(Reader *self, guint32 serial, guint32 *next)
{
    for (guint32 core = 0; serial != *next && core < HOOKED_CORES; core++)
        if (self->cores[core].events.has_spoken)
            enqueue(self, core,
                    (Item){self->cores[core].events.reached, .type = EVENT_SCHEDULE, SCHEDULE_GAP});
    *next = (serial + 1) % SCHEDULE_SERIALS;
}

static void take_samples(Reader *self, const Circumstances *how, const guint64 *times, guint count)
{
    self->timeline->facts->has_sleep |= how->state == STATE_ASLEEP;
    self->timeline->facts->has_triggers |= how->trigger != 0;
    for (guint i = 0; i < count && how->timing == TIME_EXACT && self->timeline->wants_samples; i++)
        enqueue(self, how->core, (Item){times[i], self->samples + i, .type = EVENT_SAMPLE});
    self->samples += count;
}

static void take_clock(Timeline *timeline, double hz)
{
    MarkFacts *facts = timeline->facts;
    timeline->clock_hz = hz;
    facts->clock_hz = facts->clock_hz > 0 ? facts->clock_hz : hz;
    timeline->scale = facts->clock_hz / hz;
    if (facts->clock_hz != hz)
        g_ptr_array_add(
            facts->warnings,
            g_strdup("the recordings have different clocks, so ticks are the first's."));
}

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    (void)error;
    Reader *self = (Reader *)sink;
    const MarkEvent *mark = &event->mark;
    const ScheduleEvent *schedule = &event->schedule;
    gboolean has_clock = self->timeline->clock_hz > 0;
    if (event->type == EVENT_CLOCK && !event->clock.id && event->clock.hz && !has_clock) {
        take_clock(self->timeline, (double)event->clock.hz);
        self->time_to_appear = SECONDS_TO_APPEAR * event->clock.hz;
    } else if (event->type == EVENT_SAMPLE) {
        take_samples(self, &event->sample.how, &event->sample.time, 1);
    } else if (event->type == EVENT_BATCH) {
        take_samples(self, &event->batch.how, event->batch.times, event->batch.count);
    } else if (event->type == EVENT_HOT_ZONE && has_clock) {
        self->has_marks = TRUE;
        marks_take(self->marks, event);
    } else if (event->type == EVENT_MARK && has_clock && mark->kind <= MARK_COST) {
        self->has_marks = TRUE;
        check_serial(self, mark->serial, &self->next_mark_serial);
        enqueue(
            self, mark->core,
            (Item){mark->time, (guint64)mark->value, mark->label, EVENT_MARK, (guint8)mark->kind});
    } else if (event->type == EVENT_SCHEDULE && has_clock && schedule->kind <= SCHEDULE_LOST) {
        check_serial(self, schedule->serial, &self->next_serial);
        enqueue(
            self, schedule->core,
            (Item){schedule->time, schedule->subject, 0, EVENT_SCHEDULE, (guint8)schedule->kind});
    }
    return TRUE;
}

gboolean timeline_read(Timeline *timeline, const char *path, const ImageChoice *choice,
                       const char *flag, GError **error)
{
    MarkFacts *facts = timeline->facts;
    g_autoptr(Images) images = images_new();
    g_autoptr(Marks) marks = marks_new(&timeline->listener, images);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(Item));
    Reader self = {{take}, timeline, marks, .merger = {queue, MOST_QUEUED, follow, &self}};
    timeline->clock_hz = 0;
    if (!events_load(&self.sink, path, choice, images, facts->sources, facts->warnings, error))
        return FALSE;
    if (!self.has_marks)
        return fail(
            error,
            "%s: %s has no zones, frames or values.\n"
            "They come from the agent: give it a `clock`, and mark the firmware as zones.md "
            "describes.",
            flag, path);
    merger_finish(&self.merger);
    marks_finish(marks);
    facts->cost = MAX(facts->cost, marks_cost(marks) * timeline->scale);
    if (marks_lack_names(marks))
        g_ptr_array_add(facts->warnings,
                        g_strdup_printf("no image of %s has some of the names, so their addresses "
                                        "stand for them.\nPass the ELF with --image.",
                                        path));
    return TRUE;
}

gboolean fail_to_find_name(const char *kind, const char *name, GHashTable *names, GError **error)
{
    guint count = 0;
    g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(names, &count);
    g_autofree char *nearest = nearest_names(name, all, count);
    if (nearest)
        return fail(error, "no %s is called '%s'.\nDid you mean %s?", kind, name, nearest);
    return fail(error, "no %s is called '%s'.\n`mcuperf report --%ss` lists those that there are.",
                kind, name, kind);
}
