/* Folded stacks, as flame graph tools read them: "outer;inner WEIGHT" on each line. */
#include "exchange/format.h"
#include "exchange/spelling.h"

enum { SNIFFED_LINES = 50 };

/* Cuts off the last word of `line` and returns it, or NULL if it has only one. */
static char *split_weight(char *line)
{
    char *word = line + strlen(g_strchomp(line));
    while (word > line && !g_ascii_isspace(word[-1]))
        word--;
    if (word == line)
        return NULL;
    word[-1] = '\0';
    return *g_strstrip(line) ? word : NULL;
}

/* Some tools write 12.0. */
static gboolean parse_weight(char *word, guint64 *weight)
{
    char *point = strchr(word, '.');
    if (point && !point[1 + strspn(point + 1, "0")])
        *point = '\0';
    return parse_whole(word, 10, weight);
}

/* A list of addresses can end its lines with a number too. */
static gboolean is_stack(char *line)
{
    const char *word = split_weight(line);
    return word && g_regex_match_simple("^[1-9][0-9]*(\\.[0-9]+)?$", word, G_REGEX_RAW, 0) &&
           !g_regex_match_simple("^(pc|[^;]*\\s0x[0-9a-f]+|[-\"]?(0x)?[0-9a-f.]*[0-9][0-9a-f.]*h?"
                                 "\"?([ \t,|].*|;.?)?|.*[,;:=|])$",
                                 line, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static gboolean recognise(const Import *import)
{
    g_auto(Lines) lines = lines_of(import);
    gint votes = 0;
    for (guint seen = 0; seen < SNIFFED_LINES && lines_next_of_data(&lines); seen++)
        votes += is_stack(lines.text->str) ? 1 : -1;
    return votes > 0;
}

static gboolean ends_with_a_number(const char *text)
{
    const char *word = strrchr(text, ' ');
    return word && !word[1 + strspn(word + 1, G_CSET_DIGITS)];
}

static gboolean read_stacks(Import *import, GError **error)
{
    g_auto(Lines) lines = lines_of(import);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(guint64));
    guint64 stacks = 0;
    guint64 with_two_numbers = 0;
    for (; lines_next_of_data(&lines); stacks++) {
        char *word = split_weight(lines.text->str);
        guint64 weight = 0;
        if (!word || !parse_weight(word, &weight))
            return lines_fail(
                &lines, error,
                "is not a folded stack.\nEach line has functions with a ; between them, "
                "and then a space and a whole number, as in 'main;crc32 120'.");
        with_two_numbers += ends_with_a_number(lines.text->str) ? 1 : 0;
        unspell_path(import->intake, lines.text->str, g_array_set_size(frames, 0));
        intake_add(import->intake,
                   (Arrival){(const guint64 *)(void *)frames->data, frames->len, weight});
    }
    if (stacks && with_two_numbers == stacks)
        remark(import,
               "each line of %s ends with two numbers, and the first was taken as part of a name.\n"
               "If it is from difffolded.pl, import the two files that it compares, and use "
               "`mcuperf diff`.",
               import->name);
    import_doubt_end(import);
    return TRUE;
}

static gboolean write_line(gpointer stack, gpointer weight, gpointer export)
{
    g_string_append_printf(((Export *)export)->out, "%s %" G_GUINT64_FORMAT "\n",
                           (const char *)stack, *(const guint64 *)weight);
    export_may_flush(export);
    return FALSE;
}

static gint compare_stacks(gconstpointer first, gconstpointer second, gpointer unused)
{
    (void)unused;
    return strcmp(first, second);
}

static void write_stacks(Export *export)
{
    g_autoptr(GTree) weights = g_tree_new_full(compare_stacks, NULL, g_free, g_free);
    g_autoptr(GString) stack = g_string_new("");
    for (guint i = 0; i < export->ledger->paths->len; i++) {
        const Path *path = export->ledger->paths->pdata[i];
        if (!path->weight)
            continue;
        spell_path(g_string_truncate(stack, 0), path, TRUE);
        guint64 *weight = g_tree_lookup(weights, stack->str);
        if (!weight)
            g_tree_insert(weights, g_strdup(stack->str), weight = g_new0(guint64, 1));
        *weight += path->weight;
    }
    g_tree_foreach(weights, write_line, export);
}

const Format format_folded = {"folded", .recognise = recognise, .read = read_stacks,
                              .write = write_stacks, .carries = CARRIES_STACKS};
