/* mcuperf import */
#include <errno.h>
#include <glib/gstdio.h>

#include "cli/cli.h"
#include "exchange/format.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

/* Starts the recording at the first event, when it is known whether the images apply. */
typedef struct {
    EventSink sink;
    const Import *import;
    const char *path;
    gboolean embeds;
    RecordingWriter *writer;
} Keeper;

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    Keeper *self = (Keeper *)sink;
    if (event->type == EVENT_NOTICE) {
        say("%s", event->notice);
        return TRUE;
    }
    if (event->type == EVENT_TEXT) {
        g_autofree char *line = text_printable(event->text.bytes, (gssize)event->text.length, "\t");
        puts(line);
    }
    if (!self->writer) {
        const Images *images = self->import->images;
        g_autoptr(Images) none = self->import->intake->names->len ? images_new() : NULL;
        if (none && images->files->len)
            say("%s has names of its own, so the images are not used.", self->import->name);
        self->writer = start_recording(self->path, WRITE_THEN_RENAME, none ? none : images,
                                       self->embeds, error);
    }
    EventSink *file = self->writer ? recording_writer_sink(self->writer) : NULL;
    return file && file->take(file, event, error);
}

static gboolean read_stream(Import *import, FILE *file, GError **error)
{
    GString *all = g_string_new("");
    char piece[BUFSIZ];
    for (gsize size = 0;
         all->len <= MOST_HELD_BYTES && (size = fread(piece, 1, sizeof piece, file));)
        g_string_append_len(all, piece, (gssize)size);
    import->bytes = g_string_free_to_bytes(all);
    if (ferror(file))
        return fail(error, "cannot read %s: %s.", import->name, g_strerror(errno));
    return feof(file) || fail(error,
                              "%s has over 500 MB, which is too much for a pipe.\nSave it as a "
                              "file, and name that.",
                              import->name);
}

static gboolean load(Import *import, GError **error)
{
    FILE *file = import->path ? g_fopen(import->path, "rb") : stdin;
    if (!file)
        return fail(error, "cannot read %s: %s.", import->name, g_strerror(errno));
    gboolean can_map = import->path && g_file_test(import->path, G_FILE_TEST_IS_REGULAR);
    gboolean done = (can_map ? import_map : read_stream)(import, file, error);
    if (file != stdin)
        (void)fclose(file);
    return done;
}

static gboolean convert(Import *import, const Format *format, Keeper *keeper, GError **error)
{
    Intake *intake = import->intake;
    gboolean is_read = load(import, error) && format_import(&format, import, error);
    gauge_end(import->gauge);
    if (!is_read)
        return FALSE;
    intake->method = intake->method ? intake->method : format->name;
    if ((!format->yields_events && !intake_finish(intake, import->name, import->sink, error)) ||
        !recording_writer_finish(keeper->writer, error))
        return FALSE;
    say_all(import->remarks);
    g_autofree char *arcs = g_strdup_printf(" and %s arc%s", grouped(intake->arcs->len).text,
                                            plural(intake->arcs->len));
    say("imported %s sample%s%s into %s, from the format %s.", grouped(intake->samples).text,
        plural(intake->samples), intake->arcs->len ? arcs : "", keeper->path, format->name);
    return TRUE;
}

gboolean command_import(char **arguments, GError **error)
{
    g_auto(GStrv) operands = NULL;
    g_autofree char *name = NULL;
    g_autofree char *output = NULL;
    g_autofree char *event = NULL;
    g_autofree char *radix = NULL;
    g_autofree char *columns = NULL;
    g_autofree char *clock = NULL;
    gboolean no_embed = FALSE;
    g_autofree char *names = format_names(TRUE);
    const GOptionEntry options[] = {{"format", 0, 0, G_OPTION_ARG_FILENAME, &name, names, "FORMAT"},
                                    {"event", 'e', 0, G_OPTION_ARG_FILENAME, &event,
                                     "Of a file with several events, take this one", "EVENT"},
                                    {"radix", 0, 0, G_OPTION_ARG_FILENAME, &radix,
                                     "A list's addresses are hex or decimal", "RADIX"},
                                    {"columns", 0, 0, G_OPTION_ARG_FILENAME, &columns,
                                     "A list's columns, such as ms,address or address,-,count",
                                     "NAMES"},
                                    {"trace-clock", 0, 0, G_OPTION_ARG_FILENAME, &clock,
                                     "SWO: ticks of the time stamps in a second", "HZ"},
                                    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                     "Write the recording here (" DEFAULT_RECORDING ")", "FILE"},
                                    {"no-embed", 0, 0, G_OPTION_ARG_NONE, &no_embed,
                                     "Keep only the path and hash of each image", NULL},
                                    {0}};
    const Usage usage = {
        "FILE [IMAGE...]",
        "Makes a recording from another tool's profile, or from a list of addresses.\n"
        "Each format but swo is known by its content. FILE is - for standard input.",
        "Examples:\n  mcuperf import gmon.out firmware.elf\n"
        "  mcuperf import callgrind.out.1234 -o desktop.data\n"
        "  mcuperf import --format swo trace.bin firmware.elf\n",
        options, NULL};
    if (!parse_arguments(arguments, &usage, &operands, error))
        return FALSE;
    if (!operands)
        return fail_usage(error,
                          "import needs a file.\nAs in: mcuperf import gmon.out firmware.elf");
    if (word_kind(operands[0]) == WORD_IMAGE)
        return fail_usage(error,
                          "%s is an image, and the profile comes first.\nAs in: mcuperf import "
                          "gmon.out firmware.elf",
                          operands[0]);
    ImportOptions chosen = {event, radix, columns};
    const Format *format = NULL;
    const char *path = output ? output : DEFAULT_RECORDING;
    if ((name && !(format = format_named(name, TRUE, error))) ||
        (clock && !parse_rate("--trace-clock", clock, G_MAXINT32, &chosen.stamp_hz, error)) ||
        !check_recording_path(path, operands, error) ||
        (!no_embed && !check_can_embed(operands + 1, error)))
        return FALSE;
    g_autoptr(Images) images = open_images(operands + 1, error);
    g_autoptr(Intake) intake = intake_new();
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    gboolean is_file = strcmp(operands[0], "-") != 0;
    Keeper keeper = {{take}, .path = path, .embeds = !no_embed};
    StatusGauge status = status_gauge_new();
    Import import = {is_file ? operands[0] : "standard input",
                     is_file ? operands[0] : NULL,
                     NULL,
                     images,
                     chosen,
                     intake,
                     &keeper.sink,
                     remarks,
                     &status.gauge};
    keeper.import = &import;
    gboolean done = images && convert(&import, format, &keeper, error);
    g_clear_pointer(&keeper.writer, recording_writer_free);
    g_bytes_unref(import.bytes);
    return done;
}
