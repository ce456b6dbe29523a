/* The `pc` method: reads each core's PC register as fast as the wire allows.
 *
 * A round is one batch, in which the cores take short turns. Several rounds are under way, so the
 * wire never waits. Their lengths and the pauses before them are random, so that no loop in the
 * firmware keeps in step. One is cut short where a reading of counters is due. */
#include <math.h>

#include "capture/live.h"
#include "capture/poller.h"
#include "capture/slice.h"
#include "util/error.h"
#include "util/text.h"

enum { ROUNDS_UNDER_WAY = 8, ROUND_MICROSECONDS = 5000, TRIAL_SAMPLES = 64, TRIALS = 16 };
enum { FASTEST_PACED_HZ = 200, LEAST_TURN = 4, TURN_TO_SWITCH = 8 };
enum { FURTHEST_READING_TICKS = 3 * ROUND_MICROSECONDS * TICKS_A_MICROSECOND };

typedef struct {
    Batch *batch;
    guint turns, turn_samples; /* of each core */
    guint total;
    guint64 length;       /* in ticks, as planned */
    gboolean has_reading; /* of counters, which follows it */
} Round;

/* A core's samples, and which of them are kept under a rate. */
typedef struct {
    Slicer slicer;
    double time, due, next_period; /* in ticks, of which each sample has its share */
    guint64 first_pc;
    gboolean has_moved;
} Lane;

typedef struct {
    Live live;
    Lane *lanes;
    guint lane_count;
    GQueue rounds;
    guint slice_samples; /* of each core in a round, on average */
    double spacing;      /* ticks from sample to sample on a busy wire, on average */
    guint64 time;        /* of the last sample */
    gboolean is_paced;
} Sampler;

static void round_free(gpointer round)
{
    batch_free(((Round *)round)->batch);
    g_free(round);
}

static guint about(GRand *random, guint mean)
{
    return mean / 2 + (guint)g_rand_int_range(random, 0, (gint)mean + 1);
}

static guint choose_count(const Sampler *self, guint mean)
{
    return mean > LEAST_TURN ? about(self->live.random, mean) : mean;
}

/* Takes `count` samples of each core, or a few less. */
static Round *submit_round(Sampler *self, guint count, GError **error)
{
    GRand *random = self->live.random;
    Round *round = g_new0(Round, 1);
    round->batch = batch_new();
    g_queue_push_tail(&self->rounds, round);
    batch_add(round->batch, ACCESS_PAUSE, (Place){0},
              self->is_paced ? 0 : (guint32)g_rand_int_range(random, 1, MOST_PAUSE_CLOCKS));
    guint turn =
        about(random, MAX(LEAST_TURN, TURN_TO_SWITCH * self->live.target->port->switch_reads));
    round->turns = self->lane_count > 1 ? MAX(count / turn, 1) : 1;
    round->turn_samples = count / round->turns;
    round->total = round->turns * round->turn_samples * self->lane_count;
    for (guint left = round->turns; left; left--)
        for (guint i = 0; i < self->lane_count; i++)
            slice_add_turn(&self->lanes[i].slicer, round->batch, round->turn_samples, left == 1);
    return port_submit(self->live.target->port, round->batch, error) ? round : NULL;
}

/* Waits for it, and leaves each core's part in its slicer. After a fault no core seems armed. */
static gboolean read_round(Sampler *self, const Round *round, GError **error)
{
    if (!port_wait(self->live.target->port, round->batch, error))
        return FALSE;
    const guint32 *words = batch_words(round->batch);
    for (guint left = round->turns; left; left--) {
        for (guint i = 0; i < self->lane_count; i++) {
            Slicer *slicer = &self->lanes[i].slicer;
            if (round->batch->fault)
                slicer->status = (CoreStatus){.is_disarmed = TRUE};
            else
                words = slice_read_turn(slicer, words, round->turn_samples, left == 1);
        }
    }
    return TRUE;
}

/* An idle core's PC stands still, so all that can be asked is that the register shows one, or that
 * the core is asleep. */
static gboolean check_register(Live *live, Core *core, GError **error)
{
    g_auto(Slicer) slicer = slicer_new(core, live->request->images, NULL);
    g_autoptr(Batch) batch = batch_new();
    slice_add_turn(&slicer, batch, TRIAL_SAMPLES, TRUE);
    gboolean works = FALSE;
    gboolean is_absent = TRUE;
    for (guint trial = 0; !works && trial < TRIALS; trial++) {
        if (!port_run(core->port, batch, TRIALS, error))
            return FALSE;
        if (batch->fault)
            return fail(error, "%s of core %u cannot be read: %s.\n%s", core->kind->register_name,
                        core->number, fault_text(batch->fault), core->kind->instead);
        slice_read_turn(&slicer, batch_words(batch), TRIAL_SAMPLES, TRUE);
        for (guint i = 0; i < TRIAL_SAMPLES; i++) {
            Reading reading = g_array_index(slicer.observations, Observation, i).reading;
            is_absent &=
                reading.state == (core->kind->sleep_reads_zero ? STATE_ASLEEP : STATE_RESET);
            works |= reading.state != STATE_RESET && (reading.pc || slicer.status.is_asleep);
        }
    }
    if (works)
        return TRUE;
    return fail(
        error,
        is_absent
            ? "core %u lacks %s, which reads 0.\n%s"
            : "core %u runs, but %s shows nothing. The chip may forbid watching its code.\n%s",
        core->number, core->kind->register_name, core->kind->instead);
}

/* The rounds are not kept. The first only fills the wire, and the slicers learn where the cores
 * sleep. */
static gboolean measure_wire(Sampler *self, guint samples, GError **error)
{
    for (guint i = 0; i < ROUNDS_UNDER_WAY; i++)
        if (!submit_round(self, choose_count(self, samples), error))
            return FALSE;
    gint64 first_done = 0;
    guint total = 0;
    gboolean has_fault = FALSE;
    while (self->rounds.length) {
        Round *round = g_queue_peek_head(&self->rounds);
        if (!read_round(self, round, error))
            return FALSE;
        has_fault |= round->batch->fault != FAULT_NONE;
        total += first_done ? round->total : 0;
        first_done = first_done ? first_done : round->batch->done_us;
        self->spacing = (double)MAX(round->batch->done_us - first_done, 1) * TICKS_A_MICROSECOND /
                        MAX(total, 1);
        round_free(g_queue_pop_head(&self->rounds));
    }
    guint round_us = MAX(ROUND_MICROSECONDS, self->live.target->port->slice_us);
    self->slice_samples = (guint)CLAMP(round_us * TICKS_A_MICROSECOND / self->spacing, 2, 4096);
    return !has_fault || live_recover(&self->live, error);
}

/* Under a rate, one sample at random is kept from each period. */
static gboolean keeps(Sampler *self, Lane *lane, guint64 time, guint64 spacing)
{
    const LiveRequest *request = self->live.request;
    if (self->is_paced)
        return TRUE;
    if ((double)time > request->duration * TICKS_A_SECOND)
        return FALSE;
    lane->time += (double)spacing;
    if (!request->rate_hz || lane->time < lane->due)
        return !request->rate_hz;
    double period = (double)TICKS_A_SECOND / request->rate_hz;
    lane->next_period += period;
    lane->due = lane->next_period + g_rand_double(self->live.random) * period;
    return TRUE;
}

/* These two spread a core's samples evenly over the round. */
static gboolean lose(Sampler *self, Lane *lane, guint count, guint64 spacing, GError **error)
{
    Event loss = {EVENT_LOSS, .loss = {self->time, LOST_ON_LINK, 0}};
    for (; count; count--)
        loss.loss.weight += keeps(self, lane, loss.loss.time += spacing, spacing) ? 1 : 0;
    return !loss.loss.weight || live_emit(&self->live, &loss, error);
}

static gboolean emit_slice(Sampler *self, Lane *lane, guint count, guint64 spacing, GError **error)
{
    Live *live = &self->live;
    const Core *core = lane->slicer.core;
    Event event = {
        EVENT_SAMPLE,
        .sample = {{.weight = 1, .core = core->number, .timing = TIME_INTERPOLATED}, self->time}};
    for (guint i = 0; i < count; i++) {
        const Observation *one = &g_array_index(lane->slicer.observations, Observation, i);
        if (!keeps(self, lane, event.sample.time += spacing, spacing))
            continue;
        event.sample.how.state = one->reading.state;
        event.sample.how.context = one->context;
        /* Only a running core has a PC. The last one costs nothing to store again. */
        if (one->reading.state == STATE_RUNNING)
            event.sample.pc = one->reading.pc;
        lane->first_pc = lane->first_pc ? lane->first_pc : event.sample.pc;
        lane->has_moved |= one->reading.state != STATE_RUNNING || event.sample.pc != lane->first_pc;
        if ((live->tasks &&
             !tasks_introduce(live->tasks, core, one->context.task, live->sink, error)) ||
            !live_emit(live, &event, error))
            return FALSE;
    }
    return TRUE;
}

/* A round began when the one before ended, unless it was submitted later. It ended when we heard of
 * it, unless that took so long that the host must have been busy elsewhere. Gives its spacing. */
static gboolean place_in_time(Sampler *self, const Round *round, guint64 *spacing, GError **error)
{
    Live *live = &self->live;
    guint64 start = MAX(self->time, live_time_of(live, round->batch->submitted_us));
    guint64 end = MAX(start, live_time_of(live, round->batch->done_us));
    double measured = (double)(end - start) / round->total;
    if (self->is_paced) { /* its one sample is in the middle of the trip there and back */
        *spacing = (guint64)(measured / 2);
    } else {
        *spacing = (guint64)MIN(measured, 2 * self->spacing);
        /* One that was cut short says little. */
        double weight =
            MIN((double)round->total / (self->slice_samples * self->lane_count), 1) / 16;
        self->spacing += round->batch->fault ? 0 : ((double)*spacing - self->spacing) * weight;
    }
    guint64 gap = self->is_paced ? 0 : start - self->time;
    self->time = start;
    return live_account(live, start, 0, gap, error);
}

static gboolean take_round(Sampler *self, const Round *round, GError **error)
{
    Live *live = &self->live;
    guint64 spacing = 0;
    if (!read_round(self, round, error) || !place_in_time(self, round, &spacing, error))
        return FALSE;
    gboolean was_reset = FALSE;
    gboolean needs_arming = FALSE;
    for (Lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
        CoreStatus status = lane->slicer.status;
        was_reset |= status.was_reset;
        needs_arming |= status.was_reset || status.is_disarmed;
        if ((status.was_reset && !live_note_reset(live, self->time, error)) ||
            !(status.is_disarmed ? lose : emit_slice)(self, lane, round->total / self->lane_count,
                                                      spacing * self->lane_count, error))
            return FALSE;
    }
    self->time += spacing * round->total;
    return !needs_arming || live_recover_from(live, round->batch, was_reset, error);
}

/* No samples are taken meanwhile. */
static gboolean take_reading(Sampler *self, GError **error)
{
    guint64 start = self->time;
    if (!poller_take(self->live.poller, &self->time, error))
        return FALSE;
    return live_account(&self->live, self->time, 0, self->time - start, error);
}

static gboolean take_oldest(Sampler *self, GError **error)
{
    const Round *round = g_queue_peek_head(&self->rounds);
    if (!take_round(self, round, error) || (round->has_reading && !take_reading(self, error)))
        return FALSE;
    round_free(g_queue_pop_head(&self->rounds));
    return TRUE;
}

static gboolean sample_paced(Sampler *self, GError **error)
{
    Pace pace = {TICKS_A_SECOND / self->live.request->rate_hz};
    for (gboolean goes_on = TRUE;;) {
        if (!live_await(&self->live, &pace, &goes_on, error))
            return FALSE;
        if (!goes_on)
            return TRUE;
        if (!submit_round(self, 1, error) || !take_oldest(self, error))
            return FALSE;
    }
}

/* `planned` is for how long the rounds under way will keep the wire busy. */
static Round *submit_next(Sampler *self, guint64 planned, GError **error)
{
    Poller *poller = self->live.poller;
    guint count = choose_count(self, self->slice_samples);
    const Round *newest = g_queue_peek_tail(&self->rounds);
    guint64 start = live_now(&self->live);
    if (newest && !newest->batch->is_done)
        start = MAX(start, self->time + planned);
    double room =
        poller ? ((double)poller_due(poller) - (double)start) / self->spacing / self->lane_count
               : INFINITY;
    gboolean has_reading = room < count + LEAST_TURN;
    Round *round = submit_round(self, has_reading ? (guint)MAX(room, 2) : count, error);
    if (!round)
        return NULL;
    round->length = (guint64)(round->total * self->spacing);
    if (!has_reading)
        return round;
    if (!poller_submit(poller, start + round->length, error))
        return NULL;
    round->has_reading = TRUE;
    round->length += poller_length(poller);
    return round;
}

/* The further ahead a reading is planned, the further off its time it comes. */
static gboolean has_room(const Sampler *self, guint64 planned)
{
    return self->rounds.length < ROUNDS_UNDER_WAY &&
           (!self->live.poller || self->rounds.length < 2 || planned < FURTHEST_READING_TICKS);
}

static gboolean sample_flat_out(Sampler *self, GError **error)
{
    guint64 planned = 0;
    if (!live_tend_counters(&self->live, error))
        return FALSE;
    for (;;) {
        while (has_room(self, planned) &&
               !live_is_over(&self->live, live_now(&self->live) + planned)) {
            const Round *round = submit_next(self, planned, error);
            if (!round)
                return FALSE;
            planned += round->length;
        }
        const Round *oldest = g_queue_peek_head(&self->rounds);
        if (!oldest)
            return TRUE;
        planned -= oldest->length;
        if (!take_oldest(self, error))
            return FALSE;
    }
}

static gboolean prepare(Sampler *self, GError **error)
{
    Live *live = &self->live;
    self->lane_count = live->cores->len;
    for (guint i = 0; i < self->lane_count; i++)
        self->lanes[i].slicer =
            slicer_new(live->cores->pdata[i], live->request->images, live->tasks);
    if (!measure_wire(self, TRIAL_SAMPLES / 2, error) ||
        !measure_wire(self, self->slice_samples, error))
        return FALSE;
    guint32 rate_hz = live->request->rate_hz;
    guint64 most_hz = (guint64)(TICKS_A_SECOND / self->spacing / self->lane_count);
    self->is_paced = rate_hz && rate_hz <= FASTEST_PACED_HZ;
    return rate_hz <= most_hz ||
           fail(error,
                "-F %u: this link carries about %s samples a second for each core.\n"
                "Leave -F out to take them all, or raise --clock.",
                rate_hz, grouped(most_hz).text);
}

static gboolean warn_of_frozen(const Sampler *self, GError **error)
{
    for (const Lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++)
        if (lane->first_pc && !lane->has_moved &&
            !live_notice(&self->live, error,
                         "the PC of core %u never moved. Either the core waits there, or %s does "
                         "not follow it.",
                         lane->slicer.core->number, lane->slicer.core->kind->register_name))
            return FALSE;
    return TRUE;
}

static gboolean run(Sampler *self, GError **error)
{
    const LiveRequest *request = self->live.request;
    MethodEvent method = {method_name(METHOD_PC), .rate_hz = request->rate_hz,
                          .lacks_contexts = !request->tasks};
    if (!prepare(self, error) || !live_start(&self->live, method, error))
        return FALSE;
    gboolean sampled = self->is_paced ? sample_paced(self, error) : sample_flat_out(self, error);
    return live_finish(&self->live, self->time, sampled ? error : NULL) && sampled &&
           warn_of_frozen(self, error);
}

gboolean pc_capture_run(Target *target, const LiveRequest *request, EventSink *sink, GError **error)
{
    g_autofree Lane *lanes = g_new0(Lane, target->cores->len);
    Sampler self = {.lanes = lanes};
    gboolean done =
        live_open(&self.live, target, request, sink, check_register, error) && run(&self, error);
    /* The port may still fill in those that are under way. */
    if (self.rounds.length)
        port_wait(target->port, ((Round *)g_queue_peek_tail(&self.rounds))->batch, NULL);
    g_queue_clear_full(&self.rounds, round_free);
    for (guint i = 0; i < self.lane_count; i++)
        slicer_clear(&self.lanes[i].slicer);
    live_clear(&self.live);
    return done;
}
