#include "capture/agent_events.h"

#include "core/wire.h"

enum { MOST_HELD = 4096, TIME_BITS = 48 };

typedef struct {
    WireFrame frame;
    guint8 body[];
} Held;

typedef struct {
    GQueue held;
    gboolean has_totals;
    gboolean in_step; /* nothing is missing since the last restatement */
    guint8 next_sequence;
    guint32 events, dropped; /* how far the agent's totals have been accounted for */
    gint64 time;             /* of the last record; negative before the first sample */
    TaskSlots slots;
} Stream;

struct AgentEvents {
    EventSink *sink;
    AgentTasks *tasks;
    guint32 serial;
    Stream streams[WIRE_MAX_CORES];
};

typedef struct {
    guint kind;
    guint32 value, step;
    Cursor bytes;
} Record;

/* A frame, opened. */
typedef struct {
    guint32 events, dropped; /* totals, if it restates */
    Cursor records;
    gint64 start;
} Contents;

AgentEvents *agent_events_new(EventSink *sink, AgentTasks *tasks)
{
    AgentEvents *self = g_new0(AgentEvents, 1);
    self->sink = sink;
    self->tasks = tasks;
    return self;
}

void agent_events_free(AgentEvents *self)
{
    for (guint core = 0; core < WIRE_MAX_CORES; core++)
        g_queue_clear_full(&self->streams[core].held, g_free);
    g_free(self);
}

static Record take_record(Cursor *in)
{
    guint32 head = (guint32)cursor_varint(in);
    Record record = {head & ((1U << WIRE_EVENT_BITS) - 1), head >> WIRE_EVENT_BITS};
    record.step = (guint32)cursor_varint(in);
    if (record.kind >= WIRE_EVENT_TASK)
        record.bytes = cursor_split(in, record.value);
    return record;
}

/* A frame gives the low bits of its last record's time. `records` is overrun if it is malformed. */
static Contents open_frame(const WireFrame *frame, const AgentDecoder *samples)
{
    Contents contents = {.records = frame->body};
    if (frame->restates) {
        contents.events = (guint32)cursor_varint(&contents.records);
        contents.dropped = (guint32)cursor_varint(&contents.records);
    }
    guint64 end = (guint64)frame->periods << 32 | frame->time;
    const guint spare = 64 - TIME_BITS;
    gint64 ahead = (gint64)((end - agent_decoder_agent_time(samples)) << spare) >> spare;
    guint64 time = agent_decoder_time(samples) + (guint64)ahead;
    Cursor in = contents.records;
    while (cursor_left(&in))
        time -= take_record(&in).step;
    contents.start = (gint64)time;
    contents.records.overrun = in.overrun;
    return contents;
}

static gboolean emit(AgentEvents *self, guint core, ScheduleKind kind, guint64 subject,
                     GError **error)
{
    ScheduleEvent event = {(guint64)MAX(self->streams[core].time, 0), subject, kind, core,
                           self->serial++ % SCHEDULE_SERIALS};
    return self->sink->take(self->sink, &(Event){EVENT_SCHEDULE, .schedule = event}, error);
}

static gboolean emit_record(AgentEvents *self, guint core, const Record *record, GError **error)
{
    Stream *stream = &self->streams[core];
    guint64 task = task_in_slot(&stream->slots, record->value);
    switch (record->kind) {
    case WIRE_EVENT_RUNS:
        return emit(self, core, SCHEDULE_RUNS, task, error);
    case WIRE_EVENT_STILL_RUNS:
        return emit(self, core, SCHEDULE_STILL_RUNS, task, error);
    case WIRE_EVENT_READY:
        return emit(self, core, SCHEDULE_READY, task, error);
    case WIRE_EVENT_BLOCKED:
        return emit(self, core, SCHEDULE_BLOCKED, task, error);
    case WIRE_EVENT_GONE:
        return emit(self, core, SCHEDULE_GONE, task, error);
    case WIRE_EVENT_ENTER:
        return emit(self, core, SCHEDULE_ENTER, record->value, error);
    case WIRE_EVENT_LEAVE:
        return emit(self, core, SCHEDULE_LEAVE, record->value, error);
    case WIRE_EVENT_TIME:
        return emit(self, core, SCHEDULE_TIME, 0, error);
    case WIRE_EVENT_TASK:
        return agent_tasks_introduce(self->tasks, &stream->slots, record->bytes, error);
    default:
        return TRUE;
    }
}

/* Totals that have gone back are from after a reset. */
static gboolean restate(AgentEvents *self, guint core, const Contents *contents, GError **error)
{
    Stream *stream = &self->streams[core];
    gint32 missing = stream->has_totals ? (gint32)(contents->events - stream->events) : 0;
    guint32 all = (guint32)MAX(missing, 0);
    guint32 dropped = MIN(contents->dropped - stream->dropped, all);
    stream->has_totals = stream->in_step = TRUE;
    stream->events = contents->events;
    stream->dropped = contents->dropped;
    stream->slots = (TaskSlots){0};
    return (!dropped || emit(self, core, SCHEDULE_DROPPED, dropped, error)) &&
           (all == dropped || emit(self, core, SCHEDULE_LOST, all - dropped, error));
}

static gboolean decode(AgentEvents *self, const WireFrame *frame, Contents contents, GError **error)
{
    guint core = frame->core;
    Stream *stream = &self->streams[core];
    gboolean follows = frame->sequence == stream->next_sequence && !contents.records.overrun &&
                       contents.start >= stream->time &&
                       (!frame->restates || contents.events == stream->events);
    stream->next_sequence = (guint8)(frame->sequence + 1);
    if (stream->in_step && !follows) {
        stream->in_step = FALSE;
        if (!emit(self, core, SCHEDULE_GAP, 0, error))
            return FALSE;
    }
    if (contents.records.overrun || !(stream->in_step || frame->restates))
        return TRUE;
    stream->time = contents.start;
    if (frame->restates && !restate(self, core, &contents, error))
        return FALSE;
    while (cursor_left(&contents.records)) {
        Record record = take_record(&contents.records);
        stream->time = (gint64)((guint64)stream->time + record.step);
        stream->events += record.kind < WIRE_EVENT_STILL_RUNS;
        if (!emit_record(self, core, &record, error))
            return FALSE;
    }
    return TRUE;
}

static void hold(Stream *stream, const WireFrame *frame)
{
    gsize size = cursor_left(&frame->body);
    Held *held = g_malloc(sizeof *held + size);
    held->frame = *frame;
    held->frame.body = cursor_over(memcpy(held->body, frame->body.at, size), size);
    g_queue_push_tail(&stream->held, held);
    if (stream->held.length > MOST_HELD)
        g_free(g_queue_pop_head(&stream->held));
}

gboolean agent_events_take(AgentEvents *self, const WireFrame *frame, const AgentDecoder *samples,
                           GError **error)
{
    Stream *stream = &self->streams[frame->core];
    if (samples && !stream->held.length) {
        Contents contents = open_frame(frame, samples);
        gboolean may_follow_reset =
            contents.start < stream->time || (frame->restates && contents.events == 0);
        if (!may_follow_reset)
            return decode(self, frame, contents, error);
    }
    hold(stream, frame);
    return TRUE;
}

gboolean agent_events_release(AgentEvents *self, guint core, const AgentDecoder *samples,
                              GError **error)
{
    GQueue *queue = &self->streams[core].held;
    while (samples && queue->length) {
        g_autofree Held *held = g_queue_pop_head(queue);
        if (!decode(self, &held->frame, open_frame(&held->frame, samples), error))
            return FALSE;
    }
    return TRUE;
}
