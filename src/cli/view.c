/* mcuperf view */
#include <gio/gio.h>

#include "cli/compare.h"
#include "util/error.h"
#include "view/page.h"

#define DEFAULT_PAGE "mcuperf.html"

/* Unwinding takes most of the time, so the history is loaded on a thread beside the profile. */
typedef struct {
    History *history;
    InputOptions *input;
    gboolean with_lines;
    Gauge *gauge; /* NULL on that thread, since only one may draw */
} HistoryJob;

/* Adds the samples of what the input names. Returns a GError, or NULL. */
static gpointer load_history(gpointer data)
{
    HistoryJob *job = data;
    GError *error = NULL;
    Query query = history_query(job->history, job->with_lines);
    Profile *profile = load_profile_again(job->input, &query, job->gauge, &error);
    g_clear_pointer(&profile, profile_free);
    return error;
}

static gboolean passes(GError *cause, GError **error)
{
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

static Tracks *load_tracks(const Page *page, char *const *recordings, const ImageChoice *choice)
{
    Tracks *tracks = tracks_new();
    for (guint i = 0; recordings[i]; i++) {
        const TrackSource source = {recordings[i], choice, &page->profile->query,
                                    g_array_index(page->history->offsets, double, i)};
        if (page->profile->summary.has_marks)
            tracks_read_marks(tracks, &source);
        if (page->history->has_readings)
            tracks_read_counters(tracks, &source);
    }
    if (tracks->are_cut)
        say("the timeline has only the first %d tracks of zones, values and counters.\nChoose a "
            "part with --time.",
            MOST_TRACKS);
    return tracks;
}

/* `page` lacks all that is loaded here. */
static gboolean write_page(Page page, History *history, InputOptions *input, const char *path,
                           GError **error)
{
    Query query = {{{KEY_FUNCTION}, 1}};
    if (!input_options_finish(input, &query, error) || !check_output(path, input, error))
        return FALSE;
    HistoryJob job = {history, input, TRUE};
    GThread *thread = g_thread_new("history", load_history, &job);
    g_autoptr(Profile) profile =
        page.comparison ? load_profile_again(input, &query, &input->status.gauge, error)
                        : load_profile(input, &query, error);
    if (!passes(g_thread_join(thread), profile ? error : NULL) || !profile)
        return FALSE;
    history_name_functions(history);
    history_sort(history);
    page.profile = profile;
    page.history = history;
    page.recording = input->recordings[0];
    const ImageChoice choice = input_choice(input);
    g_autoptr(Tracks) tracks = load_tracks(&page, input->recordings, &choice);
    g_autoptr(Zones) zones = profile->summary.has_marks
                                 ? zones_load(input->recordings, &choice, &query, NULL, NULL)
                                 : NULL;
    page.tracks = tracks;
    page.zones = zones;
    g_autoptr(GString) out = g_string_new("");
    page_write(&page, out);
    return write_result(out, path, error);
}

static void open_page(const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autofree char *uri = g_file_get_uri(file);
    g_autoptr(GError) cause = NULL;
    if (g_app_info_launch_default_for_uri(uri, NULL, &cause))
        say("wrote %s, and opened it.", path);
    else
        say("wrote %s, but could not open it: %s.\nOpen %s in a browser.", path, cause->message,
            uri);
}

gboolean command_view(char **arguments, GError **error)
{
    g_auto(InputOptions) input;
    input_options_init(&input);
    g_auto(GStrv) paths = NULL;
    g_auto(Comparing) comparing = {0};
    g_autofree char *output = NULL;
    gboolean no_source = FALSE;
    const GOptionEntry options[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                     "Write this file, and do not open it", "FILE"},
                                    {"no-source", 0, 0, G_OPTION_ARG_NONE, &no_source,
                                     "Leave the text of source lines out of the page", NULL},
                                    COMPARING_ENTRIES(&comparing),
                                    {0}};
    const Usage usage = {"[[BEFORE] RECORDING]",
                         "Writes " DEFAULT_PAGE
                         ", a page that works offline and can be mailed, and opens it.",
                         "Examples:\n"
                         "  mcuperf view\n"
                         "  mcuperf view mcuperf.data.old mcuperf.data -o change.html\n",
                         options, input.entries};
    if (!parse_arguments(arguments, &usage, &paths, error))
        return FALSE;
    guint count = paths ? g_strv_length(paths) : 0;
    if (count > SIDES || (count && input.recordings))
        return fail_usage(
            error,
            "view takes one recording, two to compare, or several with -i to lay end to end.");
    if (count < SIDES && (comparing.per || comparing.idle))
        return fail_usage(error, "--per and --idle are for comparing two recordings.");
    const char *path = output ? output : DEFAULT_PAGE;
    g_autoptr(History) history = history_new(0);
    if (count == SIDES) {
        if (!check_not_an_input(path, paths, error) || !compare(&comparing, &input, paths, error))
            return FALSE;
        input_options_choose(&input, paths[BEFORE]);
        if (!passes(load_history(&(HistoryJob){history, &input, FALSE, &input.status.gauge}),
                    error))
            return FALSE;
        history_set_aside(history);
    }
    if (count)
        input_options_choose(&input, paths[count - 1]);
    if (!write_page((Page){.comparison = comparing.result, .with_source = !no_source}, history,
                    &input, path, error))
        return FALSE;
    if (!output)
        open_page(path);
    return TRUE;
}
