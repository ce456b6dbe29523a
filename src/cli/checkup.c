#include "cli/checkup.h"

#include "cli/cli.h"
#include "util/text.h"

static void put(Checkup *checkup, const char *text)
{
    g_autofree char *harmless = text_printable(text, -1, "\n");
    g_string_append(checkup->text, harmless);
    checkup->fault = checkup->fault ? checkup->fault : show_now(harmless);
}

void checkup_heading(Checkup *checkup, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(checkup->text->len ? "\n" : "");
    va_list values;
    va_start(values, format);
    g_string_append_vprintf(line, format, values);
    va_end(values);
    put(checkup, g_string_append_c(line, '\n')->str);
}

void checkup_add(Checkup *checkup, Outcome outcome, const char *subject, const char *format, ...)
{
    static const char *const marks[] = {
        [FOUND_GOOD] = "ok", [FOUND_NOTE] = "note", [FOUND_BAD] = "no"};
    g_autoptr(GString) line = g_string_new("");
    g_string_printf(line, "  %-6s%-13s", marks[outcome], subject);
    g_autofree char *indent = g_strdup_printf("\n%*s", (int)line->len, "");
    va_list values;
    va_start(values, format);
    g_string_append_vprintf(line, format, values);
    va_end(values);
    g_string_replace(line, "\n", indent, 0);
    put(checkup, g_string_append_c(line, '\n')->str);
}

gboolean image_has_agent(const Image *image)
{
    return object_find_symbol(image->names, "mcuperf_interrupt") != NULL;
}

typedef struct {
    guint functions, with_lines, with_rules;
} FunctionCounts;

static FunctionCounts count_functions(Image *image)
{
    FunctionCounts counts = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(Location));
    const GArray *symbols = image->names->symbols;
    for (guint i = 0; i < symbols->len; i++) {
        const Function *function =
            symbols_function_at(image->symbols, g_array_index(symbols, RawSymbol, i).address);
        FrameRule rule;
        if (!function || !g_hash_table_add(seen, (gpointer)function))
            continue;
        source_locate(image_source(image), function->start, locations);
        counts.functions++;
        counts.with_lines += g_array_index(locations, Location, 0).file ? 1 : 0;
        counts.with_rules +=
            frame_rules_at(image_frame_rules(image), function->start, 0, &rule) ? 1 : 0;
    }
    return counts;
}

void checkup_add_image(Checkup *checkup, Image *image, gboolean is_first)
{
    FunctionCounts counts = count_functions(image);
    checkup_heading(checkup, "Image %s", image->path);
    checkup_add(checkup, FOUND_GOOD, "symbols", "%s function%s", grouped(counts.functions).text,
                plural(counts.functions));
    if (counts.with_lines)
        checkup_add(checkup, FOUND_GOOD, "lines", "for %s of them",
                    grouped(counts.with_lines).text);
    else
        checkup_add(checkup, FOUND_NOTE, "lines",
                    "none, so reports name only functions.\nBuild with -g, which changes no code.");
    if (counts.with_rules)
        checkup_add(checkup, FOUND_GOOD, "frame rules", "for %s of them",
                    grouped(counts.with_rules).text);
    else if (object_has_code_bytes(image->code))
        checkup_add(checkup, FOUND_NOTE, "frame rules",
                    "none, so stacks rest on reading the code.\nBuild with -g to add them.");
    else
        checkup_add(checkup, FOUND_BAD, "frame rules",
                    "none, and no code, so there can be no stacks.\nPass the ELF, or the "
                    ".bin@ADDRESS beside this file.");
    g_autofree char *damage = image_damage(image);
    if (damage)
        checkup_add(checkup, FOUND_NOTE, "DWARF", "%s", damage);
    if (image_has_agent(image))
        checkup_add(checkup, FOUND_GOOD, "agent", "linked in%s",
                    object_find_symbol(image->names, "mcuperf_rtt") ? ", with its RTT link" : "");
    else if (is_first)
        checkup_add(checkup, FOUND_NOTE, "agent",
                    "not linked in. On Cortex-M it gives call stacks without halting.");
    if (object_find_symbol(image->names, "mcuperf_counters_init"))
        checkup_add(checkup, FOUND_GOOD, "counters",
                    "linked in, for `mcuperf stat`. `mcuperf list` names their events.");
}
