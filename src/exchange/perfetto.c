/* Chrome's Trace Event Format, in JSON, which Perfetto opens. Each core is a process, whose threads
 * are tracks. Slices on one track must nest, so zones have a track for each task. */
#include <math.h>

#include "exchange/format.h"
#include "profile/switches.h"
#include "profile/timeline.h"
#include "recording/reader.h"
#include "util/error.h"
#include "util/intern.h"
#include "util/text.h"

enum { MICROSECOND_PLACES = 3 };
enum { FIRMWARE = 1, FIRST_CORE = 2 }; /* processes */

/* The order of a process's tracks. */
typedef enum {
    RANK_FRAMES,
    RANK_TASKS,
    RANK_INTERRUPTS,
    RANK_ZONES,
    RANK_SAMPLES,
    RANK_NOTES
} Rank;

typedef struct {
    char *fields; /* of each of its events */
} Track;

typedef struct {
    Timeline timeline;
    EventSink sink;
    TurnListener turns;
    Export *export;
    guint64 from, to;   /* nanoseconds, as all times here are */
    GHashTable *tracks; /* process and name -> Track */
    GHashTable *processes;
    Map quoted;                    /* an interned name -> that in JSON */
    Map task_names, counter_names; /* a number -> where its interned name is kept */
    CpuFamily cpu;
    double clock_hz;
    guint64 flawed;
    gboolean has_hot_zones;
    Switches switches;
} Writer;

static const char *quoted(Writer *self, const char *name)
{
    char *text = map_get(&self->quoted, (guintptr)name, 0);
    if (!text) {
        GString *json = g_string_new("");
        append_json_string(json, name);
        map_add(&self->quoted, (guintptr)name, 0, text = g_string_free(json, FALSE));
    }
    return text;
}

static void describe(Writer *self, const char *what, guint process, guint thread, const char *name,
                     guint rank)
{
    GString *out = self->export->out;
    g_string_append_printf(
        out,
        ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%u,\"tid\":%u,\"args\":{\"name\":", what,
        process, thread);
    append_json_string(out, name);
    g_string_append_printf(out,
                           "}},\n{\"ph\":\"M\",\"name\":\"%s_sort_index\",\"pid\":%u,\"tid\":%u,"
                           "\"args\":{\"sort_index\":%u}}",
                           what, process, thread, rank);
}

/* Threads are numbered from above the processes, since a viewer takes one of the same number for
 * the main one. */
static const Track *track_of(Writer *self, guint process, Rank rank, const char *name)
{
    g_autofree char *key = g_strdup_printf("%u %d %s", process, rank, name);
    Track *track = g_hash_table_lookup(self->tracks, key);
    if (track)
        return track;
    if (g_hash_table_add(self->processes, GUINT_TO_POINTER(process))) {
        g_autofree char *core = g_strdup_printf("core %u", process - FIRST_CORE);
        describe(self, "process", process, 0, core, process);
    }
    guint thread = (1U << 16) + g_hash_table_size(self->tracks);
    describe(self, "thread", process, thread, name, rank);
    track = g_new(Track, 1);
    track->fields = g_strdup_printf(",\n{\"pid\":%u,\"tid\":%u,\"name\":", process, thread);
    g_hash_table_insert(self->tracks, g_steal_pointer(&key), track);
    return track;
}

/* Opens an event, and leaves it for more fields. `name` is interned. */
static GString *open_event(Writer *self, const Track *track, const char *name, const char *phase,
                           guint64 time)
{
    export_may_flush(self->export);
    GString *out = self->export->out;
    g_string_append(out, track->fields);
    g_string_append(out, quoted(self, name));
    g_string_append(out, phase);
    append_number(out, time, MICROSECOND_PLACES);
    return out;
}

#define PHASE(letter) ",\"ph\":\"" letter "\",\"ts\":"

/* `key` may be NULL. */
static void put_slice(Writer *self, const Track *track, const char *name, Span time,
                      const char *key, guint64 value)
{
    if (time.end < self->from || time.start >= self->to || time.end < time.start)
        return;
    time = (Span){MAX(time.start, self->from), MIN(time.end, self->to)};
    GString *out = open_event(self, track, name, PHASE("X"), time.start);
    append_number(g_string_append(out, ",\"dur\":"), time.end - time.start, MICROSECOND_PLACES);
    if (key) {
        append_number(
            g_string_append(g_string_append(g_string_append(out, ",\"args\":{\""), key), "\":"),
            value, 0);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '}');
}

static void put_value(Writer *self, guint32 core, const char *name, guint64 time, gint64 value)
{
    if (time >= self->from && time < self->to)
        g_string_append_printf(open_event(self,
                                          track_of(self, FIRST_CORE + core, RANK_NOTES, "counters"),
                                          name, PHASE("C"), time),
                               ",\"args\":{\"value\":%" G_GINT64_FORMAT "}}", value);
}

/* Takes over `text`, which is printable. */
static void put_note(Writer *self, const char *kind, guint64 time, char *text)
{
    if (time >= self->from && time < self->to) {
        GString *out = open_event(self, track_of(self, FIRMWARE, RANK_NOTES, "notes"),
                                  interned(kind), PHASE("i"), time);
        append_json_string(g_string_append(out, ",\"s\":\"t\",\"args\":{\"text\":"), text);
        g_string_append(out, "}}");
    }
    g_free(text);
}

static guint64 time_of(const Writer *self, guint64 ticks)
{
    return nanoseconds_of((double)ticks / self->clock_hz);
}

static void keep_name(Map *names, guint64 number, const char *name)
{
    if (!map_get(names, number, 0))
        map_add(names, number, 0, g_new(const char *, 1));
    *(const char **)map_get(names, number, 0) = interned_printable(name);
}

static const char *name_in(const Map *names, guint64 number, const char *kind)
{
    const char *const *name = map_get(names, number, 0);
    g_autofree char *otherwise =
        name ? NULL : g_strdup_printf("%s %" G_GUINT64_FORMAT, kind, number);
    return name ? *name : interned(otherwise);
}

#define WRITER_OF(member) ((Writer *)(void *)((char *)(member)-G_STRUCT_OFFSET(Writer, member)))

static void take_turn(TurnListener *turns, guint core, const Account *account, Span ticks)
{
    Writer *self = WRITER_OF(turns);
    Span time = {time_of(self, ticks.start), time_of(self, ticks.end)};
    if (account->figures.is_interrupt) {
        g_autofree char *name = cpu_interrupt_name(self->cpu, (guint32)account->number);
        put_slice(self, track_of(self, FIRST_CORE + core, RANK_INTERRUPTS, "interrupts"),
                  interned(name), time, NULL, 0);
    } else {
        put_slice(self, track_of(self, FIRST_CORE + core, RANK_TASKS, "tasks"),
                  name_in(&self->task_names, account->number, "task"), time, NULL, 0);
    }
}

static gboolean is_of_lost_events(const Event *event)
{
    return event->type == EVENT_SCHEDULE &&
           (event->schedule.kind == SCHEDULE_DROPPED || event->schedule.kind == SCHEDULE_LOST);
}

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    (void)error;
    Writer *self = WRITER_OF(sink);
    const ReadingEvent *reading = &event->reading;
    if (event->type == EVENT_CLOCK && !event->clock.id)
        self->clock_hz = (double)event->clock.hz;
    else if (event->type == EVENT_METHOD)
        self->cpu = event->method.cpu;
    else if (event->type == EVENT_TASK)
        keep_name(&self->task_names, event->task.id, event->task.name);
    else if (event->type == EVENT_COUNTER)
        keep_name(&self->counter_names, event->counter.id, event->counter.name);
    if (self->clock_hz <= 0)
        return TRUE;
    switches_take(&self->switches, event);
    if (is_of_lost_events(event))
        put_note(self, "lost", time_of(self, event->schedule.time),
                 g_strdup_printf("%s events", grouped(event->schedule.subject).text));
    else if (event->type == EVENT_TEXT)
        put_note(self, "console", time_of(self, event->text.time),
                 text_printable(event->text.bytes, (gssize)event->text.length, ""));
    else if (event->type == EVENT_RESET)
        put_note(self, "reset", time_of(self, event->reset_time), g_strdup("the target restarted"));
    else if (event->type == EVENT_LOSS)
        put_note(self, "lost", time_of(self, event->loss.time),
                 g_strdup_printf("%s samples", grouped(event->loss.weight).text));
    /* A viewer draws a value from its time on. */
    for (guint i = 0; event->type == EVENT_READING && i < reading->count; i++)
        put_value(self, reading->core,
                  name_in(&self->counter_names, reading->counts[i].counter, "counter"),
                  time_of(self, reading->time - MIN(reading->elapsed, reading->time)),
                  (gint64)reading->counts[i].value);
    return TRUE;
}

static void take_zone(MarkListener *listener, const ZoneRun *run)
{
    Writer *self = (Writer *)listener;
    g_autofree char *name =
        run->task ? g_strconcat("zones in ", name_in(&self->task_names, run->task, "task"), NULL)
        : run->handlers ? g_strdup_printf("zones in handlers, level %u", run->handlers)
                        : g_strdup("zones");
    /* Two tasks can have one name. */
    g_autofree char *unique =
        run->task ? g_strdup_printf("%s (%" G_GUINT64_FORMAT ")", name, run->task) : NULL;
    put_slice(self,
              track_of(self, run->task ? FIRMWARE : FIRST_CORE + run->core, RANK_ZONES,
                       unique ? unique : name),
              run->name, (Span){time_of(self, run->begin), time_of(self, run->end)}, "own_ns",
              nanoseconds_of(run->ticks / self->clock_hz));
}

static void take_hot_zone(MarkListener *listener, const char *name, const HotZoneEvent *runs)
{
    (void)name, (void)runs;
    ((Writer *)listener)->has_hot_zones = TRUE;
}

static void take_flaw(MarkListener *listener, const char *name, Flaw flaw, guint64 time)
{
    (void)name, (void)flaw;
    ((Writer *)listener)->flawed +=
        timeline_in_range(&((Writer *)listener)->timeline, time) ? 1 : 0;
}

static void take_frame(MarkListener *listener, const FrameRun *frame)
{
    Writer *self = (Writer *)listener;
    g_autofree char *name = g_strconcat("frames: ", frame->name, NULL);
    put_slice(self, track_of(self, FIRMWARE, RANK_FRAMES, name), frame->name,
              (Span){time_of(self, frame->begin), time_of(self, frame->end)}, NULL, 0);
}

static void take_value(MarkListener *listener, const char *name, const MarkEvent *mark)
{
    Writer *self = (Writer *)listener;
    put_value(self, mark->core, name, time_of(self, mark->time), mark->value);
}

/* Samples in a row that have one name. */
typedef struct {
    const Track *track;
    const char *name;
    Span time;
    guint64 weight;
} Stretch;

static void extend(Writer *self, Stretch *stretch, const char *name, Span time, guint64 weight)
{
    if (name != stretch->name || time.start != stretch->time.end) {
        if (stretch->name)
            put_slice(self, stretch->track, stretch->name, stretch->time, "samples",
                      stretch->weight);
        *stretch = (Stretch){stretch->track, name, time};
    }
    stretch->time.end = time.end;
    stretch->weight += weight;
}

/* A sample stands for the time since the last, unless that is far more than its weight allows. */
static void write_samples(Writer *self, guint core_index)
{
    enum { LONGEST_IN_PERIODS = 4 };
    const Ledger *ledger = self->export->ledger;
    guint process = FIRST_CORE + g_array_index(ledger->cores, guint32, core_index) % (1U << 15);
    double period = export_period(self->export);
    Stretch contexts = {
        ledger->has_contexts ? track_of(self, process, RANK_SAMPLES, "sampled contexts") : NULL};
    Stretch functions = {track_of(self, process, RANK_SAMPLES, "sampled functions")};
    g_auto(SpoolReader) reader = ledger_read(ledger, core_index);
    guint64 last = NO_TIME;
    for (Entry entry; ledger_next(ledger, &reader, &entry);) {
        if (entry.time == NO_TIME)
            continue;
        guint64 end = last == NO_TIME ? entry.time : MAX(entry.time, last);
        guint64 length = nanoseconds_of(period * (double)entry.weight);
        gboolean is_joined =
            last != NO_TIME && (period == 0 || (end - last) / LONGEST_IN_PERIODS <= length);
        Span time = {is_joined ? last : end - MIN(length, end), end};
        extend(self, &functions, entry.path->site->routine->name, time, entry.weight);
        if (contexts.track)
            extend(self, &contexts, entry.path->strand->name, time, entry.weight);
        last = end;
    }
    extend(self, &functions, NULL, (Span){0}, 0);
    extend(self, &contexts, NULL, (Span){0}, 0);
}

static void track_free(gpointer track)
{
    g_free(((Track *)track)->fields);
    g_free(track);
}

static void write_events(Writer *self)
{
    Export *export = self->export;
    RecordingHealth health;
    g_autoptr(GError) cause = NULL;
    Waiting waiting = {0};
    switches_init(&self->switches, &waiting, &export->profile->query, &self->turns);
    if (recording_read(export->recording, &self->sink, NULL, &health, &cause) &&
        export->profile->summary.has_marks)
        (void)timeline_read(&self->timeline, export->recording, &export->images, "export", &cause);
    switches_finish(&self->switches);
    switches_clear(&self->switches);
    for (guint i = 0; i < export->ledger->cores->len; i++)
        write_samples(self, i);
    if (cause)
        remark(export, "%s", cause->message);
    g_autofree char *too_deep = waiting.too_deep ? waiting_explain_depth() : NULL;
    if (too_deep)
        remark(export, "%s", too_deep);
    if (self->flawed)
        remark(export, "left out %s run%s of zones that were unbalanced or cut.",
               grouped(self->flawed).text, plural(self->flawed));
    if (self->has_hot_zones)
        remark(export, "left out the hot zones, of which the agent sends only statistics.");
}

static void write_trace(Export *export)
{
    const Query *query = &export->profile->query;
    g_auto(MarkFacts) facts;
    mark_facts_init(&facts);
    g_autoptr(GHashTable) tracks =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, track_free);
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    g_autofree Writer *self = g_new(Writer, 1);
    *self = (Writer){{{take_zone, take_hot_zone, take_flaw, take_frame, .value = take_value},
                      .query = query,
                      .facts = &facts},
                     {take},
                     {take_turn},
                     export,
                     query->has_range ? nanoseconds_of(query->from) : 0,
                     query->has_range && isfinite(query->to) ? nanoseconds_of(query->to) : NO_TIME,
                     tracks,
                     processes};
    g_hash_table_add(processes, GUINT_TO_POINTER(FIRMWARE));
    g_string_append_printf(export->out,
                           "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                           "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"tid\":0,\"args\":{"
                           "\"name\":\"firmware\"}}",
                           FIRMWARE);
    write_events(self);
    g_string_append(export->out, "\n]}\n");
    map_clear(&self->quoted, g_free);
    map_clear(&self->task_names, g_free);
    map_clear(&self->counter_names, g_free);
}

static gboolean check(const Export *export, GError **error)
{
    const Summary *summary = &export->profile->summary;
    return summary->timed || summary->has_marks || export->ledger->has_readings ||
           export->ledger->has_switches ||
           fail(error,
                "perfetto draws a timeline, and nothing in %s has a time.\nspeedscope and pprof "
                "need none.",
                export->recording);
}

const Format format_perfetto = {"perfetto",
                                .check = check,
                                .write = write_trace,
                                .plan = {KEEP_BY_CORE},
                                .carries = CARRIES_TIMES | CARRIES_CONTEXTS | CARRIES_COUNTERS |
                                           CARRIES_MARKS | CARRIES_SWITCHES | CARRIES_LOSS,
                                .is_of_a_whole_run = TRUE};
