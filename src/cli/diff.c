/* mcuperf diff */
#include <stdio.h>

#include "cli/compare.h"
#include "cli/terminal.h"
#include "util/error.h"
#include "view/diff.h"
#include "view/formats.h"

#define TEXT_LIMIT_PERCENT 0.5

static gboolean check_regressions(const Comparison *comparison, double points, GError **error)
{
    g_autoptr(GString) names = g_string_new("");
    for (guint i = 0; i < comparison->changes->len; i++) {
        const Change *change = &g_array_index(comparison->changes, Change, i);
        if (change_is_regression(change, points))
            g_string_append_printf(names, "%s%s (%+.1f)", names->len ? ", " : "", change->name,
                                   100 * change->change);
    }
    if (names->len)
        g_set_error(error, MCUPERF_ERROR, ERROR_REGRESSION,
                    "the cost rose by more than %g points in %s.", points, names->str);
    return !names->len;
}

static void write_comparison(const Comparison *comparison, OutputFormat format, double limit,
                             glong columns, GString *out)
{
    if (format == AS_JSON) {
        json_write(out, diff_json(comparison));
    } else if (format == AS_CSV) {
        diff_write_summary(comparison, out);
        (void)fputs(out->str, stderr);
        diff_write_csv(comparison, g_string_truncate(out, 0));
    } else {
        diff_write_text(comparison, limit, columns, out);
    }
}

gboolean command_diff(char **arguments, GError **error)
{
    g_auto(InputOptions) input;
    input_options_init(&input);
    input_options_omit(&input, "input");
    input_options_omit(&input, "source-map");
    g_auto(GStrv) paths = NULL;
    g_auto(Comparing) comparing = {0};
    g_autofree char *points_text = NULL;
    g_autofree char *limit_text = NULL;
    g_autofree char *format_name = NULL;
    g_autofree char *output = NULL;
    gboolean wide = FALSE;
    const GOptionEntry options[] = {
        {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &points_text,
         "Exit with 3 if a function's cost really rose by more than this part of the whole",
         "POINTS"},
        COMPARING_ENTRIES(&comparing),
        {"total", 0, 0, G_OPTION_ARG_NONE, &comparing.with_callees,
         "Count each function with its callees", NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "text (the default), csv or json",
         "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to this file", "FILE"},
        {"wide", 'w', 0, G_OPTION_ARG_NONE, &wide, "Do not shorten names to fit", NULL},
        {"percent-limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text,
         "In text, leave out smaller functions that are within the noise (0.5)", "PERCENT"},
        {0}};
    const Usage usage = {
        "BEFORE AFTER",
        "Shows how each function's cost changed, and which changes are more than noise.",
        "Examples:\n"
        "  mcuperf diff mcuperf.data.old mcuperf.data\n"
        "  mcuperf diff main.data branch.data --fail-above 2\n",
        options, input.entries};
    double points = 0;
    double limit = TEXT_LIMIT_PERCENT;
    if (!parse_arguments(arguments, &usage, &paths, error))
        return FALSE;
    if (!paths || g_strv_length(paths) != SIDES)
        return fail_usage(
            error, "diff takes two recordings.\nWrite it like `mcuperf diff " DEFAULT_RECORDING
                   ".old " DEFAULT_RECORDING "`.");
    OutputFormat format = AS_TEXT;
    if (!parse_output_format(format_name, &format, error))
        return FALSE;
    if (limit_text && format != AS_TEXT)
        return fail_usage(error, "--percent-limit is for text. CSV and JSON have every function.");
    if ((points_text && !parse_percent("--fail-above", points_text, &points, error)) ||
        (limit_text && !parse_percent("--percent-limit", limit_text, &limit, error)) ||
        !check_output_path(output, paths, error) ||
        !check_not_an_input(output, input.images, error) ||
        !compare(&comparing, &input, paths, error))
        return FALSE;
    g_autoptr(GString) out = g_string_new("");
    write_comparison(comparing.result, format, limit / 100, wide ? G_MAXINT : terminal_columns(),
                     out);
    return write_result(out, output, error) &&
           (!points_text || check_regressions(comparing.result, points, error));
}
