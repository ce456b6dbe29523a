/* mcuperf stat */
#include <string.h>

#include "cli/capture.h"
#include "cli/cli.h"
#include "cli/stat_output.h"
#include "profile/load.h"
#include "util/error.h"
#include "util/text.h"

/* A row of text has to fit a terminal. */
enum { USUAL_TOP = 10, USUAL_TOP_IN_TEXT = 4, MOST_TOP = 1000 };

typedef struct {
    Consumer consumer;
    CaptureOptions capture;
    char *input, *format, *separator, *path, *top, *interval_count;
    char **labels, **places[PLACE_KINDS];
    gboolean as_json_lines;

    StatQuery query;
    StatOutput output;
    Images *images;
    Stat *stat;
    gboolean has_begun, has_failed;
} Command;

static void command_clear(Command *self)
{
    capture_options_clear(&self->capture);
    stat_output_clear(&self->output);
    char *texts[] = {self->input, self->format, self->separator,
                     self->path,  self->top,    self->interval_count};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(self->labels);
    g_strfreev(self->query.labels);
    for (PlaceKind kind = 0; kind < PLACE_KINDS; kind++) {
        g_strfreev(self->places[kind]);
        g_strfreev(self->query.places[kind]);
    }
    g_clear_pointer(&self->stat, stat_free);
    g_clear_pointer(&self->images, images_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Command, command_clear)

static gboolean parse_options(char **arguments, Command *self, GError **error)
{
    CaptureOptions *capture = &self->capture;
    capture_options_init(capture);
    const GOptionEntry options[] = {
        {"event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &capture->events,
         "Count these, or all; `mcuperf list` names them", "EVENT[,EVENT]"},
        {"interval", 'I', 0, G_OPTION_ARG_FILENAME, &capture->interval,
         "Give a row for each interval, such as 5ms, and no totals", "TIME"},
        {"duration", 'd', 0, G_OPTION_ARG_FILENAME, &capture->duration,
         "Stop after this long, such as 500ms or 10s", "TIME"},
        {"interval-count", 0, 0, G_OPTION_ARG_FILENAME, &self->interval_count,
         "Stop after so many intervals", "N"},
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, &self->input,
         "Read this recording, and no live source", "FILE"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &self->format,
         "text, csv, json or jsonl; by default as -o ends, or else text", "FORMAT"},
        {"field-separator", 'x', 0, G_OPTION_ARG_FILENAME, &self->separator,
         "CSV, with a comma, a semicolon or a tab", "SEPARATOR"},
        {"json-output", 'j', 0, G_OPTION_ARG_NONE, &self->as_json_lines, "As --format jsonl", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &self->path, "Write the table here", "FILE"},
        {"append", 0, 0, G_OPTION_ARG_NONE, &self->output.appends,
         "Add rows to that file, with the columns that it has", NULL},
        {"label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->labels,
         "Add a column that has this value in every row", "KEY=VALUE"},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &self->top,
         "Add the time in the top N functions, zones and interrupts", "N"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->places[PLACE_FUNCTION],
         "Add the time in just these functions,", "NAME[,NAME]"},
        {"zone", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->places[PLACE_ZONE], "these zones,",
         "NAME[,NAME]"},
        {"interrupt", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->places[PLACE_INTERRUPT],
         "and these interrupts", "NAME[,NAME]"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &capture->force,
         "Go on even if the image is not the firmware", NULL},
        {0}};
    const Usage usage = {
        "[IMAGE...] [-- COMMAND...]",
        "Counts events, through the agent or a debug port, or shows those of a recording. Where\n"
        "there are only cycles, or no counters, it adds the time in the top functions.",
        "Examples:\n"
        "  mcuperf stat firmware.elf --from serial:/dev/ttyACM0@921600 -d 10s\n"
        "  mcuperf stat -e cache-hits,cache-references -I 5ms\n"
        "  mcuperf stat firmware.elf -I 5ms -d 1min --label motor=stalled -o set.csv --append\n",
        options, capture->entries};
    return capture_options_parse(capture, arguments, &usage, error);
}

static gboolean choose_separator(Command *self, GError **error)
{
    const char *text = self->separator                                      ? self->separator
                       : self->path && g_str_has_suffix(self->path, ".tsv") ? "\t"
                                                                            : ",";
    text = strcmp(text, "\\t") == 0 ? "\t" : text;
    self->output.view.separator = *text;
    return (strlen(text) == 1 && strchr(",;\t", *text)) ||
           fail_usage(error, "-x: '%s' is not a comma, a semicolon or a tab.", text);
}

static gboolean choose_format(Command *self, GError **error)
{
    static const StatFormat *const formats[] = {&stat_text, &stat_csv, &stat_json,
                                                &stat_json_lines};
    const char *dot = self->path ? strrchr(self->path, '.') : NULL;
    const char *implied = self->as_json_lines ? "jsonl" : self->separator ? "csv" : NULL;
    const char *ending = !dot ? "" : strcmp(dot, ".tsv") == 0 ? "csv" : dot + 1;
    const char *name = self->format ? self->format : implied ? implied : ending;
    const StatFormat *format = self->format ? NULL : &stat_text;
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(name, formats[i]->name) == 0)
            format = formats[i];
    self->output.format = format;
    if (!format)
        return fail_usage(error, "--format: '%s' is not text, csv, json or jsonl.", name);
    return REFUSE("CSV", error, {"-x", self->separator && format != &stat_csv}) &&
           REFUSE("JSON Lines", error, {"-j", self->as_json_lines && format != &stat_json_lines}) &&
           choose_separator(self, error);
}

static gboolean plan_output(Command *self, GError **error)
{
    StatOutput *output = &self->output;
    char *source = self->input ? self->input : capture_options_file(&self->capture);
    output->path = g_strcmp0(self->path, "-") == 0 ? NULL : self->path;
    self->query.is_saved = (self->input || source_is_saved(self->capture.from.source)) && source &&
                           g_file_test(source, G_FILE_TEST_IS_REGULAR);
    output->flushes = !self->query.is_saved;
    return choose_format(self, error) &&
           REFUSE("-o FILE", error, {"--append", output->appends && !output->path}) &&
           REFUSE("csv, jsonl and text", error,
                  {"--append", output->appends && output->format == &stat_json}) &&
           check_output_path(output->path, self->capture.images, error) &&
           check_not_an_input(output->path, (char *[]){source, NULL}, error) &&
           check_are_recordings((char *[]){self->input, NULL}, error);
}

static gboolean parse_labels(Command *self, GError **error)
{
    char **pair = self->query.labels =
        g_new0(char *, 2 * (self->labels ? g_strv_length(self->labels) : 0) + 1);
    for (char **label = self->labels; label && *label; label++) {
        const char *equals = strchr(*label, '=');
        if (!equals || equals == *label || !equals[1])
            return fail_usage(error, "--label: '%s' is not KEY=VALUE.", *label);
        *pair++ = text_printable(*label, equals - *label, "");
        *pair++ = text_printable(equals + 1, -1, "");
    }
    return columns_check_labels(self->query.labels, self->capture.counters.names, error);
}

static gboolean parse_number(const char *flag, const char *text, guint64 least, guint64 most,
                             guint64 *number, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, least, most, number, NULL) ||
           fail_usage(error, "%s: '%s' is not a whole number from %s to %s.", flag, text,
                      grouped(least).text, grouped(most).text);
}

static gboolean parse_places(Command *self, GError **error)
{
    StatQuery *query = &self->query;
    for (PlaceKind kind = 0; kind < PLACE_KINDS; kind++) {
        g_autofree char *flag = g_strconcat("--", place_kind_names[kind], NULL);
        if (!split_names(flag, self->places[kind], &query->places[kind], error))
            return FALSE;
        for (char **name = query->places[kind]; name && *name; name++) {
            g_autofree char *typed = *name;
            *name = text_printable(typed, -1, "");
        }
        if (self->top && query->places[kind])
            return fail_usage(error, "--top does not go with %s, which fixes the columns.", flag);
    }
    guint64 top = 0;
    if (self->top && !parse_number("--top", self->top, 0, MOST_TOP, &top, error))
        return FALSE;
    query->top = self->top ? (gint)top : TOP_IF_ONLY_CYCLES;
    query->usual_top =
        self->output.format == &stat_text && query->interval > 0 ? USUAL_TOP_IN_TEXT : USUAL_TOP;
    return TRUE;
}

static gboolean plan_query(Command *self, GError **error)
{
    CaptureOptions *capture = &self->capture;
    StatQuery *query = &self->query;
    query->interval = capture->counters.interval;
    query->events = capture->counters.names;
    query->is_recording = self->input != NULL;
    guint64 count = 0;
    if (self->interval_count &&
        (!REFUSE("-I without -d", error,
                 {"--interval-count", query->interval == 0 || capture->duration}) ||
         !parse_number("--interval-count", self->interval_count, 1, G_MAXUINT32, &count, error)))
        return FALSE;
    if (count)
        capture->seconds = (double)count * query->interval;
    query->duration = capture->seconds;
    const char *flag = self->input ? capture_options_any_given(capture) : NULL;
    if (flag)
        return fail_usage(error, "--%s is only for a live source, and does not go with -i.", flag);
    return parse_labels(self, error) && parse_places(self, error);
}

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    Command *self = (Command *)sink;
    self->has_begun = TRUE;
    self->has_failed = !stat_take(self->stat, event, error);
    return !self->has_failed;
}

static gboolean has_enough(const Consumer *consumer)
{
    return stat_is_over(((const Command *)consumer)->stat);
}

static gboolean from_recording(Command *self, GError **error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    self->images = images_new();
    self->stat = stat_new(&self->query, self->images, &self->output.sink);
    StatusGauge status = status_gauge_new();
    Gauge *gauge = self->query.interval > 0 ? NULL : &status.gauge; /* rows come as it reads */
    gboolean works = events_load(&self->consumer.sink, self->input,
                                 &(ImageChoice){self->capture.images, self->capture.force, gauge},
                                 self->images, sources, warnings, error);
    say_all(warnings);
    return works;
}

static gboolean from_source(Command *self, GError **error)
{
    const StatQuery *query = &self->query;
    CaptureOptions *capture = &self->capture;
    capture->counters.is_wanted = TRUE;
    capture->need = query->top > 0 || stat_query_names_places(query) ? SAMPLES_ALWAYS
                    : query->top == 0                                ? SAMPLES_NEVER
                                                                     : SAMPLES_IF_ONLY_CYCLES;
    if (!(self->images = capture_open_images(capture, error)))
        return FALSE;
    self->stat = stat_new(query, self->images, &self->output.sink);
    return capture_run(capture, (JournalPlan){.images = self->images, .consumer = &self->consumer},
                       error);
}

static gboolean finish(Command *self, GError **error)
{
    const StatRemarks *remarks = stat_remarks(self->stat);
    if (!stat_finish(self->stat, error) || !stat_output_finish(&self->output, remarks, error))
        return FALSE;
    say_all(remarks->notes);
    say_all(remarks->warnings);
    return TRUE;
}

gboolean command_stat(char **arguments, GError **error)
{
    g_auto(Command) self = {{{take}, has_enough}};
    if (!parse_options(arguments, &self, error) || !plan_output(&self, error) ||
        !plan_query(&self, error) || !stat_output_prepare(&self.output, &self.query, error))
        return FALSE;
    gboolean works = (self.input ? from_recording : from_source)(&self, error);
    /* What was counted before the source failed is shown all the same. */
    if (works || (self.has_begun && !self.has_failed))
        works &= finish(&self, works ? error : NULL);
    if (self.output.is_unwanted)
        g_clear_error(error);
    return works || self.output.is_unwanted;
}
