/* The report as one JSON object. docs/report.md lists its keys. */
#include <stdlib.h>

#include "util/text.h"
#include "view/findings.h"
#include "view/formats.h"
#include "view/view.h"

static json_t *count(guint64 number)
{
    return json_integer((json_int_t)number);
}

static json_t *percent_or_null(double part, double whole)
{
    return whole > 0 ? json_real(100 * part / whole) : json_null();
}

static void set_share(json_t *object, const char *name, const Census *census, const Tally *tally)
{
    Share share = census_share(census, tally);
    g_autofree char *percent = g_strconcat(name, "_percent", NULL);
    g_autofree char *interval = g_strconcat(name, "_interval", NULL);
    json_object_set_new(object, name, count(tally->weight));
    json_object_set_new(object, percent, json_real(100 * share.value));
    json_object_set_new(object, interval, json_pack("[ff]", 100 * share.low, 100 * share.high));
}

static json_t *line_object(const Profile *profile, const ReportLine *line)
{
    const Grouping *grouping = &profile->query.grouping;
    json_t *object = json_pack("{ss}", "name", line->row->name);
    set_share(object, "self", &profile->census, line->self);
    set_share(object, "total", &profile->census, line->total);
    if (line->calls)
        json_object_set_new(object, "calls", count(line->calls));
    if (line->row->is_own)
        json_object_set_new(object, "own", json_true());
    for (guint key = 0; key < grouping->key_count; key++)
        json_object_set_new(
            object, key_names[grouping->keys[key]],
            json_string((grouping->keys[key] == KEY_FUNCTION && profile->summary.is_named
                             ? line->row->labels
                             : line->row->full_labels)[key]));
    if (profile->query.shape != SHAPE_FLAT)
        json_object_set_new(object, "depth", count(line->depth));
    return object;
}

static json_t *calls_object(const Summary *summary)
{
    if (!summary->has_calls)
        return json_null();
    return json_pack("{sosososbso}", "counted", count(summary->calls), "dropped",
                     count(summary->calls_dropped), "lost", count(summary->calls_lost_on_link),
                     "exact", summary_has_exact_calls(summary), "own_samples",
                     count(summary->in_hooks));
}

json_t *json_warnings(const GPtrArray *warnings)
{
    json_t *array = json_array();
    for (guint i = 0; i < warnings->len; i++) {
        g_autofree char *text = text_printable(warnings->pdata[i], -1, "\n");
        json_array_append_new(array, json_string(text));
    }
    return array;
}

void json_write(GString *out, json_t *object)
{
    char *text = json_dumps(object, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    g_string_append_printf(out, "%s\n", text);
    free(text);
    json_decref(object);
}

void report_write_json(const Report *report, GString *out)
{
    const Profile *profile = report->profile;
    const Summary *summary = &profile->summary;
    json_t *rows = json_array();
    for (guint i = 0; i < report->lines->len; i++)
        json_array_append_new(rows,
                              line_object(profile, &g_array_index(report->lines, ReportLine, i)));

    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"samples", count(profile->census.all.weight)},
        {"taken", count(profile->census.taken)},
        {"lost", count(summary_lost(summary))},
        {"incomplete", count(summary_incomplete(summary))},
        {"with_stacks", count(summary->with_stacks)},
        {"resets", count(summary->resets)},
        {"seconds", summary->timed ? json_real(summary->seconds) : json_null()},
        {"rate_hz", summary->rate_hz ? count(summary->rate_hz) : json_null()},
        {"sampled_on", summary->trigger ? json_string(summary->trigger) : json_null()},
        {"own_cost_percent", percent_or_null(summary->own_seconds, summary->costed_seconds)},
        {"unseen_percent", percent_or_null(summary->blind_seconds,
                                           summary->trigger || method_is_of_linux(summary->method)
                                               ? 0
                                               : summary->costed_seconds)},
        {"call_counts", calls_object(summary)},
        {"findings", findings_json(profile)},
        {"warnings", json_warnings(profile->warnings)},
        {"rows", rows},
    };
    json_t *object = json_object();
    for (gsize i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].key, members[i].value);
    json_write(out, object);
}
