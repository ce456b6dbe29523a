/* The head of a report. */
#include "util/text.h"
#include "view/formats.h"
#include "view/view.h"

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void write_samples(const Profile *profile, GString *out)
{
    const Summary *summary = &profile->summary;
    const Census *census = &profile->census;
    g_string_append_printf(out, "Samples     %s", grouped(census->all.weight).text);
    if (summary->timed)
        g_string_append_printf(out, " in %.3f s", summary->seconds);
    if (summary->rate_hz)
        g_string_append_printf(out, " at %s Hz", grouped(summary->rate_hz).text);
    if (summary->trigger)
        g_string_append_printf(out, ", one for each %s", summary->trigger);
    if (summary->resets)
        g_string_append_printf(out, ", across %u reset%s", summary->resets,
                               plural(summary->resets));
    if (census->taken != census->all.weight)
        g_string_append_printf(out, ", weighted from %s%s", grouped(census->taken).text,
                               summary->is_foreign ? "" : " (a slow link, or long sleeps)");
    g_string_append_c(out, '\n');
}

typedef struct {
    guint64 weight;
    const char *what;
} Cause;

static void write_count(GString *out, guint64 count, guint64 whole, const Cause *causes)
{
    g_string_append(out, grouped(count).text);
    if (count)
        g_string_append_printf(out, " (%.2f%%)", percent((double)count, (double)whole));
    for (const char *separator = ":"; causes->what; causes++) {
        if (causes->weight) {
            g_string_append_printf(out, "%s %s %s", separator, grouped(causes->weight).text,
                                   causes->what);
            separator = ",";
        }
    }
    g_string_append_c(out, '\n');
}

static void write_costs(const Summary *summary, GString *out)
{
    static const char *const wording[][2] = {
        [METHOD_AGENT] = {"in the sampling interrupt and outside the shares",
                          "while a sample was due but could not interrupt"},
        [METHOD_PC] = {"since the core never stopped; the probe shares its bus",
                       "in gaps between the probe's reads"},
        [METHOD_SWO] = {"since the trace unit takes the samples",
                        "since it samples masked code too"},
        [METHOD_HALT] = {"with the core halted, by the host's clock, and outside the shares",
                         "since a halt can stop any code"},
        [METHOD_PERF] =
            {"on one core, in the recorder; the kernel's own work for it is not measured"},
        [METHOD_PTRACE] = {"with a thread stopped"}};
    const char *const *words = wording[summary->method ? summary->method : METHOD_AGENT];
    if (summary->costed_seconds <= 0) {
        g_string_append(out, "Own cost    not measured\nUnseen      not measured\n");
        return;
    }
    g_string_append_printf(out, "Own cost    %.2f%% of the time, %s\n",
                           percent(summary->own_seconds, summary->costed_seconds), words[0]);
    if (!summary->trigger && !words[1])
        g_string_append(out, "Unseen      not measured\n");
    else if (summary->trigger)
        g_string_append(out, "Unseen      not measured; shares are of those events, not of time\n");
    else
        g_string_append_printf(out, "Unseen      %.2f%% of the time, %s\n",
                               percent(summary->blind_seconds, summary->costed_seconds), words[1]);
}

static void write_calls(const Profile *profile, GString *out)
{
    const Summary *summary = &profile->summary;
    guint64 missing = summary->calls_dropped + summary->calls_lost_on_link;
    g_string_append_printf(out, "Calls       %s, %s\n", grouped(summary->calls).text,
                           summary_has_exact_calls(summary) ? "exact" : "not exact");
    if (missing) {
        g_string_append(out, "            missing are ");
        write_count(out, missing, missing + summary->calls,
                    (Cause[]){{summary->calls_dropped, "dropped by the agent"},
                              {summary->calls_lost_on_link, "on the link"},
                              {0}});
    }
    if (summary->are_calls_cut)
        g_string_append(out, "            counting went on beyond this stretch, whose ends are "
                             "good to about a second\n");
    if (summary->in_hooks)
        g_string_append_printf(
            out,
            "            counting them took %.2f%% of the samples, in the rows marked [profiler]\n",
            percent((double)summary->in_hooks, (double)profile->census.all.weight));
    if (!query_has_calls(&profile->query))
        g_string_append(out, "            they are not known by line, address or context\n");
}

void text_write_sources(GString *out, const GPtrArray *sources)
{
    for (guint i = 0; i < sources->len; i++)
        g_string_append_printf(out, "%-12s%s\n", i ? "" : "Recording",
                               (const char *)sources->pdata[i]);
}

void report_write_summary(const Profile *profile, GString *out)
{
    const Summary *summary = &profile->summary;
    gboolean is_linux = method_is_of_linux(summary->method);
    text_write_sources(out, profile->sources);
    write_samples(profile, out);

    g_string_append(out, "Lost        ");
    write_count(
        out, summary_lost(summary), summary_lost(summary) + profile->census.all.weight,
        (Cause[]){{summary->lost_by_agent, is_linux              ? "dropped on the board"
                                           : summary->is_foreign ? "as imported"
                                                                 : "dropped by the agent"},
                  {summary->lost_on_link, "on the link"},
                  {summary->lost_by_overflow, "overflows in the chip, of a packet or more each"},
                  {0}});

    g_string_append(out, "Incomplete  ");
    if (summary->with_stacks)
        write_count(out, summary_incomplete(summary), summary->with_stacks,
                    (Cause[]){{summary->stack_ends[STACK_BROKEN],
                               is_linux ? "deeper than --stack-size, or in code not understood"
                               : summary->is_foreign ? "as imported"
                                                     : "in code not understood"},
                              {summary->stack_ends[STACK_UNREAD],
                               summary->method == METHOD_HALT
                                   ? "not read to the end (see --stack-size)"
                                   : "not read to the end (see scan_limit and stack_top)"},
                              {summary->stack_ends[STACK_AMBIGUOUS],
                               "ambiguous (record with --frame-pointers)"},
                              {0}});
    else
        g_string_append(out, profile->census.samples ? "no call stacks were recorded\n" : "0\n");

    write_costs(summary, out);
    if (summary->has_calls)
        write_calls(profile, out);
}
