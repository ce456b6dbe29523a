/* `mcuperf list`. */
#include <string.h>

#include "capture/linux.h"
#include "chip/catalogue.h"
#include "cli/cli.h"
#include "cli/inventory.h"
#include "link/board.h"
#include "util/error.h"
#include "util/nearest.h"
#include "view/event_list.h"
#include "view/kernel_events.h"

/* No event has a . or a / in its name. */
static gboolean is_image(const char *operand)
{
    return strpbrk(operand, "./") || g_file_test(operand, G_FILE_TEST_IS_REGULAR);
}

/* Each list is NULL if it would be empty. */
static gboolean sort_operands(char **operands, gboolean is_live, char ***images, char ***events,
                              GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (; operands && *operands; operands++) {
        if (is_live && !is_image(*operands) && chip_named(*operands, NULL))
            return fail_usage(error, "'%s' is a chip, and not an event.\nGive it with --chip.",
                              *operands);
        g_ptr_array_add(is_live && is_image(*operands) ? files : words, *operands);
    }
    g_ptr_array_add(files, NULL);
    g_ptr_array_add(words, NULL);
    *images = files->pdata[0] ? g_strdupv((char **)files->pdata) : NULL;
    return split_names("EVENT", words->pdata[0] ? (char **)words->pdata : NULL, events, error);
}

static gboolean look_up(const SourceOptions *from, Inventory *inventory, GError **error)
{
    if (!REFUSE("a live target, which --from names", error, {"--clock", from->clock != NULL},
                {"--flash-voltage", from->flash_voltage != NULL}, {"--fast", from->fast},
                {"--live", from->live}, {"--dtr", from->dtr != NULL}, {"--rts", from->rts != NULL}))
        return FALSE;
    const Chip *chip = chip_named(from->chip, error);
    if (chip)
        *inventory = chip_inventory(chip);
    return chip != NULL;
}

static gboolean ask(const SourceOptions *from, char **images, Inventory *inventory, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (ask_inventory(from, images, inventory, from->source ? error : &cause))
        return TRUE;
    return cause && fail(error, "%s\n`mcuperf list --chip NAME` needs no board.", cause->message);
}

/* Appends those that `name` stands for to `chosen`. */
static gboolean choose_of_kernel(const GArray *events, const char *name, GArray *chosen,
                                 GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    guint before = chosen->len;
    for (guint i = 0; i < events->len; i++) {
        const KernelEvent *event = &g_array_index(events, KernelEvent, i);
        g_ptr_array_add(names, (gpointer)event->name);
        if (event_matches(name, event->name) && *event->why_not && !event_is_pattern(name))
            return fail(error, "%s cannot be counted, since %s.", event->name, event->why_not);
        if (event_matches(name, event->name))
            g_array_append_vals(chosen, event, 1);
    }
    g_autofree char *nearest = nearest_names(name, (const char **)names->pdata, names->len);
    return chosen->len > before ||
           fail(error, "'%s' is no event of this kernel.%s%s%s", name,
                nearest ? "\nDid you mean " : "", nearest ? nearest : "", nearest ? "?" : "");
}

static gboolean list_kernel(const SourceOptions *from, char **operands, OutputFormat format,
                            GError **error)
{
    g_auto(GStrv) names = NULL;
    g_autoptr(GArray) events =
        split_names("EVENT", operands, &names, error) ? ask_kernel(from, error) : NULL;
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(KernelEvent));
    if (!events)
        return FALSE;
    for (char **name = names; name && *name; name++)
        if (!choose_of_kernel(events, *name, chosen, error))
            return FALSE;
    g_autoptr(GString) out = g_string_new("");
    (format == AS_CSV    ? kernel_events_write_csv
     : format == AS_JSON ? kernel_events_write_json
                         : kernel_events_write_text)(names ? chosen : events, out);
    return write_result(out, NULL, error);
}

gboolean command_list(char **arguments, GError **error)
{
    g_auto(SourceOptions) from;
    source_options_init(&from);
    g_auto(GStrv) operands = NULL;
    g_autofree char *format_name = NULL;
    gboolean is_verbose = FALSE;
    gboolean wants_chips = FALSE;
    const GOptionEntry options[] = {{"verbose", 'v', 0, G_OPTION_ARG_NONE, &is_verbose,
                                     "Show how a firmware names each unit and event", NULL},
                                    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
                                     "text (the default), csv or json", "FORMAT"},
                                    {"chips", 0, 0, G_OPTION_ARG_NONE, &wants_chips,
                                     "Show the chips that can be listed with no board", NULL},
                                    {0}};
    const Usage usage = {
        "[IMAGE...] [EVENT...]",
        "Shows the events that a chip can count, and why it cannot count others. With --chip\n"
        "alone it needs no board. Otherwise it asks the target, and shows what that really has.",
        "Examples:\n  mcuperf list --chip f28035\n  mcuperf list --chip cortex-a53 '*-misses'\n"
        "  mcuperf list firmware.elf --from serial:/dev/ttyACM0\n",
        options, from.entries};
    OutputFormat format = AS_TEXT;
    if (!parse_arguments(arguments, &usage, &operands, error) ||
        !parse_output_format(format_name, &format, error))
        return FALSE;
    g_autoptr(GString) out = g_string_new("");
    if (wants_chips) {
        event_list_write_chips(out);
        if (operands || from.chip || from.source || format_name || is_verbose)
            return fail_usage(error, "--chips goes with nothing else.");
        return write_result(out, NULL, error);
    }

    if (source_is_linux(from.source))
        return REFUSE("a chip's counters", error, {"-v", is_verbose}) &&
               list_kernel(&from, operands, format, error);

    Inventory inventory;
    EventList list = {&inventory, !from.chip || from.source, is_verbose};
    g_auto(GStrv) images = NULL;
    g_auto(GStrv) names = NULL;
    if (!sort_operands(operands, list.is_live, &images, &names, error) ||
        !(list.is_live ? ask(&from, images, &inventory, error) : look_up(&from, &inventory, error)))
        return FALSE;

    g_autoptr(GArray) chosen = names ? inventory_choose_named(&inventory, names, error) : NULL;
    if (names && !chosen)
        return FALSE;
    list.chosen = chosen;
    (format == AS_CSV    ? event_list_write_csv
     : format == AS_JSON ? event_list_write_json
                         : event_list_write_text)(&list, out);
    return write_result(out, NULL, error);
}
