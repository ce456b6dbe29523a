#include "profile/schedule.h"

#include <math.h>

#include "profile/nesting.h"

/* A task's state is a Spent, or this. */
#define UNKNOWN SPENT_KINDS

typedef struct Cpu Cpu;

typedef struct {
    Account account;
    Spent state;
    gboolean is_gone, is_listed;
    guint64 since; /* unless it runs */
    Cpu *cpu;      /* if it does, */
    Spent next;    /* and what it will be once it is switched out */
} Subject;

/* A task or a handler on a core. */
typedef struct {
    Subject *subject;
    guint64 since;
    double ran;
} Turn;

struct Cpu {
    guint64 time; /* that has been charged up to */
    Turn task;    /* which has no subject while that is not known */
    Turn handlers[MOST_NESTED];
    Nesting nesting;
    gboolean knows_depth;
};

struct Schedule {
    Waiting *waiting;
    TurnListener *listener;
    double from, to, clock_hz; /* the range is in ticks */
    Map subjects;              /* number, whether it is an interrupt -> Subject */
    GPtrArray *all;
    GPtrArray *listed; /* all whose state may be known, which of short-lived tasks are few */
    Cpu cpus[HOOKED_CORES];
    guint32 blind; /* a bit for each core whose events are missing; it could wake any task */
    gboolean has_begun;
    guint64 now;
};

Schedule *schedule_new(Waiting *waiting, const Query *query, double clock_hz,
                       TurnListener *listener)
{
    Schedule *self = g_new0(Schedule, 1);
    self->waiting = waiting;
    self->listener = listener;
    self->from = query->has_range ? query->from * clock_hz : 0;
    self->to = query->has_range ? query->to * clock_hz : INFINITY;
    self->clock_hz = clock_hz;
    self->all = g_ptr_array_new_with_free_func(g_free);
    self->listed = g_ptr_array_new();
    return self;
}

void schedule_free(Schedule *self)
{
    map_clear(&self->subjects, NULL);
    g_ptr_array_unref(self->all);
    g_ptr_array_unref(self->listed);
    g_free(self);
}

const GPtrArray *schedule_accounts(const Schedule *self)
{
    return self->all;
}

static Subject *subject_of(Schedule *self, guint64 number, gboolean is_interrupt)
{
    Subject *subject = map_get(&self->subjects, number, (guint64)is_interrupt);
    if (!subject) {
        subject = g_new(Subject, 1);
        *subject = (Subject){{number, {.is_interrupt = is_interrupt}}, UNKNOWN};
        map_add(&self->subjects, number, (guint64)is_interrupt, subject);
        g_ptr_array_add(self->all, subject);
    }
    if (!subject->is_listed)
        g_ptr_array_add(self->listed, subject);
    subject->is_listed = TRUE;
    return subject;
}

/* As far as they are in the range. */
static double seconds_since(const Schedule *self, guint64 time)
{
    double ticks = MIN((double)self->now, self->to) - MAX((double)time, self->from);
    return MAX(ticks, 0) / self->clock_hz;
}

static void count(Subject *subject, Spent kind, double seconds)
{
    Stretches *stretches = &subject->account.figures.spent[kind];
    stretches->total += seconds;
    stretches->longest = MAX(stretches->longest, seconds);
    stretches->count += seconds > 0;
}

static void charge(const Schedule *self, Cpu *cpu)
{
    double seconds = seconds_since(self, cpu->time);
    cpu->time = self->now;
    (cpu->nesting.depth ? &cpu->handlers[cpu->nesting.depth - 1] : &cpu->task)->ran += seconds;
    if (cpu->nesting.depth && cpu->task.subject)
        cpu->task.subject->account.figures.interrupted += seconds;
}

/* For a task that is not running, or has just been switched out. */
static void change(const Schedule *self, Subject *task, Spent state)
{
    if (self->blind || task->is_gone)
        state = UNKNOWN;
    if (state == task->state)
        return;
    if (task->state == SPENT_READY || task->state == SPENT_BLOCKED)
        count(task, task->state, seconds_since(self, task->since));
    task->state = state;
    task->since = self->now;
}

static void end_turn(const Schedule *self, const Cpu *cpu, const Turn *turn)
{
    count(turn->subject, SPENT_RUNNING, turn->ran);
    if (self->listener)
        self->listener->turn(self->listener, (guint)(cpu - self->cpus), &turn->subject->account,
                             (Span){turn->since, self->now});
}

static void switch_out(const Schedule *self, Cpu *cpu)
{
    charge(self, cpu);
    Subject *task = cpu->task.subject;
    if (task) {
        end_turn(self, cpu, &cpu->task);
        change(self, task, task->next);
    }
    cpu->task = (Turn){0};
}

static void switch_in(const Schedule *self, Cpu *cpu, Subject *task)
{
    if (task->state == SPENT_RUNNING)
        switch_out(self, task->cpu);
    switch_out(self, cpu);
    change(self, task, UNKNOWN);
    task->state = SPENT_RUNNING;
    task->next = self->blind ? UNKNOWN : SPENT_READY;
    task->cpu = cpu;
    cpu->task = (Turn){task, self->now};
}

/* It may have been told to block before we came in, and we did not see it take over. */
static void find_running(const Schedule *self, Cpu *cpu, Subject *task)
{
    if (cpu->task.subject == task)
        return;
    if (cpu->task.subject)
        cpu->task.subject->next = UNKNOWN;
    if (task->state != SPENT_RUNNING)
        task->state = UNKNOWN;
    switch_in(self, cpu, task);
    task->next = UNKNOWN;
}

static void tell(const Schedule *self, Subject *task, Spent state)
{
    if (task->state == SPENT_RUNNING)
        task->next = self->blind ? UNKNOWN : state;
    else
        change(self, task, state);
}

static void enter(const Schedule *self, Cpu *cpu, Subject *handler)
{
    charge(self, cpu);
    if (nesting_enter(&cpu->nesting, handler->account.number))
        cpu->handlers[cpu->nesting.depth - 1] = (Turn){handler, self->now};
    else
        self->waiting->too_deep++;
}

static void end_handler(const Schedule *self, Cpu *cpu)
{
    end_turn(self, cpu, &cpu->handlers[--cpu->nesting.depth]);
}

static void leave(const Schedule *self, Cpu *cpu, const Subject *handler)
{
    charge(self, cpu);
    if (nesting_ends_with(&cpu->nesting, handler->account.number))
        end_handler(self, cpu);
    else if (!cpu->nesting.depth && !cpu->knows_depth)
        cpu->task.ran = 0; /* we came in during this handler */
    cpu->knows_depth |= !cpu->nesting.depth;
}

static void go_blind(Schedule *self, guint core)
{
    Cpu *cpu = &self->cpus[core];
    self->blind |= 1U << core;
    switch_out(self, cpu);
    while (cpu->nesting.depth)
        end_handler(self, cpu);
    cpu->knows_depth = FALSE;
    for (guint i = self->listed->len; i-- > 0;) {
        Subject *subject = self->listed->pdata[i];
        tell(self, subject, UNKNOWN);
        subject->is_listed = subject->state != UNKNOWN;
        if (!subject->is_listed)
            g_ptr_array_remove_index_fast(self->listed, i);
    }
}

void schedule_expect(Schedule *self, guint core)
{
    go_blind(self, core);
}

static void move_to(Schedule *self, guint64 time)
{
    guint64 before = self->has_begun ? self->now : time;
    self->has_begun = TRUE;
    self->now = time;
    self->waiting->seconds += seconds_since(self, before);
    self->waiting->left_out += self->blind ? seconds_since(self, before) : 0;
}

static void follow_task(Schedule *self, Cpu *cpu, ScheduleKind kind, Subject *task)
{
    task->is_gone |= kind == SCHEDULE_GONE;
    if (kind == SCHEDULE_RUNS)
        switch_in(self, cpu, task);
    else if (kind == SCHEDULE_STILL_RUNS)
        find_running(self, cpu, task);
    else
        tell(self, task, kind == SCHEDULE_READY ? SPENT_READY : SPENT_BLOCKED);
}

void schedule_follow(Schedule *self, const ScheduleEvent *event)
{
    gboolean is_late = event->time < self->now;
    if (!is_late)
        move_to(self, event->time);
    gboolean in_range = (double)event->time >= self->from && (double)event->time < self->to;
    Cpu *cpu = &self->cpus[event->core];
    if (event->kind == SCHEDULE_DROPPED || event->kind == SCHEDULE_LOST) {
        *(event->kind == SCHEDULE_LOST ? &self->waiting->lost_on_link : &self->waiting->dropped) +=
            in_range ? event->subject : 0;
        return;
    }
    if (event->kind == SCHEDULE_GAP || is_late || event->subject == TASK_UNKNOWN) {
        go_blind(self, event->core);
        return;
    }
    self->blind &= ~(1U << event->core);
    self->waiting->switches += event->kind == SCHEDULE_RUNS && in_range;
    if (event->kind == SCHEDULE_ENTER)
        enter(self, cpu, subject_of(self, event->subject, TRUE));
    else if (event->kind == SCHEDULE_LEAVE)
        leave(self, cpu, subject_of(self, event->subject, TRUE));
    else if (event->kind <= SCHEDULE_GONE)
        follow_task(self, cpu, event->kind, subject_of(self, event->subject, FALSE));
}
