/* mcuperf export */
#include "cli/cli.h"
#include "exchange/folded.h"
#include "util/error.h"

gboolean command_export(char **arguments, GError **error)
{
    g_auto(InputOptions) input;
    input_options_init(&input);
    g_autofree char *format = NULL;
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {{"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
                                     "folded: stacks for flame graphs", "FORMAT"},
                                    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                     "Write here, not to standard output", "FILE"},
                                    {0}};
    const Usage usage = {NULL, "Writes a recording in another tool's format.",
                         "Example:\n  mcuperf export --format folded -o profile.folded\n", options,
                         input.entries};
    if (!parse_arguments(arguments, &usage, NULL, error))
        return FALSE;
    if (!format)
        return fail_usage(error, "export needs --format.\nThe one format is folded.");
    if (g_ascii_strcasecmp(format, "folded") != 0)
        return fail_usage(error, "--format: '%s' is not known.\nThe one format is folded.", format);

    Query query = {.grouping = {{KEY_FUNCTION}, 1}, .shape = SHAPE_TREE};
    g_autoptr(Profile) profile = load_profile(&input, &query, error);
    if (!profile || !check_not_an_input(output, input.recordings, error) ||
        !check_not_an_input(output, input.images, error))
        return FALSE;
    g_autoptr(GString) out = g_string_new("");
    folded_write(profile, out);
    return write_result(out, output, error);
}
