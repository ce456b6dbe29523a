#include "profile/marks.h"

#include "image/strings.h"
#include "profile/nesting.h"
#include "util/intern.h"
#include "util/map.h"

enum { MOST_OPEN = 256 };

typedef struct {
    const char *name;
    guint begun_after; /* the number of gaps before it last began */
    guint owed;        /* ends of runs that have been counted as cut */
    gboolean in_frame, had_frame;
    FrameRun frame;
    guint64 own_before; /* its core's, when the frame began */
} Label;

/* Totals for a thread, of which a zone has the difference. */
typedef struct {
    double ran, own, blocked;
    guint64 disturbances;
} Meter;

typedef struct {
    Label *label;
    guint64 begin;
    Meter meter;
    gboolean is_unnamed, has_begun_again;
    GArray *samples;
} Open;

/* A task, or a level of handlers on a core. */
typedef struct {
    GArray *open; /* Open, the outermost first */
    guint64 task;
    guint handlers;
    Meter meter;
    guint64 owner; /* 1 + the core of those; or 0 */
    gboolean is_blocked, is_listed;
    guint64 left_at; /* when it was last switched out */
} Thread;

typedef struct {
    guint64 time, own;
    Thread *task; /* NULL while that is not known */
    Nesting nesting;
} Cpu;

struct Marks {
    MarkListener *listener;
    const Images *images;
    Map sites;         /* address, whether it is a frame's -> Label */
    Map labels;        /* name, the same -> Label, which this owns */
    Map unnamed;       /* the labels whose names are addresses */
    Map threads;       /* a task and 0; or a depth and 1 + its core -> Thread */
    GPtrArray *listed; /* those that have been met since a gap cut them */
    Cpu cpus[HOOKED_CORES];
    guint gaps;
    double cost;
};

#define TELL(self, what, ...)                                                                      \
    ((self)->listener->what ? (self)->listener->what((self)->listener, __VA_ARGS__) : (void)0)

Marks *marks_new(MarkListener *listener, const Images *images)
{
    Marks *self = g_new0(Marks, 1);
    self->listener = listener;
    self->images = images;
    self->listed = g_ptr_array_new();
    return self;
}

static void open_clear(gpointer open)
{
    g_clear_pointer(&((Open *)open)->samples, g_array_unref);
}

static void thread_free(gpointer thread)
{
    g_array_unref(((Thread *)thread)->open);
    g_free(thread);
}

void marks_free(Marks *self)
{
    map_clear(&self->sites, NULL);
    map_clear(&self->unnamed, NULL);
    map_clear(&self->labels, g_free);
    map_clear(&self->threads, thread_free);
    g_ptr_array_unref(self->listed);
    g_free(self);
}

double marks_cost(const Marks *self)
{
    return self->cost;
}

gboolean marks_lack_names(const Marks *self)
{
    return self->unnamed.count > 0;
}

/* A compiler may keep several copies of one name. */
static Label *label_at(Marks *self, guint32 address, gboolean is_frame)
{
    Label *label = map_get(&self->sites, address, (guint64)is_frame);
    if (label)
        return label;
    g_autofree char *text = self->images ? images_string_at(self->images, address) : NULL;
    g_autofree char *number = g_strdup_printf("0x%08x", address);
    const char *name = interned(text ? text : number);
    label = map_get(&self->labels, (guintptr)name, (guint64)is_frame);
    if (!label) {
        label = g_new(Label, 1);
        *label = (Label){name};
        map_add(&self->labels, (guintptr)name, (guint64)is_frame, label);
        if (!text)
            map_add(&self->unnamed, (guintptr)label, 0, label);
    }
    map_add(&self->sites, address, (guint64)is_frame, label);
    return label;
}

static Thread *thread_of(Marks *self, guint64 key, guint64 subkey)
{
    Thread *thread = map_get(&self->threads, key, subkey);
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){
            .task = subkey ? 0 : key, .handlers = subkey ? (guint)key : 0, .owner = subkey};
        thread->open = g_array_new(FALSE, FALSE, sizeof(Open));
        g_array_set_clear_func(thread->open, open_clear);
        map_add(&self->threads, key, subkey, thread);
    }
    if (!thread->is_listed)
        g_ptr_array_add(self->listed, thread);
    thread->is_listed = TRUE;
    return thread;
}

static Thread *running_on(Marks *self, guint32 core)
{
    const Cpu *cpu = &self->cpus[core];
    return cpu->task && !cpu->nesting.depth ? cpu->task
                                            : thread_of(self, cpu->nesting.depth, 1 + core);
}

static Open *open_at(const Thread *thread, guint depth)
{
    return &g_array_index(thread->open, Open, depth);
}

/* Returns how many zones are open up to the innermost run of `label`, or 0. */
static guint depth_of(const Thread *thread, const Label *label)
{
    guint depth = thread->open->len;
    while (depth && open_at(thread, depth - 1)->label != label)
        depth--;
    return depth;
}

/* Leaves out the zones from `depth` in. */
static void abandon(Marks *self, Thread *thread, guint depth, Flaw flaw, guint64 time)
{
    for (guint i = depth; i < thread->open->len; i++) {
        const Open *open = open_at(thread, i);
        Flaw its = open->has_begun_again ? FLAW_UNBALANCED : flaw;
        open->label->owed += its == FLAW_CUT;
        TELL(self, flawed_zone, open->label->name, its, time);
    }
    g_array_set_size(thread->open, depth);
}

static void begin_zone(Marks *self, Thread *thread, const MarkEvent *mark)
{
    Label *label = label_at(self, mark->label, FALSE);
    label->begun_after = self->gaps;
    label->owed = 0;
    guint depth = depth_of(thread, label);
    if (depth)
        open_at(thread, depth - 1)->has_begun_again = TRUE;
    /* A loop that forgets an end must not push out the zones around it. */
    if (thread->open->len == MOST_OPEN) {
        guint lost = 0;
        while (lost + 1 < MOST_OPEN && !open_at(thread, lost)->has_begun_again)
            lost++;
        TELL(self, flawed_zone, open_at(thread, lost)->label->name, FLAW_UNBALANCED, mark->time);
        g_array_remove_index(thread->open, lost);
    }
    Open open = {label, mark->time, thread->meter,
                 map_get(&self->unnamed, (guintptr)label, 0) != NULL};
    g_array_append_val(thread->open, open);
}

static void end_unopened(Marks *self, Label *label, guint64 time)
{
    if (label->owed)
        label->owed--;
    else
        TELL(self, flawed_zone, label->name,
             label->begun_after < self->gaps ? FLAW_CUT : FLAW_UNBALANCED, time);
}

static void end_zone(Marks *self, Thread *thread, const MarkEvent *mark)
{
    Label *label = label_at(self, mark->label, FALSE);
    guint depth = depth_of(thread, label);
    /* Without the image, two copies of one name cannot be told from two names. */
    guint all = thread->open->len;
    if (!depth && all && open_at(thread, all - 1)->is_unnamed &&
        map_get(&self->unnamed, (guintptr)label, 0))
        depth = all;
    if (!depth) {
        end_unopened(self, label, mark->time);
        return;
    }
    abandon(self, thread, depth, FLAW_UNBALANCED, mark->time);
    const Open *open = open_at(thread, depth - 1);
    const Meter *now = &thread->meter;
    double ran = now->ran - open->meter.ran;
    ZoneRun run = {open->label->name,
                   mark->core,
                   open->begin,
                   mark->time,
                   .mark_cost = self->cost,
                   .task = thread->task,
                   .handlers = thread->handlers,
                   .samples = open->samples};
    run.own = MIN(now->own - open->meter.own, ran);
    run.ticks = ran - run.own;
    run.blocked = now->blocked - open->meter.blocked;
    run.preempted = MAX((double)run.end - (double)run.begin - ran - run.blocked, 0);
    run.is_disturbed = now->disturbances != open->meter.disturbances;
    for (guint i = 0; i + 1 < depth; i++)
        run.is_recursive |= open_at(thread, i)->label == open->label;
    TELL(self, zone, &run);
    g_array_set_size(thread->open, depth - 1);
}

static void mark_frame(Marks *self, const MarkEvent *mark)
{
    Label *label = label_at(self, mark->label, TRUE);
    gboolean is_whole = label->in_frame && label->frame.begin <= mark->time;
    label->frame.end = mark->time;
    label->frame.own = self->cpus[label->frame.core].own - label->own_before;
    label->own_before = self->cpus[mark->core].own;
    if (is_whole)
        TELL(self, frame, &label->frame);
    label->frame = (FrameRun){label->name, mark->core, mark->time};
    if (!is_whole)
        TELL(self, first_frame, &label->frame, label->had_frame);
    label->in_frame = label->had_frame = TRUE;
}

static gboolean runs_elsewhere(const Marks *self, const Thread *thread, guint32 core)
{
    for (guint32 other = 0; other < HOOKED_CORES; other++)
        if (other != core && (thread->owner == 1 + other || thread == self->cpus[other].task))
            return TRUE;
    return FALSE;
}

/* Any task that is not on another core may have run on this one unseen. */
static void cut(Marks *self, guint32 core, Flaw flaw)
{
    Cpu *cpu = &self->cpus[core];
    for (guint i = self->listed->len; i-- > 0;) {
        Thread *thread = self->listed->pdata[i];
        if (!runs_elsewhere(self, thread, core)) {
            abandon(self, thread, 0, flaw, cpu->time);
            thread->is_blocked = thread->is_listed = FALSE;
            g_ptr_array_remove_index_fast(self->listed, i);
        }
    }
    for (gsize i = 0; self->labels.entries && i <= self->labels.mask; i++) {
        Label *label = self->labels.entries[i].value;
        if (label && label->frame.core == core)
            label->in_frame = FALSE;
    }
    *cpu = (Cpu){cpu->time};
    self->gaps++;
}

static void cut_all(Marks *self, Flaw flaw)
{
    for (guint32 core = 0; core < HOOKED_CORES; core++)
        cut(self, core, flaw);
}

void marks_finish(Marks *self)
{
    cut_all(self, FLAW_OPEN);
}

/* Returns the thread that ran up to `time`, for `own` ticks of which the profiler did. */
static Thread *advance(Marks *self, guint32 core, guint64 time, guint64 own)
{
    Cpu *cpu = &self->cpus[core];
    if (time < cpu->time)
        cut(self, core, FLAW_CUT);
    Thread *thread = running_on(self, core);
    guint64 step = time - MIN(cpu->time, time);
    thread->meter.ran += (double)step;
    thread->meter.own += (double)own;
    thread->meter.disturbances += own != 0;
    cpu->time = time;
    cpu->own += own;
    return thread;
}

static void take_mark(Marks *self, const MarkEvent *mark)
{
    if (mark->kind == MARK_COST) {
        self->cost = (double)mark->value / MARK_COST_SCALE;
        return;
    }
    Thread *thread =
        advance(self, mark->core, mark->time, mark->kind == MARK_OWN ? (guint64)mark->value : 0);
    if (mark->kind == MARK_BEGIN)
        begin_zone(self, thread, mark);
    else if (mark->kind == MARK_END)
        end_zone(self, thread, mark);
    else if (mark->kind == MARK_FRAME)
        mark_frame(self, mark);
    else if (mark->kind == MARK_VALUE)
        TELL(self, value, label_at(self, mark->label, FALSE)->name, mark);
    else
        return;
    /* One whole mark lies between two readings of the clock. */
    thread->meter.own += self->cost;
}

static gboolean is_running(const Marks *self, const Thread *task)
{
    for (guint32 core = 0; core < HOOKED_CORES; core++)
        if (self->cpus[core].task == task)
            return TRUE;
    return FALSE;
}

static void wake(const Marks *self, Thread *task, guint64 time)
{
    if (task->is_blocked && !is_running(self, task))
        task->meter.blocked += (double)(time - MIN(task->left_at, time));
    task->is_blocked = FALSE;
}

static void follow_task(Marks *self, Cpu *cpu, const ScheduleEvent *event)
{
    Thread *task = thread_of(self, event->subject, 0);
    if (event->kind == SCHEDULE_READY) {
        wake(self, task, event->time);
    } else if (event->kind == SCHEDULE_BLOCKED || event->kind == SCHEDULE_GONE) {
        if (!task->is_blocked)
            task->left_at = event->time;
        task->is_blocked = TRUE;
    } else if (task != cpu->task) {
        wake(self, task, event->time);
        if (cpu->task)
            cpu->task->left_at = event->time;
        cpu->task = task;
    }
}

/* A handler's zones end with it. */
static void leave_handlers(Marks *self, guint32 core, guint depth)
{
    Cpu *cpu = &self->cpus[core];
    for (; cpu->nesting.depth > depth; cpu->nesting.depth--)
        abandon(self, running_on(self, core), 0, FLAW_UNBALANCED, cpu->time);
}

static void follow_handler(Marks *self, Cpu *cpu, const ScheduleEvent *event)
{
    if (event->kind == SCHEDULE_ENTER) {
        leave_handlers(self, event->core, nesting_depth_under(&cpu->nesting, event->subject));
        nesting_enter(&cpu->nesting, event->subject);
    } else if (nesting_ends_with(&cpu->nesting, event->subject)) {
        leave_handlers(self, event->core, cpu->nesting.depth - 1);
    }
}

static void take_schedule(Marks *self, const ScheduleEvent *event)
{
    Cpu *cpu = &self->cpus[event->core];
    if (event->kind == SCHEDULE_GAP || event->subject == TASK_UNKNOWN) {
        cut(self, event->core, FLAW_CUT);
    } else if (event->kind <= SCHEDULE_TIME) {
        advance(self, event->core, event->time, 0);
        if (event->kind <= SCHEDULE_GONE)
            follow_task(self, cpu, event);
        else if (event->kind != SCHEDULE_TIME)
            follow_handler(self, cpu, event);
    }
}

void marks_take(Marks *self, const Event *event)
{
    if (event->type == EVENT_MARK && event->mark.core < HOOKED_CORES)
        take_mark(self, &event->mark);
    else if (event->type == EVENT_SCHEDULE && event->schedule.core < HOOKED_CORES)
        take_schedule(self, &event->schedule);
    else if (event->type == EVENT_HOT_ZONE)
        TELL(self, hot_zone, label_at(self, event->hot_zone.label, FALSE)->name, &event->hot_zone);
}

void marks_place_sample(Marks *self, guint32 core, guint64 sample)
{
    const Thread *thread = core < HOOKED_CORES ? running_on(self, core) : NULL;
    for (guint i = 0; thread && i < thread->open->len; i++) {
        Open *open = open_at(thread, i);
        if (!open->samples)
            open->samples = g_array_new(FALSE, FALSE, sizeof sample);
        g_array_append_val(open->samples, sample);
    }
}
