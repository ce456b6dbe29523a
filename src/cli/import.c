/* mcuperf import */
#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "cli/cli.h"
#include "exchange/addresses.h"
#include "util/error.h"
#include "util/text.h"

static gboolean import_file(const char *path, RecordingWriter *writer, ImportCounts *counts,
                            GError **error)
{
    EventSink *sink = recording_writer_sink(writer);
    if (strcmp(path, "-") == 0)
        return addresses_read(stdin, "standard input", sink, counts, error);
    FILE *file = g_fopen(path, "rb");
    if (!file)
        return fail(error, "cannot read %s: %s.", path, g_strerror(errno));
    gboolean done = addresses_read(file, path, sink, counts, error);
    (void)fclose(file);
    return done;
}

gboolean command_import(char **arguments, GError **error)
{
    g_auto(GStrv) operands = NULL;
    g_autofree char *format = NULL;
    g_autofree char *output = NULL;
    gboolean no_embed = FALSE;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "addresses (the default)", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the recording here (" DEFAULT_RECORDING ")", "FILE"},
        {"no-embed", 0, 0, G_OPTION_ARG_NONE, &no_embed,
         "Keep only the path and hash of each image", NULL},
        {0}};
    const Usage usage = {
        "FILE [IMAGE...]",
        "Makes a recording from a list of addresses in hex, one to a line, each "
        "with\nan optional time in seconds before it. FILE is - for standard input.",
        "Example:\n  mcuperf import samples.txt firmware.elf\n", options, NULL};
    if (!parse_arguments(arguments, &usage, &operands, error))
        return FALSE;
    if (!operands)
        return fail_usage(error,
                          "import needs a file.\nAs in: mcuperf import samples.txt firmware.elf");
    if (format && g_ascii_strcasecmp(format, "addresses") != 0)
        return fail_usage(error, "--format: '%s' is not known.\nThe one format is addresses.",
                          format);
    const char *path = output ? output : DEFAULT_RECORDING;
    if (!check_not_an_input(path, operands, error))
        return FALSE;

    g_autoptr(Images) images = open_images(operands + 1, error);
    g_autoptr(RecordingWriter) writer =
        images ? start_recording(path, WRITE_THEN_RENAME, images, !no_embed, error) : NULL;
    ImportCounts counts = {0};
    if (!writer || !import_file(operands[0], writer, &counts, error) ||
        !recording_writer_finish(writer, error))
        return FALSE;
    if (counts.heading_lines)
        say("passed over %s line%s of headings.", grouped(counts.heading_lines).text,
            plural(counts.heading_lines));
    say("imported %s sample%s into %s.", grouped(counts.samples).text, plural(counts.samples),
        path);
    return TRUE;
}
