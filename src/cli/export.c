/* mcuperf export */
#include <string.h>

#include "cli/cli.h"
#include "cli/terminal.h"
#include "exchange/format.h"
#include "exchange/gcda.h"
#include "exchange/gprof_elf.h"
#include "util/error.h"
#include "util/text.h"

#define DEFAULT_GPROF_ELF "gprof.elf"

static gboolean export_gcda(const InputOptions *input, const char *directory, GError **error)
{
    if (input->images || input->source_maps || input->time || input->zone || input->split_inlined ||
        input->force)
        return fail_usage(error, "--format gcda goes only with -i and -o.");
    if (!directory || !*directory || strcmp(directory, "-") == 0)
        return fail_usage(error, "--format gcda writes a file for each object, so it needs -o "
                                 "DIRECTORY.\nName the one that you built in.");
    if (input->recordings && input->recordings[1])
        return fail_usage(error, "--format gcda reads one recording.\nExport each into a directory "
                                 "of its own, and add them up with `gcov-tool merge`.");
    g_auto(GcdaResult) result = {0};
    gboolean done = gcda_export(input->recordings ? input->recordings[0] : DEFAULT_RECORDING,
                                directory, &result, error);
    say_all(result.warnings);
    g_autoptr(GString) out = g_string_new("");
    for (guint i = 0; i < result.written->len; i++)
        g_string_append_printf(out, "%s\n", (const char *)result.written->pdata[i]);
    return done && write_result(out, NULL, error) &&
           (!result.left_out ||
            fail(error, "the coverage lacks %u file%s of %u.", result.left_out,
                 plural(result.left_out), result.left_out + result.written->len));
}

static gboolean check_usage(const Format *format, const InputOptions *input, const char *output,
                            GError **error)
{
    if (format->is_binary && !output && terminal_shows_output())
        return fail_usage(error, "--format %s is binary.\nName a file with -o.", format->name);
    if (format->inlines == INLINES_NEVER && input->split_inlined)
        return fail_usage(error, "--format %s has only addresses, so --inline does not apply.",
                          format->name);
    return !format->is_of_a_whole_run ||
           !(input->zone || (input->recordings && input->recordings[1])) ||
           fail_usage(
               error,
               "--format %s draws one recording, with all its zones.\nChoose a part with --time.",
               format->name);
}

static gboolean write_gprof_elf(const Export *export, const InputOptions *input, const char *path,
                                GError **error)
{
    g_autoptr(GString) copy = g_string_new("");
    return check_not_an_input(path, input->recordings, error) &&
           check_not_an_input(path, input->images, error) &&
           check_not_an_input(path, (char *[]){(char *)export->ledger->image_path, NULL}, error) &&
           (word_kind(path) != WORD_IMAGE || gprof_elf_is_a_copy(path) ||
            fail_usage(error, "--gprof-elf %s would overwrite an image.\nName another file.",
                       path)) &&
           gprof_elf_write(export->ledger, copy, error) && write_result(copy, path, error);
}

/* `gprof_elf` may be NULL. */
static gboolean export_as(const Format *format, InputOptions *input, const char *output,
                          const char *gprof_elf, GError **error)
{
    LedgerPlan plan = format->plan;
    plan.counters &= !input->zone; /* readings do not say in which zone they were */
    input->split_inlined |= format->inlines == INLINES_ALWAYS;
    Query query;
    g_autoptr(Ledger) ledger = ledger_new(plan, &query);
    g_autoptr(Profile) profile = load_profile(input, &query, error);
    if (!profile || !check_output(output, input, error))
        return FALSE;
    ledger_finish(ledger);
    g_autoptr(GString) out = g_string_new("");
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    Export export = {ledger, profile,           input->recordings[0], input_choice(input),
                     out,    .remarks = remarks};
    if (!spool_check(ledger->spool, error) || (format->check && !format->check(&export, error)) ||
        (gprof_elf && !write_gprof_elf(&export, input, gprof_elf, error)) ||
        !(export.file = open_result(output, error)))
        return FALSE;
    format_note_omissions(format, &export);
    if (format->plan.counters && input->zone && ledger->has_readings)
        remark(&export, "left out the counters, which were not read for the zone alone.");
    if (format == &format_gmon && !gprof_elf)
        gprof_elf_advise(&export);
    export.gauge = export.file == stdout && terminal_shows_output() ? NULL : export.images.gauge;
    format->write(&export);
    export_flush(&export);
    gauge_end(export.gauge);
    if (!close_result(export.file, output, export.fault, error) ||
        !spool_check(ledger->spool, error))
        return FALSE;
    say_all(remarks);
    return TRUE;
}

/* GLib can leave out an option's value only through a callback, which would need a global. */
static char **with_default_for(char **arguments, const char *flag, const char *value)
{
    char **copy = g_strdupv(arguments);
    for (char **word = copy; *word; word++) {
        if (strcmp(*word, flag) == 0 && (!word[1] || word[1][0] == '-')) {
            g_free(*word);
            *word = g_strconcat(flag, "=", value, NULL);
        }
    }
    return copy;
}

gboolean command_export(char **arguments, GError **error)
{
    g_auto(InputOptions) input;
    input_options_init(&input);
    g_autofree char *name = NULL;
    g_autofree char *output = NULL;
    g_autofree char *gprof_elf = NULL;
    g_autofree char *names = format_names(FALSE);
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &name, names, "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write here, not to standard output; for gcda, a directory", "FILE"},
        {"gprof-elf", 0, 0, G_OPTION_ARG_FILENAME, &gprof_elf,
         "gmon: also write a copy of the ELF file that gprof opens (" DEFAULT_GPROF_ELF ")",
         "[FILE]"},
        {0}};
    const Usage usage = {NULL,
                         "Writes a recording in another tool's format.",
                         "Examples:\n  mcuperf export --format callgrind -o callgrind.out\n"
                         "  mcuperf export --format gmon -o gmon.out --gprof-elf gprof.elf\n"
                         "  mcuperf export --format gcda -o build\n",
                         options,
                         input.entries,
                         "Name the format with --format, and a recording with -i."};
    g_auto(GStrv) words = with_default_for(arguments, "--gprof-elf", DEFAULT_GPROF_ELF);
    if (!parse_arguments(words, &usage, NULL, error))
        return FALSE;
    if (gprof_elf && (!name || g_ascii_strcasecmp(name, format_gmon.name) != 0))
        return fail_usage(error, "--gprof-elf is only for --format gmon.");
    if (gprof_elf && !g_strcmp0(gprof_elf, output))
        return fail_usage(error, "--gprof-elf and -o name the same file.");
    if (name && g_ascii_strcasecmp(name, "gcda") == 0)
        return export_gcda(&input, output, error);
    const Format *format = format_named(name, FALSE, error);
    return format && check_usage(format, &input, output, error) &&
           export_as(format, &input, output, gprof_elf, error);
}
