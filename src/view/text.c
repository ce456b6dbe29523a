/* The report as a table for people. */
#include "util/text.h"
#include "view/view.h"

enum { SHARE_WIDTH = 22 };

static void write_share(GString *out, const Census *census, const Tally *tally)
{
    if (tally->weight == 0) {
        g_string_append_printf(out, "%6s%*s", "-", SHARE_WIDTH - 6, "");
        return;
    }
    Share share = census_share(census, tally);
    g_autofree char *interval = g_strdup_printf("%.1f-%.1f", 100 * share.low, 100 * share.high);
    g_string_append_printf(out, "%5.1f%% %-*s", 100 * share.value, SHARE_WIDTH - 7, interval);
}

/* Returns a line's first label behind the branches that lead to it. `open` says for each depth
 * whether more siblings follow. */
static char *with_branches(const ReportLine *line, GByteArray *open)
{
    GString *text = g_string_new("");
    g_byte_array_set_size(open, line->depth + 1);
    open->data[line->depth] = !line->is_last;
    for (guint depth = 1; depth < line->depth; depth++)
        g_string_append(text, open->data[depth] ? "│ " : "  ");
    if (line->depth)
        g_string_append(text, line->is_last ? "└ " : "├ ");
    g_string_append(text, line->row->labels[0]);
    return g_string_free(text, FALSE);
}

static void write_labels(GString *out, const char *first, char *const *labels, const glong *widths,
                         guint count)
{
    for (guint i = 0; i < count; i++) {
        const char *label = i ? labels[i] : first;
        int padding = i + 1 < count ? (int)(widths[i] - g_utf8_strlen(label, -1)) + 2 : 0;
        g_string_append_printf(out, "%s%*s", label, padding, "");
    }
    g_string_append_c(out, '\n');
}

static void write_table(const Report *report, GString *out)
{
    const Profile *profile = report->profile;
    const Grouping *grouping = &profile->query.grouping;
    char *headings[KEY_COUNT + 1] = {0};
    glong widths[KEY_COUNT] = {0};
    for (guint key = 0; key < grouping->key_count; key++) {
        headings[key] = (char *)key_names[grouping->keys[key]];
        widths[key] = g_utf8_strlen(headings[key], -1);
    }
    g_autoptr(GByteArray) open = g_byte_array_new();
    g_autoptr(GPtrArray) firsts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < report->lines->len; i++) {
        const ReportLine *line = &g_array_index(report->lines, ReportLine, i);
        g_ptr_array_add(firsts, with_branches(line, open));
        for (guint key = 0; key < grouping->key_count; key++)
            widths[key] = MAX(widths[key],
                              g_utf8_strlen(key ? line->row->labels[key] : firsts->pdata[i], -1));
    }

    /* Where a sample has one frame, the total would only repeat the first column. */
    gboolean has_totals = profile->summary.with_stacks || grouping->split_inlined;
    g_string_append_printf(out, "%-*s", SHARE_WIDTH, "  self 95% interval");
    if (has_totals)
        g_string_append_printf(out, "%-*s", SHARE_WIDTH, " total 95% interval");
    write_labels(out, headings[0], headings, widths, grouping->key_count);
    for (guint i = 0; i < report->lines->len; i++) {
        const ReportLine *line = &g_array_index(report->lines, ReportLine, i);
        write_share(out, &profile->census, line->self);
        if (has_totals)
            write_share(out, &profile->census, line->total);
        write_labels(out, firsts->pdata[i], line->row->labels, widths, grouping->key_count);
    }
}

void report_write_text(const Report *report, GString *out)
{
    const Profile *profile = report->profile;
    report_write_summary(profile, out);
    g_string_append_c(out, '\n');
    if (profile->census.samples == 0) {
        g_string_append(out, "There are no samples to show.\n");
        return;
    }
    if (profile->query.shape == SHAPE_CALLERS)
        g_string_append(out, "Each function is called by those under it. "
                             "Every line counts samples in the first.\n\n");
    write_table(report, out);
    if (report->left_out)
        g_string_append_printf(out, "\n%s more under %g%%; --percent-limit 0 shows all.\n",
                               grouped(report->left_out).text, 100 * report->limit);
}
