#include "capture/agent.h"

#include "capture/agent_calls.h"
#include "capture/agent_command.h"
#include "capture/agent_counters.h"
#include "capture/agent_coverage.h"
#include "capture/agent_events.h"
#include "capture/agent_readings.h"
#include "capture/console.h"
#include "capture/dump_notice.h"
#include "capture/text_mode.h"
#include "capture/utf16.h"
#include "extra/messages_wire.h"
#include "util/error.h"
#include "util/text.h"

/* An agent with counters has told of them by then. */
enum { ANNOUNCEMENT_SECONDS = 3 };
enum { MOST_EARLY_MESSAGES = 1 << 14 };

struct AgentCapture {
    AgentRequest request;
    Link *link;
    EventSink *sink;
    AgentTasks *tasks;
    AgentNotes *notes;
    AgentEvents *events;
    AgentCounters counters;
    AgentReadings *readings;
    AgentCalls *calls;
    AgentCoverage *coverage;
    GPtrArray *early;                       /* messages from before the first restatement */
    AgentDecoder *decoders[WIRE_MAX_CORES]; /* each from its core's first wanted restatement on */
    const AgentDecoder *leader;             /* the first of them */
    gboolean has_spoken[WIRE_MAX_CORES], has_restated[WIRE_MAX_CORES];
    Utf16Filter utf16;
    Console console;
    TextMode text_mode;
    gboolean buffer_filled;
    gboolean overwritten[WIRE_MAX_CORES]; /* all that came before the core's next restatement */
    guint64 frames;

    gboolean met;      /* a restatement has come */
    Restatement first; /* that one */
    AgentSettings wanted;
    gboolean commanded, begun;
    gboolean is_triggered, said_left_out; /* the former of the samples that are recorded */
};

AgentCapture *agent_capture_new(const AgentRequest *request, Link *link, EventSink *sink)
{
    AgentCapture *self = g_new0(AgentCapture, 1);
    self->request = *request;
    self->link = link;
    self->sink = sink;
    self->tasks = agent_tasks_new(sink);
    self->events = agent_events_new(sink, self->tasks);
    self->counters = (AgentCounters){&self->request.counters, link};
    self->readings = agent_readings_new(sink, &self->counters.inventory);
    self->calls = agent_calls_new(sink);
    self->coverage = agent_coverage_new(sink);
    self->early = g_ptr_array_new_with_free_func(g_free);
    self->notes = agent_notes_new(sink, self->tasks);
    self->console.line = g_string_new("");
    self->text_mode = text_mode_new();
    return self;
}

static void command(AgentCapture *self, AgentSettings settings)
{
    agent_command_send(self->link, settings.rate_hz | (guint32)settings.detail << 24);
    self->commanded = TRUE;
}

gboolean agent_capture_restore(AgentCapture *self)
{
    if (self->commanded)
        command(self, self->first.settings);
    return agent_counters_restore(&self->counters);
}

void agent_capture_free(AgentCapture *self)
{
    agent_readings_free(self->readings);
    agent_calls_free(self->calls);
    agent_coverage_free(self->coverage);
    g_ptr_array_unref(self->early);
    for (guint core = 0; core < WIRE_MAX_CORES; core++)
        g_clear_pointer(&self->decoders[core], agent_decoder_free);
    agent_notes_free(self->notes);
    utf16_filter_clear(&self->utf16);
    agent_events_free(self->events);
    agent_tasks_free(self->tasks);
    g_string_free(self->console.line, TRUE);
    text_mode_clear(&self->text_mode);
    g_free(self);
}

static AgentSettings settings_for(const AgentRequest *request, AgentSettings settings)
{
    if (request->rate_hz)
        settings.rate_hz = request->rate_hz;
    if (request->stacks == STACKS_OFF)
        settings.detail = MCUPERF_PC_ONLY;
    else if (request->stacks == STACKS_WITH_FRAME_POINTERS)
        settings.detail = MCUPERF_STACKS_AND_FRAME_POINTERS;
    else if (request->stacks == STACKS_ON && settings.detail == MCUPERF_PC_ONLY)
        settings.detail = MCUPERF_STACKS;
    return settings;
}

/* Fails if the agent's settings differ from those wanted, and cannot be changed. */
static gboolean check_way_back(const AgentCapture *self, const Restatement *now, GError **error)
{
    static const char *const details[] = {"the PC only", "call stacks",
                                          "call stacks with frame pointers"};
    if (self->wanted.detail != MCUPERF_PC_ONLY && !now->has_stacks)
        return fail(error, "-g: this agent was built without call stacks.\n"
                           "Build it without -DMCUPERF_WITH_STACKS=0, or leave -g out.");
    const char *obstacle = agent_command_obstacle(self->link, now);
    if (!obstacle)
        return TRUE;
    if (now->settings.rate_hz != self->wanted.rate_hz)
        return fail(error,
                    "the firmware samples at %u Hz and cannot be set to %u Hz: %s.\n"
                    "Leave -F out, or set `rate_hz` in the firmware.",
                    now->settings.rate_hz, self->wanted.rate_hz, obstacle);
    return fail(error,
                "the firmware sends %s and cannot be set to %s: %s.\n"
                "Leave that flag out, or set `detail` in the firmware.",
                details[now->settings.detail], details[self->wanted.detail], obstacle);
}

static gboolean check_firmware(const AgentCapture *self, const Restatement *now, GError **error)
{
    if (self->met) {
        const Fingerprint *before = &self->first.fingerprint;
        return self->request.force ||
               (now->fingerprint.sum == before->sum && now->fingerprint.bytes == before->bytes) ||
               fail(error, "the board has restarted with other firmware.\n"
                           "Record again with that build's ELF file.");
    }
    g_autoptr(GError) cause = NULL;
    return self->request.force ||
           fingerprint_check(&now->fingerprint, self->request.images, &cause) ||
           fail(error,
                "%s\nFlash this build, or pass the ELF that was flashed. --force records anyway.",
                cause->message);
}

static gboolean begin(AgentCapture *self, const Restatement *now, GError **error)
{
    self->begun = TRUE;
    self->is_triggered = now->is_triggered;
    Event clock = {EVENT_CLOCK, .clock = {.name = "agent", .hz = now->clock_hz}};
    Event method = {EVENT_METHOD,
                    .method = {.method = method_name(METHOD_AGENT),
                               .cpu = now->port.cpu,
                               .rate_hz = now->is_triggered ? 0 : now->settings.rate_hz,
                               .stratified = TRUE,
                               .code = now->fingerprint}};
    return self->sink->take(self->sink, &clock, error) &&
           self->sink->take(self->sink, &method, error);
}

static gboolean say_left_out(AgentCapture *self, GError **error)
{
    gboolean has_said = self->said_left_out;
    self->said_left_out = TRUE;
    Event notice = {EVENT_NOTICE,
                    .notice =
                        "samples by time and samples on an event do not add up, so only the "
                        "kind that came first is recorded.\n-e EVENT -c COUNT waits for those "
                        "on the event."};
    return has_said || self->sink->take(self->sink, &notice, error);
}

static gboolean take_message(AgentCapture *self, const WireFrame *message, GError **error)
{
    guint core = message->core;
    Announcement said;
    guint32 wanted = 0;
    switch (message->topic) {
    case WIRE_TOPIC_COUNTERS:
        if (!announcement_read(message->body, &said))
            return TRUE;
        if (!agent_counters_take(&self->counters, core, &said, &self->first, &wanted, error))
            return FALSE;
        agent_readings_plan(self->readings, core, &said, wanted);
        return TRUE;
    case WIRE_TOPIC_READINGS:
        return agent_readings_take(self->readings, message, self->decoders[core], error);
    case WIRE_TOPIC_HOT_ZONE:
        return agent_events_take(self->events, message, self->decoders[core], error);
    case WIRE_TOPIC_CALLS:
        return agent_calls_take(self->calls, message, self->leader, agent_capture_seconds(self),
                                error);
    case WIRE_TOPIC_COVERAGE:
        return agent_coverage_take(self->coverage, message, self->begun, error);
    default:
        return TRUE;
    }
}

/* Takes the first restatement, and then the messages that have waited for one. */
static gboolean meet(AgentCapture *self, const Restatement *now, GError **error)
{
    self->met = TRUE;
    self->first = *now;
    self->wanted = settings_for(&self->request, now->settings);
    for (guint i = 0; i < self->early->len; i++)
        if (!take_message(self, self->early->pdata[i], error))
            return FALSE;
    g_ptr_array_set_size(self->early, 0);
    return TRUE;
}

static gboolean release(AgentCapture *self, guint core, GError **error)
{
    return agent_events_release(self->events, core, self->decoders[core], error) &&
           agent_readings_release(self->readings, core, self->decoders[core], error);
}

static gboolean take_restatement(AgentCapture *self, guint core, const Restatement *now,
                                 GError **error)
{
    if (!check_firmware(self, now, error) || (!self->met && !meet(self, now, error)))
        return FALSE;
    gboolean has_waited =
        now->time > self->first.time + (guint64)ANNOUNCEMENT_SECONDS * now->clock_hz;
    if (has_waited && !agent_counters_check_present(&self->counters, error))
        return FALSE;
    gboolean agreed = now->settings.rate_hz == self->wanted.rate_hz &&
                      now->settings.detail == self->wanted.detail;
    if (!agreed) {
        if (!check_way_back(self, now, error))
            return FALSE;
        command(self, self->wanted);
    }
    agreed &= agent_counters_agree(&self->counters, core, now);
    if (agreed && self->begun && now->is_triggered != self->is_triggered) {
        agreed = FALSE;
        if (!say_left_out(self, error))
            return FALSE;
    }
    if (agreed && !self->begun && !begin(self, now, error))
        return FALSE;
    /* A ring damages nothing, so what cannot be decoded at its start is from before the recording.
     */
    gboolean joined_late = !self->link->is_in_ram && !self->has_restated[core] &&
                           !self->overwritten[core] &&
                           (self->has_spoken[core] || self->console.noise_bytes > 0);
    self->has_restated[core] = TRUE;
    self->overwritten[core] = FALSE;
    AgentDecoder **decoder = &self->decoders[core];
    if (!*decoder && agreed)
        *decoder = agent_decoder_new(self->sink, core, self->notes, self->leader);
    self->leader = self->leader ? self->leader : *decoder;
    return !*decoder || (agent_decoder_restate(*decoder, now, agreed, joined_late, error) &&
                         release(self, core, error));
}

static gboolean take_frame(AgentCapture *self, WireFrame *frame, GError **error)
{
    console_note_frame(&self->console);
    if (frame->kind == FRAME_MESSAGE && !self->met) {
        if (self->early->len < MOST_EARLY_MESSAGES)
            g_ptr_array_add(self->early, frame_copy(frame));
        return TRUE;
    }
    if (frame->kind == FRAME_MESSAGE)
        return take_message(self, frame, error);
    if (frame->kind == FRAME_EVENTS)
        return agent_events_take(self->events, frame, self->decoders[frame->core], error);
    if (frame->restates) {
        Restatement restatement;
        if (!restatement_read(&frame->body, &restatement, error))
            return FALSE;
        if (frame->body.overrun)
            return TRUE;
        if (!take_restatement(self, frame->core, &restatement, error))
            return FALSE;
    }
    self->frames++;
    self->has_spoken[frame->core] = TRUE;
    return !self->decoders[frame->core] || self->overwritten[frame->core] ||
           agent_decoder_take(self->decoders[frame->core], frame, error);
}

static guint64 time_reached(const AgentCapture *self)
{
    guint64 time = 0;
    for (guint core = 0; core < WIRE_MAX_CORES; core++)
        if (self->decoders[core])
            time = MAX(time, agent_decoder_time(self->decoders[core]));
    return time;
}

/* Frees `line`, which may be NULL. */
static gboolean emit_line(AgentCapture *self, GString *line, GError **error)
{
    if (!line)
        return TRUE;
    g_autoptr(GString) owned = line;
    g_autofree char *notice = NULL;
    DumpKept kept = dump_notice_read(owned, &notice);
    self->buffer_filled |= kept == KEPT_FIRST;
    for (guint core = 0; kept == KEPT_LATEST && core < WIRE_MAX_CORES; core++) {
        self->overwritten[core] = TRUE;
        if (self->decoders[core])
            agent_decoder_excuse_gap(self->decoders[core]);
    }
    Event event = notice
                      ? (Event){EVENT_NOTICE, .notice = notice}
                      : (Event){EVENT_TEXT, .text = {time_reached(self), owned->str, owned->len}};
    return self->sink->take(self->sink, &event, error);
}

/* Takes the frames that lines of text have brought. A log ends anywhere, which is no damage. */
static gboolean take_text_frames(AgentCapture *self, gboolean at_end, GError **error)
{
    GByteArray *bytes = self->text_mode.bytes;
    Cursor in = cursor_over(bytes->data, bytes->len);
    for (Piece piece; (piece = deframe(&in, at_end)).kind != PIECE_NONE;) {
        if (piece.kind == PIECE_OTHER && (!at_end || cursor_left(&in)))
            self->console.noise_bytes += cursor_left(&piece.bytes);
        if (piece.kind == PIECE_FRAME && !take_frame(self, &piece.frame, error))
            return FALSE;
    }
    g_byte_array_remove_range(bytes, 0, bytes->len - (guint)cursor_left(&in));
    return TRUE;
}

static gboolean take_other(AgentCapture *self, Cursor bytes, GError **error)
{
    for (GString *line = NULL; (line = console_take(&self->console, &bytes));)
        if (!emit_line(self, text_mode_take(&self->text_mode, line), error) ||
            !take_text_frames(self, FALSE, error))
            return FALSE;
    return TRUE;
}

gboolean agent_capture_feed(AgentCapture *self, GByteArray *bytes, gboolean at_end, GError **error)
{
    bytes = utf16_filter_apply(&self->utf16, bytes, at_end);
    if (!bytes)
        return TRUE;
    Cursor in = cursor_over(bytes->data, bytes->len);
    for (Piece piece; (piece = deframe(&in, at_end)).kind != PIECE_NONE;)
        if (!(piece.kind == PIECE_FRAME ? take_frame(self, &piece.frame, error)
                                        : take_other(self, piece.bytes, error)))
            return FALSE;
    g_byte_array_remove_range(bytes, 0, bytes->len - (guint)cursor_left(&in));
    if (!at_end)
        return TRUE;
    GString *line = text_mode_finish(&self->text_mode, console_finish(&self->console));
    gboolean works = emit_line(self, line, error) && take_text_frames(self, TRUE, error);
    for (guint core = 0; works && core < WIRE_MAX_CORES; core++)
        works = !self->decoders[core] ||
                (release(self, core, error) && agent_decoder_finish(self->decoders[core], error));
    works = works && agent_calls_finish(self->calls, self->leader, error) &&
            agent_coverage_finish(self->coverage, self->begun, error);
    Event filled = {EVENT_LOSS, .loss = {time_reached(self), LOST_BY_FULL_BUFFER}};
    return works &&
           (!self->buffer_filled || !self->begun || self->sink->take(self->sink, &filled, error));
}

guint64 agent_capture_noise(const AgentCapture *self)
{
    return self->console.noise_bytes;
}

guint64 agent_capture_blank(const AgentCapture *self)
{
    gboolean is_file = self->link->is_saved && !self->link->is_in_ram;
    return is_file ? MIN(self->console.blank_bytes, self->console.noise_bytes) : 0;
}

double agent_capture_seconds(const AgentCapture *self)
{
    return self->begun ? (double)time_reached(self) / self->first.clock_hz : 0;
}

gboolean agent_capture_explain_silence(const AgentCapture *self, const char *source, GError **error)
{
    guint64 noise = self->console.noise_bytes;
    if (self->met && !agent_counters_check_present(&self->counters, error))
        return FALSE;
    if (self->met && self->counters.inventory.count && !self->commanded)
        return fail(error, "the agent has not taken the counters that were asked for.\n"
                           "Check the wire from the host to the board, or record for longer.");
    if (self->met)
        return fail(error,
                    "the agent has not taken the settings that were asked for (%u Hz).\n"
                    "Check the wire from the host to the board, and that its timer can make that "
                    "rate. Without -F and -g, the firmware's own settings stand.",
                    self->wanted.rate_hz);
    if (self->text_mode.is_seen && !self->frames)
        return fail(error,
                    "no samples: the agent's lines on %s make no whole frame.\nEach must reach "
                    "its ';'. Check that no terminal or logger wraps, cuts or drops them.",
                    source);
    if (noise && noise == agent_capture_blank(self) && !self->frames)
        return fail(error,
                    "no samples: %s has only 0x00 or 0xFF, as a loss of power leaves it.\n"
                    "Have the firmware sync or close the file.",
                    source);
    if (self->frames || self->buffer_filled)
        return fail(error,
                    "no samples: the agent's stream on %s is too short or too damaged to decode.\n"
                    "Record for longer, or check the link.",
                    source);
    if (noise > self->console.text_bytes && self->link->baud)
        return fail(
            error,
            "no samples: %s bytes came from %s, but they are neither the agent's frames nor "
            "text.\nThe baud rate, %u, is probably wrong. Give the firmware's, as in "
            "serial:DEVICE@921600.",
            grouped(noise).text, source, self->link->baud);
    if (noise > self->console.text_bytes)
        return fail(
            error,
            "no samples: %s bytes came from %s, but they are neither the agent's frames nor "
            "text.\nCheck the baud rate of any UART on the way, and that nothing on the way "
            "alters binary data. The agent's text mode gets through where that cannot be helped.",
            grouped(noise).text, source);
    if (self->console.text_bytes || self->console.line->len)
        return fail(error,
                    "no samples: text comes from %s, but nothing from the agent.\n"
                    "Check that mcuperf_init() returns MCUPERF_OK, that its timer interrupts, and "
                    "that the firmware calls mcuperf_poll().",
                    source);
    if (self->link->is_saved && !self->link->is_in_ram)
        return fail(error, "no samples: %s is empty.", source);
    if (self->link->is_in_ram)
        return fail(
            error,
            "no samples: the agent's ring stays empty.\nCheck that the core runs, that `write` is "
            "mcuperf_rtt_write, and that the firmware calls mcuperf_init() and mcuperf_poll().");
    return fail(error,
                "no samples: the board is silent; nothing has come from %s.\n"
                "Check its power, the port and the wiring (its TX to the adapter's RX), and that "
                "the firmware calls mcuperf_init() and mcuperf_poll().",
                source);
}

const Inventory *agent_capture_inventory(const AgentCapture *self)
{
    return self->counters.inventory.count ? &self->counters.inventory : NULL;
}
