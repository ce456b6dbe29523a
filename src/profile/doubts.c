#include "profile/doubts.h"

#include <string.h>

#include "util/text.h"

static void check_unseen_time(Profile *self)
{
    const double much = 0.05;
    Summary *summary = &self->summary;
    summary->blind_seconds = MAX(summary->blind_seconds, 0);
    if (summary->blind_seconds <= much * summary->costed_seconds)
        return;
    const char *effect =
        !method_is_from_outside(summary->method)
            ? "code that masks interrupts or outranks the sampler\nhas too small a share"
            : "whatever ran in the gaps\nis missing";
    g_ptr_array_add(
        self->warnings,
        g_strdup_printf(
            "%.0f%% of the time could not be sampled, so %s. The intervals do not allow for that.",
            100 * summary->blind_seconds / summary->costed_seconds, effect));
}

/* A timer that is slower than the agent was told makes every sample late. */
static void check_masked_time(Profile *self)
{
    const double most = 0.75;
    double counting = (double)self->summary.in_hooks; /* which masks interrupts too */
    if ((double)self->summary.masked >
        counting + most * ((double)self->census.all.weight - counting))
        g_ptr_array_add(
            self->warnings,
            g_strdup("most samples came late, and count as masked.\nIf the firmware does not mask "
                     "interrupts that much, check `timer_hz`, `clock_hz` and `late_ticks`."));
}

static void check_ambiguities(Profile *self)
{
    enum { MOST_SHOWN = 5 };
    g_autoptr(GList) all =
        g_list_sort(g_hash_table_get_keys(self->rows.ambiguities), (GCompareFunc)strcmp);
    if (!all)
        return;
    GString *text =
        g_string_new("the answer is ambiguous where a bin of the histogram spans several "
                     "functions. Its samples are of");
    const GList *each = all;
    for (guint shown = 0; each && shown < MOST_SHOWN; each = each->next, shown++)
        g_string_append_printf(text, "\n  %s", (const char *)each->data);
    if (each)
        g_string_append_printf(text, "\n  and so on, in %u more places",
                               g_list_length((GList *)each));
    g_string_append(text, "\nThose are the rows " AMBIGUOUS ", and count for no function.");
    g_ptr_array_add(self->warnings, g_string_free(text, FALSE));
}

static void check_calls(Profile *self)
{
    const Summary *summary = &self->summary;
    if (summary->calls_dropped)
        g_ptr_array_add(self->warnings,
                        g_strdup_printf("the counts of calls are not exact: the agent had no room "
                                        "for %s more.\nPoll sooner, use a faster link, count fewer "
                                        "files, or raise MCUPERF_CALL_SLOTS.",
                                        grouped(summary->calls_dropped).text));
    if (summary->calls_lost_on_link)
        g_ptr_array_add(self->warnings,
                        g_strdup_printf("the counts of calls are not exact: the link lost %s more.",
                                        grouped(summary->calls_lost_on_link).text));
}

void profile_add_doubts(Profile *self)
{
    check_calls(self);
    check_ambiguities(self);
    check_unseen_time(self);
    check_masked_time(self);
}
