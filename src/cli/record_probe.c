#include <math.h>

#include "capture/relay.h"
#include "cli/cli.h"
#include "cli/record.h"
#include "cli/signals.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

static void announce(const ProbePlan *plan, const Target *target)
{
    g_autofree char *clock = format_hz(target->clock_hz);
    say("%s through %s at %s%s%s.", target_name(target), target->probe->name, clock,
        target->was_slowed ? ", since it does not answer any faster" : "",
        isinf(plan->journal.duration) ? "; Ctrl-C stops" : "");
    if (plan->halts)
        say("--method halt stops the core for each sample. Motors, heaters, radios and watchdogs "
            "do not stop with it.");
}

static gboolean conclude(Journal *journal, gboolean sampled, GError **error)
{
    status_line_erase(&journal->status);
    if (!journal->writer || !recording_writer_finish(journal->writer, sampled ? error : NULL))
        return FALSE;
    g_autofree char *figures = progress_describe(&(Progress){0}, &journal->progress, 0);
    say("wrote %s: %s.", journal->plan->output, figures);
    return sampled &&
           (journal->progress.taken || fail(error, "no samples were taken.\nRecord for longer."));
}

gboolean record_probe(const ProbePlan *plan, GError **error)
{
    signals_defer_stop();
    if (plan->halts)
        signals_refuse_suspension();
    g_autoptr(Target) target = target_open(&plan->target, error);
    if (!target)
        return FALSE;
    announce(plan, target);
    JournalPlan uncut = plan->journal; /* the method keeps the time itself */
    uncut.duration = INFINITY;
    Journal journal = journal_new(&uncut, 0);
    Relay *relay = relay_new(&journal.sink, journal_tend);
    gboolean sampled = (plan->halts ? halt_capture_run : pc_capture_run)(target, &plan->request,
                                                                         relay_sink(relay), error);

    g_autoptr(GError) trouble = NULL;
    gboolean is_restored = changes_undo(target->changes, &trouble);
    sampled &= relay_finish(relay, sampled ? error : NULL);
    if (!is_restored)
        journal_say(&journal, "the chip's debug registers were not all put back: %s",
                    trouble->message);
    gboolean done = conclude(&journal, sampled, error);
    journal_clear(&journal);
    return done;
}
