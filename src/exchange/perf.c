/* The text of `perf script`, and perf.data by running that. A sample is a line such as
 *
 *     COMMAND [PID/]TID [CPU] SECONDS: PERIOD EVENT: ADDRESS SYMBOL+OFFSET (FILE)
 *
 * With call chains its end is on the lines below it instead, one frame to each, and then a blank.
 */
#include <errno.h>
#include <gio/gio.h>
#include <unistd.h>

#include "exchange/format.h"
#include "exchange/spelling.h"
#include "util/error.h"
#include "util/intern.h"
#include "util/paths.h"

#define HEADING                                                                                    \
    "^\\s*(.*?)(?:(?:^|\\s+)(?:-?\\d+/"                                                            \
    ")?(-?\\d+))?(?:\\s+\\[(-?\\d+)\\])?(?:^|\\s+)(\\d+\\.\\d+):\\s*"                              \
    "(?:(\\d+)\\s+(?=\\S+:(?:\\s|$)))?(?:(\\S+):(?:\\s+|$))?(.*)$"
enum { COMMAND = 1, THREAD, CPU, SECONDS, PERIOD, EVENT, REST, HEADING_PARTS };

#define FRAME                                                                                      \
    "^\\s*([0-9a-f]{1,16})(?:\\s+(.*?))?(?:\\+0x[0-9a-f]+)?(?: "                                   \
    "\\(((?:[/\\[]|inlined).*)\\))?\\s*$"
enum { ADDRESS = 1, SYMBOL, OBJECT, FRAME_PARTS };

/* What -F +srcline adds below a frame. */
#define SOURCE_LINE "^  (\\S.*?)(?::(\\d+)|\\[[0-9a-f]+\\])?(?: \\(inlined\\))?$"
enum { SOURCE = 1, LINE, SOURCE_PARTS };

#define UNKNOWN "[unknown]"

typedef struct {
    NameEvent name;
    gboolean is_inlined;
} Frame;

typedef struct {
    Import *import;
    GRegex *heading, *frame, *source_line;
    GPtrArray *events; /* interned */
    const char *wanted;
    gboolean has_begun;
    double start; /* in seconds */

    /* The sample in hand. */
    gboolean is_open, is_wanted, has_chain;
    Arrival arrival;
    GArray *frames, *numbers;
} Reader;

/* Gives `count` strings, of which those that did not match are empty; or NULL. */
static char **match(const GRegex *regex, const char *line, gint count)
{
    g_autoptr(GMatchInfo) found = NULL;
    if (!g_regex_match(regex, line, 0, &found))
        return NULL;
    char **parts = g_new0(char *, (gsize)count + 1);
    for (gint i = 0; i < count; i++) {
        parts[i] = g_match_info_fetch(found, i);
        parts[i] = parts[i] ? parts[i] : g_strdup("");
    }
    return parts;
}

static gboolean recognise(const Import *import)
{
    g_auto(Lines) lines = lines_of(import);
    g_autoptr(GRegex) regex = g_regex_new(HEADING, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts =
        lines_next_of_data(&lines) ? match(regex, lines.text->str, HEADING_PARTS) : NULL;
    return parts && (*parts[EVENT] || *parts[THREAD]);
}

static gboolean add_frame(Reader *self, const char *text)
{
    g_auto(GStrv) parts = match(self->frame, text, FRAME_PARTS);
    if (!parts)
        return FALSE;
    Frame frame = {.is_inlined = strcmp(parts[OBJECT], "inlined") == 0};
    parse_whole(parts[ADDRESS], 16, &frame.name.address);
    if (*parts[OBJECT] && !frame.is_inlined && strcmp(parts[OBJECT], UNKNOWN) != 0) {
        frame.name.image = interned(parts[OBJECT]);
        frame.name.distinction = path_base_name(frame.name.image);
    }
    gboolean is_known = *parts[SYMBOL] && strcmp(parts[SYMBOL], UNKNOWN) != 0;
    g_autofree char *function = is_known ? plain_symbol(parts[SYMBOL])
                                : frame.name.image
                                    ? g_strconcat(UNKNOWN " in ", frame.name.distinction, NULL)
                                    : g_strdup(UNKNOWN);
    frame.name.function = interned(function);
    g_array_append_val(self->frames, frame);
    return TRUE;
}

static gboolean add_source_line(Reader *self, const char *text)
{
    g_auto(GStrv) parts = self->frames->len ? match(self->source_line, text, SOURCE_PARTS) : NULL;
    guint64 line = 0;
    if (parts && g_str_has_suffix(text, " (inlined)"))
        g_array_index(self->frames, Frame, self->frames->len - 1).is_inlined = TRUE;
    if (parts && parse_whole(parts[LINE], 10, &line) && line) {
        NameEvent *name = &g_array_index(self->frames, Frame, self->frames->len - 1).name;
        name->file = interned(parts[SOURCE]);
        name->line = (guint32)line;
    }
    return parts != NULL;
}

/* perf also calls a function inlined where DWARF and the symbols give it different names. Then no
 * frame of the same address follows. */
static void end_sample(Reader *self)
{
    Intake *intake = self->import->intake;
    if (self->is_open && self->is_wanted) {
        if (!self->frames->len)
            g_array_append_vals(self->frames,
                                &(Frame){{.address = NO_ADDRESS, .function = UNKNOWN}}, 1);
        const Frame *frames = (const Frame *)(void *)self->frames->data;
        guint count = self->frames->len;
        guint64 *numbers = (guint64 *)(void *)g_array_set_size(self->numbers, count)->data;
        guint first = count;
        for (guint i = count; i-- > 0;) {
            NameEvent name = frames[i].name;
            if (frames[i].is_inlined && i + 1 < count && frames[i + 1].name.address == name.address)
                name.host = numbers[first++];
            numbers[--first] = intake_name(intake, name);
        }
        self->arrival.frames = numbers + first;
        self->arrival.depth = count - first;
        self->arrival.is_incomplete =
            self->has_chain && g_str_has_prefix(frames[count - 1].name.function, UNKNOWN);
        intake_add(intake, self->arrival);
    }
    self->is_open = self->has_chain = FALSE;
    g_array_set_size(self->frames, 0);
}

/* Without modifiers such as :u or :ppp, or terms such as /period=1/. */
static const char *event_of(Reader *self, char *text)
{
    char *colon = strrchr(text, ':');
    if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")])
        *colon = '\0';
    char *slash = strchr(text, '/');
    if (slash && slash[strcspn(slash, "=,")] == '=' && !g_str_has_prefix(slash, "/event="))
        *slash = '\0';
    const char *event = interned(*text ? text : "samples");
    if (!g_ptr_array_find(self->events, event, NULL))
        g_ptr_array_add(self->events, (gpointer)event);
    return event;
}

static void begin_sample(Reader *self, char **parts)
{
    Intake *intake = self->import->intake;
    guint64 number = 0;
    if (g_str_has_prefix(parts[REST], "PERF_RECORD_")) {
        const char *lost = "PERF_RECORD_LOST lost ";
        if (g_str_has_prefix(parts[REST], lost) &&
            parse_whole(parts[REST] + strlen(lost), 10, &number))
            intake->lost += number;
        return;
    }
    const char *event = event_of(self, parts[EVENT]);
    self->wanted = self->wanted ? self->wanted : event;
    self->is_open = TRUE;
    self->is_wanted = g_ascii_strcasecmp(event, self->wanted) == 0;
    double seconds = g_ascii_strtod(parts[SECONDS], NULL);
    self->start = self->has_begun ? self->start : seconds;
    self->has_begun = TRUE;
    self->arrival =
        (Arrival){.weight = parse_whole(parts[PERIOD], 10, &number) && number ? number : 1,
                  .has_time = TRUE,
                  .time = nanoseconds_of(seconds - self->start)};
    if (parse_whole(parts[CPU], 10, &number))
        self->arrival.core = (guint32)number;
    if (self->is_wanted && *parts[COMMAND])
        self->arrival.task = intake_task(intake, parts[COMMAND], 0);
    if (*parts[REST])
        add_frame(self, parts[REST]); /* a tracepoint has its own text there */
}

static gboolean take_line(Reader *self, const char *line)
{
    if (!line[strspn(line, " \t")] || (*line == '#' && !self->is_open)) {
        end_sample(self);
        return TRUE;
    }
    g_auto(GStrv) parts = *line == '\t' ? NULL : match(self->heading, line, HEADING_PARTS);
    if (parts) {
        end_sample(self);
        begin_sample(self, parts);
        return TRUE;
    }
    if (!self->is_open)
        return FALSE;
    if (!g_str_has_prefix(line, "   ") && add_source_line(self, line))
        return TRUE;
    if (!self->has_chain)
        g_array_set_size(self->frames, 0);
    self->has_chain = TRUE;
    return add_frame(self, line);
}

static gboolean read_script(Import *import, GError **error)
{
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_OPTIMIZE;
    g_autoptr(GRegex) heading = g_regex_new(HEADING, flags, 0, NULL);
    g_autoptr(GRegex) frame = g_regex_new(FRAME, flags, 0, NULL);
    g_autoptr(GRegex) source_line = g_regex_new(SOURCE_LINE, flags, 0, NULL);
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint64));
    Reader self = {
        import,           heading,           frame, source_line, events, import->options.event,
        .frames = frames, .numbers = numbers};
    g_auto(Lines) lines = lines_of(import);
    while (lines_next(&lines)) {
        if (!lines.is_ended && !g_str_has_suffix(g_strchomp(lines.text->str), ")"))
            return lines_fail(&lines, error, "is cut short.");
        if (!take_line(&self, lines.text->str))
            return lines_fail(&lines, error,
                              "is neither a sample nor a frame.\nRun `perf script` with "
                              "its usual fields, or import perf.data itself.");
    }
    if (self.has_chain)
        remark(import,
               "no blank line follows the last stack in %s, so the file may have been cut short.",
               import->name);
    end_sample(&self);
    guint index = 0;
    if (events->len && !import_choose_event(import, events, &index, error))
        return FALSE;
    Intake *intake = import->intake;
    intake->weighing = WEIGHTS_PERIOD;
    intake->event = events->len ? events->pdata[index] : NULL;
    intake->is_clock =
        !g_strcmp0(intake->event, "cpu-clock") || !g_strcmp0(intake->event, "task-clock");
    return TRUE;
}

const Format format_perf = {"perf", .recognise = recognise, .read = read_script,
                            .takes = TAKES_EVENT};

static gboolean recognise_data(const Import *import)
{
    return import_starts_with(import, "PERFILE2") || import_starts_with(import, "2ELIFREP");
}

/* What perf prints is many times the size of its file, so that goes to the file `script`. */
static gboolean run_perf(Import *import, FILE *script, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(import->path, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_take_stdout_fd(launcher, dup(fileno(script)));
    g_autoptr(GSubprocess) perf = g_subprocess_launcher_spawn(
        launcher, &cause, "perf", "script", "--ns", "--show-lost-events", "--input", path, NULL);
    g_autoptr(GBytes) complaints = NULL;
    if (!perf || !g_subprocess_communicate(perf, NULL, NULL, NULL, &complaints, &cause))
        return fail(error,
                    "%s is read by running perf: %s.\nInstall that, or run `perf script` where the "
                    "file was made and import what it prints.",
                    import->name, cause->message);
    gsize size = 0;
    const char *bytes = g_bytes_get_data(complaints, &size);
    g_autofree char *said = g_strstrip(g_strndup(size ? bytes : "", size));
    if (!g_subprocess_get_successful(perf))
        return fail(error, "`perf script` could not read %s.\n%s", import->name, said);
    if (*said)
        remark(import, "`perf script` said:\n%s", said);
    return TRUE;
}

static gboolean read_data(Import *import, GError **error)
{
    if (!import->path)
        return fail(error, "perf cannot read its file from our standard input.\nName the file, or "
                           "pipe `perf script` here.");
    FILE *script = tmpfile();
    if (!script)
        return fail(error, "cannot make a temporary file: %s.", g_strerror(errno));
    gboolean has_run = run_perf(import, script, error) && import_map(import, script, error);
    (void)fclose(script);
    return has_run && read_script(import, error);
}

const Format format_perf_data = {"perf.data", TRUE, recognise_data, read_data, TAKES_EVENT};
