/* mcuperf import */
#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "cli/cli.h"
#include "exchange/addresses.h"
#include "exchange/swo_file.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

typedef struct {
    EventSink sink;
    EventSink *file;
    gboolean is_swo;
    SwoFile swo;
    ImportCounts counts;
} Importer;

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    EventSink *file = ((Importer *)sink)->file;
    if (event->type == EVENT_NOTICE) {
        say("%s", event->notice);
        return TRUE;
    }
    if (event->type == EVENT_TEXT) {
        g_autofree char *line = text_printable(event->text.bytes, (gssize)event->text.length, "\t");
        puts(line);
    }
    return file->take(file, event, error);
}

static gboolean read_file(Importer *self, FILE *file, const char *name, GError **error)
{
    self->swo.name = name;
    return self->is_swo ? swo_file_read(file, &self->swo, &self->sink, &self->counts.samples, error)
                        : addresses_read(file, name, self->file, &self->counts, error);
}

static gboolean import_file(Importer *self, const char *path, RecordingWriter *writer,
                            GError **error)
{
    self->file = recording_writer_sink(writer);
    if (strcmp(path, "-") == 0)
        return read_file(self, stdin, "standard input", error);
    FILE *file = g_fopen(path, "rb");
    if (!file)
        return fail(error, "cannot read %s: %s.", path, g_strerror(errno));
    gboolean done = read_file(self, file, path, error);
    (void)fclose(file);
    return done;
}

static gboolean choose_format(Importer *self, const char *format, const char *clock, GError **error)
{
    self->is_swo = format && g_ascii_strcasecmp(format, "swo") == 0;
    if (format && !self->is_swo && g_ascii_strcasecmp(format, "addresses") != 0)
        return fail_usage(error, "--format: '%s' is not known.\nThere are addresses and swo.",
                          format);
    if (clock && !self->is_swo)
        return fail_usage(error, "--trace-clock is only for --format swo.");
    return !clock || parse_rate("--trace-clock", clock, G_MAXINT32, &self->swo.stamp_hz, error);
}

gboolean command_import(char **arguments, GError **error)
{
    g_auto(GStrv) operands = NULL;
    g_autofree char *format = NULL;
    g_autofree char *output = NULL;
    g_autofree char *clock = NULL;
    gboolean no_embed = FALSE;
    const GOptionEntry options[] = {{"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
                                     "addresses (the default) or swo", "FORMAT"},
                                    {"trace-clock", 0, 0, G_OPTION_ARG_FILENAME, &clock,
                                     "SWO: ticks of the time stamps in a second", "HZ"},
                                    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                     "Write the recording here (" DEFAULT_RECORDING ")", "FILE"},
                                    {"no-embed", 0, 0, G_OPTION_ARG_NONE, &no_embed,
                                     "Keep only the path and hash of each image", NULL},
                                    {0}};
    const Usage usage = {"FILE [IMAGE...]",
                         "Makes a recording from a list of addresses in hex, one to a line, each "
                         "with\nan optional time in seconds before it, or from the bytes of an SWO "
                         "pin.\nFILE is - for standard input.",
                         "Examples:\n  mcuperf import samples.txt firmware.elf\n"
                         "  mcuperf import --format swo trace.bin firmware.elf\n",
                         options, NULL};
    if (!parse_arguments(arguments, &usage, &operands, error))
        return FALSE;
    if (!operands)
        return fail_usage(error,
                          "import needs a file.\nAs in: mcuperf import samples.txt firmware.elf");
    Importer self = {{take}};
    const char *path = output ? output : DEFAULT_RECORDING;
    if (!choose_format(&self, format, clock, error) || !check_not_an_input(path, operands, error))
        return FALSE;

    g_autoptr(Images) images = open_images(operands + 1, error);
    g_autoptr(RecordingWriter) writer =
        images ? start_recording(path, WRITE_THEN_RENAME, images, !no_embed, error) : NULL;
    self.swo.images = images;
    if (!writer || !import_file(&self, operands[0], writer, error) ||
        !recording_writer_finish(writer, error))
        return FALSE;
    const ImportCounts counts = self.counts;
    if (counts.heading_lines)
        say("passed over %s line%s of headings.", grouped(counts.heading_lines).text,
            plural(counts.heading_lines));
    say("imported %s sample%s into %s.", grouped(counts.samples).text, plural(counts.samples),
        path);
    return TRUE;
}
