#include "capture/poller.h"

#include <math.h>

#include "capture/poller_events.h"
#include "util/error.h"
#include "util/text.h"

enum { LONGEST_PERIOD = TICKS_A_SECOND / 100, READINGS_A_SPAN = 4, TRIALS = 8 };
/* Firmware sets its chip up for a while after a reset, and a fault can last as long. */
enum { SETTLING_TICKS = TICKS_A_SECOND };
#define NOTABLE_SHARE 0.001
enum { FEWEST_TO_JUDGE = 10000 }; /* events, for such a share of them to show */

/* A reading that is under way. */
typedef struct {
    Batch *batch;
    guint generation;
    GPtrArray *users; /* those that it visits */
    Visit *visits;
} Poll;

struct Poller {
    Live *live;
    GPtrArray *users, *names;
    GQueue polls;
    double period;
    guint64 due, length, trip; /* the last is from the host and back, on an idle wire */
    guint accesses;            /* in a reading */

    guint generation; /* grows whenever the counters are set up */
    guint turn, resets;
    gboolean is_set_up, has_last;
    guint64 last_time, failing_since;
    guint64 dark_readings;
};

static void poll_free(gpointer data)
{
    Poll *poll = data;
    batch_free(poll->batch);
    g_ptr_array_unref(poll->users);
    g_free(poll->visits);
    g_free(poll);
}

static DebugPort *port_of(const Poller *self)
{
    return self->live->target->port;
}

/* The cores' states come last, so that they tell of any reset before a counter was read. */
static Poll *submit(Poller *self, gint64 at_us, GError **error)
{
    Poll *poll = g_new(Poll, 1);
    *poll =
        (Poll){batch_new(), self->generation, g_ptr_array_new(), g_new(Visit, self->users->len)};
    g_queue_push_tail(&self->polls, poll);
    for (guint i = 0; i < self->users->len; i++) {
        UnitUser *user = self->users->pdata[i];
        if (user->is_given_up)
            continue;
        unit_user_plan(user, self->turn, at_us, &poll->visits[poll->users->len], poll->batch);
        g_ptr_array_add(poll->users, user);
    }
    for (guint i = 0; i < self->live->cores->len; i++)
        batch_add_places(poll->batch, &((const Core *)self->live->cores->pdata[i])->status);
    return port_submit(port_of(self), poll->batch, error) ? poll : NULL;
}

/* In accesses. A batch ends on another bus than the next one starts on, if it has two. */
static guint weigh(const DebugPort *port, const Batch *batch)
{
    const Access *all = (const Access *)(void *)batch->accesses->data;
    guint count = batch->accesses->len;
    guint weight = count;
    for (guint i = 0; i < count; i++)
        weight += all[i].place.bus != all[(i + 1) % count].place.bus ? port->switch_reads : 0;
    return weight;
}

/* Gives the time that `count` readings take in a row. They are not kept. */
static gboolean time_readings(Poller *self, guint count, guint64 *ticks, GError **error)
{
    gint64 start_us = g_get_monotonic_time();
    Poll *last = NULL;
    for (; count; count--)
        if (!(last = submit(self, 0, error)))
            return FALSE;
    if (!last || !port_wait(port_of(self), last->batch, error))
        return FALSE;
    *ticks = (guint64)(g_get_monotonic_time() - start_us) * TICKS_A_MICROSECOND;
    self->accesses = weigh(port_of(self), last->batch);
    gboolean has_fault = last->batch->fault != FAULT_NONE;
    g_queue_clear_full(&self->polls, poll_free);
    return !has_fault || live_recover(self->live, error);
}

static gboolean measure_wire(Poller *self, GError **error)
{
    guint64 ticks = 0;
    self->trip = G_MAXUINT64;
    for (guint i = 0; i < TRIALS; i++) {
        if (!time_readings(self, 1, &ticks, error))
            return FALSE;
        self->trip = MIN(self->trip, ticks);
    }
    if (!time_readings(self, TRIALS, &ticks, error))
        return FALSE;
    self->length = MIN(self->trip, ticks / TRIALS);
    return TRUE;
}

/* A change of turn doubles the accesses. Beyond what was asked for, readings get half the wire. */
static gboolean choose_period(Poller *self, GError **error)
{
    double asked = self->live->request->counters.interval * TICKS_A_SECOND;
    double interval = asked > 0 ? asked : LONGEST_PERIOD;
    double longest = LONGEST_PERIOD;
    double trip = (double)MAX(self->trip, 1);
    for (guint i = 0; i < self->users->len; i++) {
        const UnitUser *user = self->users->pdata[i];
        double span = (double)odometer_span_us(&user->seats[0].odometer) * TICKS_A_MICROSECOND;
        longest = MIN(longest, MIN(span / READINGS_A_SPAN, interval / unit_user_turns(user)));
        if (unit_user_turns(user) > 1)
            trip = (double)(self->trip + self->length);
    }
    self->period =
        interval / MAX(1, MIN(ceil(interval / longest - 1e-6), floor(interval / (2 * trip))));
    if (asked <= 0)
        self->period = MAX(self->period, 2 * trip);
    return self->period >= trip ||
           fail(error,
                "-I: a reading of these counters takes %.2f ms through %s.\nChoose a longer "
                "interval or fewer events, or use the agent.",
                trip / 1e6, self->live->target->through);
}

static gboolean tell(const Poller *self, const UnitUser *user, const char *before,
                     const char *after, GError **error)
{
    g_autofree char *name = poller_unit_name(self->live, &user->unit);
    return live_notice(self->live, error, "%s%s%s", before, name, after);
}

static gboolean tell_of_giving_up(const Poller *self, const UnitUser *user, GError **error)
{
    return tell(self, user, "the firmware has begun to use ",
                ", so that is left to it, and its events are counted no longer.", error);
}

static gboolean keep_running(const Poller *self, UnitUser *user, GError **error)
{
    return !unit_user_keep_running(user) ||
           tell(self, user, "", " will be left running, since the firmware may now need it.",
                error);
}

static gboolean set_up(Poller *self, GError **error)
{
    self->generation++;
    self->turn = 0;
    self->resets = self->live->resets;
    self->is_set_up = self->has_last = FALSE;
    for (guint i = 0; i < self->users->len; i++) {
        UnitUser *user = self->users->pdata[i];
        if (!user->is_given_up &&
            (!unit_user_start(user, error) ||
             (user->is_given_up && !tell_of_giving_up(self, user, error)) ||
             (live_was_reset(self->live) && !keep_running(self, user, error))))
            return FALSE;
    }
    return self->is_set_up = TRUE;
}

/* A chip that is starting may refuse for a while. The next reading then comes here again. */
static gboolean set_up_again(Poller *self, GError **error)
{
    guint64 now = live_now(self->live);
    self->failing_since = self->is_set_up ? now : self->failing_since;
    g_autoptr(GError) cause = NULL;
    return set_up(self, &cause) ||
           (!port_of(self)->is_broken && now - self->failing_since < SETTLING_TICKS) ||
           fail(error, "%s", cause->message);
}

Poller *poller_open(Live *live, GError **error)
{
    if (live->request->counters.trigger) {
        (void)fail(error, "a debug port cannot sample on an event.\nThe agent can.");
        return NULL;
    }
    Poller *self = g_new(Poller, 1);
    *self = (Poller){live, g_ptr_array_new_with_free_func(g_free),
                     g_ptr_array_new_with_free_func(g_free)};
    if (poller_choose(live, self->users, self->names, error) && measure_wire(self, error) &&
        choose_period(self, error) && set_up(self, error))
        return self;
    poller_free(self);
    return NULL;
}

void poller_free(Poller *self)
{
    /* The port may still fill in those that are under way. */
    if (self->polls.length)
        port_wait(port_of(self), ((Poll *)g_queue_peek_tail(&self->polls))->batch, NULL);
    g_queue_clear_full(&self->polls, poll_free);
    g_ptr_array_unref(self->users);
    g_ptr_array_unref(self->names);
    g_free(self);
}

guint64 poller_due(const Poller *self)
{
    return self->due;
}

guint64 poller_length(const Poller *self)
{
    return self->length;
}

gboolean poller_introduce(const Poller *self, GError **error)
{
    for (guint i = 0; i < self->names->len; i++) {
        Event event = {EVENT_COUNTER, .counter = {i + 1, self->names->pdata[i]}};
        if (!live_emit(self->live, &event, error))
            return FALSE;
    }
    return TRUE;
}

/* Readings that were missed are not made up for, since the next one covers their time. */
gboolean poller_submit(Poller *self, guint64 time, GError **error)
{
    Live *live = self->live;
    if (!submit(self, live->start_us + (gint64)(time / TICKS_A_MICROSECOND), error))
        return FALSE;
    self->turn++;
    double now = (double)MAX(time, self->due);
    double end = round(live->request->duration * TICKS_A_SECOND);
    double next = round((round(now / self->period) + 1) * self->period);
    self->due = now >= end ? G_MAXUINT64 : (guint64)MIN(next, end);
    return TRUE;
}

static gboolean is_settling(const Poller *self, guint64 time)
{
    return live_was_reset(self->live) && time < self->live->last_reset + SETTLING_TICKS;
}

static gboolean give_up(const Poller *self, UnitUser *user, GError **error)
{
    gboolean is_news = !user->is_given_up;
    return unit_user_give_up(user, error) && (!is_news || tell_of_giving_up(self, user, error));
}

/* Firmware that writes a counter with a selector wants it for something else. */
static gboolean note_meddling(const Poller *self, UnitUser *user, Odometer *odometer, guint64 time,
                              GError **error)
{
    if (is_settling(self, time) || odometer->meddlings++)
        return TRUE;
    if (odometer->counter->select.address)
        return give_up(self, user, error);
    return keep_running(self, user, error) &&
           tell(self, user, "the firmware has written a counter of ",
                ". Its count is left out where that is seen, and marked if it happens again.",
                error);
}

/* Adds to the reading, and sets `is_stuck` if a counter that was taken to wrap does not. */
static gboolean count(const Poller *self, UnitUser *user, const Visit *visit, const Batch *batch,
                      ReadingEvent *reading, Count *counts, gboolean *is_stuck, GError **error)
{
    for (guint i = 0; !user->is_given_up && i < user->seat_count; i++) {
        Odometer *odometer = &user->seats[i].odometer;
        Count one = {.counter = unit_user_event(user, i, visit->turn).id};
        gboolean is_sound = odometer_count(odometer, &visit->looks[i], batch, &one);
        odometer_move_on(odometer, visit->steps[i], &visit->looks[i], batch);
        *is_stuck |= one.doubts & COUNT_SATURATED && !odometer->counter->saturates &&
                     odometer->counter->clear.address && !odometer->meddlings;
        if (self->has_last && is_sound)
            counts[reading->count++] = one;
        else if (self->has_last && !note_meddling(self, user, odometer, reading->time, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean yield(Poller *self, const Poll *poll, guint64 time, GError **error)
{
    gboolean is_stuck = FALSE;
    for (guint i = 0; i < self->live->cores->len; i++) {
        const Core *core = self->live->cores->pdata[i];
        Count counts[MOST_EVENTS];
        Event event = {EVENT_READING,
                       .reading = {time, time - self->last_time, core->number, 0, counts}};
        for (guint j = 0; j < poll->users->len; j++) {
            UnitUser *user = poll->users->pdata[j];
            if (user->unit.core == core && !count(self, user, &poll->visits[j], poll->batch,
                                                  &event.reading, counts, &is_stuck, error))
                return FALSE;
        }
        if (event.reading.count && !live_emit(self->live, &event, error))
            return FALSE;
    }
    self->has_last = TRUE;
    self->last_time = time;
    return !is_stuck || set_up_again(self, error);
}

/* Fills in the visits, and gives what the cores say of themselves. */
static CoreStatus decode(const Poller *self, Poll *poll)
{
    gboolean is_in_step = poll->generation == self->generation && self->is_set_up;
    const guint32 *words = batch_words(poll->batch);
    for (guint i = 0; i < poll->users->len; i++)
        words = unit_user_decode(poll->users->pdata[i], words, is_in_step, &poll->visits[i]);
    CoreStatus all = {0};
    for (guint i = 0; i < self->live->cores->len; i++) {
        const Core *core = self->live->cores->pdata[i];
        CoreStatus one = core->status.count ? core->kind->decode_status(core, words) : all;
        all.was_reset |= one.was_reset;
        all.is_disarmed |= one.is_disarmed;
        words += core->status.count;
    }
    return all;
}

static gboolean judge(Poller *self, Poll *poll, guint64 time, GError **error)
{
    Live *live = self->live;
    CoreStatus status = poll->batch->fault ? (CoreStatus){.is_disarmed = TRUE} : decode(self, poll);
    if (status.was_reset && !live_note_reset(live, time, error))
        return FALSE;
    for (guint i = 0; i < poll->users->len; i++)
        if (unit_user_owes(poll->users->pdata[i]) && !give_up(self, poll->users->pdata[i], error))
            return FALSE;
    if (poll->generation != self->generation)
        return TRUE;
    if (status.was_reset || status.is_disarmed)
        return live_recover_from(live, poll->batch, status.was_reset, error) &&
               set_up_again(self, error);
    gboolean is_upset = !self->is_set_up || self->resets != live->resets;
    gboolean was_dark = FALSE;
    for (guint i = 0; !is_upset && i < poll->users->len; i++) {
        UnitUser *user = poll->users->pdata[i];
        was_dark |= poll->visits[i].was_dark;
        if (!poll->visits[i].was_changed || user->is_given_up)
            continue;
        if (!(is_upset = is_settling(self, time)) && !give_up(self, user, error))
            return FALSE;
    }
    if (is_upset)
        return set_up_again(self, error);
    self->dark_readings += was_dark ? 1 : 0;
    return was_dark || yield(self, poll, time, error);
}

/* Alone, it ran in the middle of its trip. Behind others, its end is better known than its start.
 * If it seems to have taken long, the host was probably slow to hear of that end. */
gboolean poller_take(Poller *self, guint64 *time, GError **error)
{
    Poll *poll = g_queue_peek_head(&self->polls);
    if (!port_wait(port_of(self), poll->batch, error))
        return FALSE;
    guint64 submitted = live_time_of(self->live, poll->batch->submitted_us);
    gboolean was_behind = *time > submitted;
    guint64 start = MAX(MAX(*time, submitted), self->last_time + 1);
    guint64 end = CLAMP(live_time_of(self->live, poll->batch->done_us), start,
                        start + (was_behind ? 4 : 2) * self->trip);
    if (was_behind)
        self->length = (7 * self->length + end - start) / 8;
    *time = end;
    if (!judge(self, poll, end - (was_behind ? MIN(end - start, self->length) : end - start) / 2,
               error))
        return FALSE;
    poll_free(g_queue_pop_head(&self->polls));
    return TRUE;
}

gboolean poller_read(Poller *self, GError **error)
{
    return poller_submit(self, live_now(self->live), error) &&
           poller_take(self, &(guint64){0}, error);
}

/* A change of turn that is split between two of the probe's packets takes longer than its accesses
 * do, and only the counter itself shows that. */
static double missed_share(const Poller *self, const Odometer *odometer)
{
    double by_accesses = (double)(odometer->misses * self->length) / self->accesses /
                         (double)MAX(self->last_time, 1);
    guint64 all = odometer->counted + odometer->skipped;
    return all < FEWEST_TO_JUDGE ? by_accesses
                                 : MAX(by_accesses, (double)odometer->skipped / (double)all);
}

static gboolean tell_of_misses(const Poller *self, GError **error)
{
    double share = 0;
    for (guint i = 0; i < self->users->len; i++) {
        const UnitUser *user = self->users->pdata[i];
        for (guint j = 0; j < user->seat_count; j++)
            share = MAX(share, missed_share(self, &user->seats[j].odometer));
    }
    return share < NOTABLE_SHARE ||
           live_notice(self->live, error,
                       "a counter misses events while it is cleared or changes turns, so counts "
                       "may be roughly %.1f%% too low.",
                       100 * share);
}

/* Readings are left under way only by a failure. */
gboolean poller_finish(Poller *self, GError **error)
{
    gboolean needs_last = self->has_last && self->due != G_MAXUINT64 && !self->polls.length;
    return (!needs_last || poller_read(self, error)) && tell_of_misses(self, error) &&
           (!self->dark_readings ||
            live_notice(
                self->live, error,
                "the chip's bus was off in sleep for %s reading%s, so others cover more time.",
                grouped(self->dark_readings).text, plural(self->dark_readings)));
}
