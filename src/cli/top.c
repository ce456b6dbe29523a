/* mcuperf top. The source runs on the main thread, and the screen on another. */
#include <gio/gio.h>
#include <math.h>
#include <string.h>

#include "cli/capture.h"
#include "cli/cli.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "cli/top_screen.h"
#include "cli/top_session.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

#define SHORTEST_SECONDS 0.1
#define RETRY_SECONDS 1.0
enum { SNAPSHOT_ROWS = 20, WAIT_US = 50000 };

typedef struct {
    Consumer consumer;
    const CaptureOptions *options;
    SourceFinder *sources;
    double period;     /* from one picture to the next */
    guint rows;        /* in a snapshot */
    TopScreen *screen; /* NULL for plain snapshots */
    DivertedErrors *errors;
    Images *images; /* that the session has */
    Images *tried;  /* that the source has; the session takes them with its first event */
    gboolean wants_restart, has_enough;
    gboolean is_unchecked; /* the source does not notice new firmware */
    double shown_at;       /* in the target's seconds, for snapshots */

    GMutex lock; /* over the rest */
    TopSession *session;
    Window *window; /* what the screen shows */
    double seconds;
    gboolean is_paused, is_new;
    int fault; /* of printing a snapshot */
} Top;

static gboolean has_changed(const Images *images)
{
    for (guint i = 0; i < images->files->len; i++) {
        const Object *file = images->files->pdata[i];
        g_autoptr(GFile) place = g_file_new_for_path(file->path);
        g_autoptr(GBytes) now = g_file_load_bytes(place, NULL, NULL, NULL);
        if (now && !g_bytes_equal(now, file->contents))
            return TRUE;
    }
    return FALSE;
}

static void end_session(Top *self)
{
    g_clear_pointer(&self->window, window_free);
    g_clear_pointer(&self->session, top_session_free);
}

static gboolean begin_session(Top *self, GError **error)
{
    end_session(self);
    if (self->images != self->tried)
        g_clear_pointer(&self->images, images_free);
    self->images = g_steal_pointer(&self->tried);
    self->is_new = TRUE;
    self->is_paused = FALSE;
    self->shown_at = 0;
    self->session = top_session_new(self->images, self->sources, error);
    return self->session != NULL;
}

static void print_snapshot(Top *self)
{
    Window *window = top_session_window(self->session, self->seconds);
    g_autoptr(GString) out = g_string_new("");
    if (window->all && (window->to > self->shown_at || self->shown_at == 0))
        top_write_snapshot(&(TopView){window, top_session_profile(self->session)}, self->rows,
                           terminal_columns(), out);
    self->shown_at = window->to;
    window_free(window);
    self->fault = self->fault ? self->fault : show_now(out->str);
    self->has_enough |= self->fault != 0;
}

/* Flashing resets the target. */
static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    Top *self = (Top *)sink;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->tried && !begin_session(self, error))
        return FALSE;
    double seconds = top_session_seconds(self->session);
    self->has_enough |= seconds >= self->options->seconds;
    self->wants_restart |=
        event->type == EVENT_RESET && self->is_unchecked && has_changed(self->images);
    if (event->type == EVENT_METHOD)
        self->is_unchecked = method_named(event->method.method) != METHOD_AGENT;
    if (self->wants_restart || self->has_enough)
        return fail(error, "the image has been rebuilt.");
    if (!self->screen && floor(seconds / self->period) > floor(self->shown_at / self->period))
        print_snapshot(self);
    return top_session_take(self->session, event, self->seconds, error);
}

static void wait_for(double seconds)
{
    for (double end = host_seconds() + seconds; host_seconds() < end && !signals_stop_requested();)
        g_usleep(WAIT_US);
}

/* Once the source has answered, a failure is most likely a board that is being flashed. That can
 * come before or after the build, so the files and the images that worked are tried in turn. */
static gboolean follow(Top *self, Images *first, GError **error)
{
    const CaptureOptions *options = self->options;
    gboolean can_retry =
        !source_is_saved(options->from.source) && isinf(options->seconds) && !options->command;
    g_autofree char *said = NULL;
    self->tried = first;
    for (gboolean is_fresh = TRUE;; is_fresh = !is_fresh) {
        g_autoptr(GError) cause = NULL;
        self->wants_restart = FALSE;
        gboolean done =
            self->tried &&
            capture_run(options, (JournalPlan){NULL, self->tried, .consumer = &self->consumer},
                        &cause);
        gboolean has_begun = !self->tried && cause;
        if (self->tried != self->images)
            g_clear_pointer(&self->tried, images_free);
        if (done || self->has_enough || (self->session && signals_stop_requested() && !has_begun))
            return TRUE;
        if (cause && (!self->session || !can_retry || signals_stop_requested())) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        if (cause && !said) {
            said = g_strndup(cause->message, strcspn(cause->message, "\n"));
            say("%s Trying again.", said);
        }
        if (has_begun) {
            g_clear_pointer(&said, g_free);
            is_fresh = FALSE;
        }
        wait_for(has_begun ? 0 : RETRY_SECONDS);
        self->tried = is_fresh ? self->images : capture_open_images(options, NULL);
    }
}

static void save(Top *self)
{
    g_autofree char *path = NULL;
    for (guint number = 1; !path || g_file_test(path, G_FILE_TEST_EXISTS); number++) {
        g_free(path);
        path = g_strdup_printf("mcuperf-top-%u.data", number);
    }
    g_autoptr(GError) cause = NULL;
    if (top_session_save(self->session, self->window, path, &cause))
        say("saved %.1f to %.1f s as %s, for `mcuperf view %s`.", self->window->from,
            self->window->to, path, path);
    else
        say("%s", cause->message);
}

static double next_window(double seconds, gboolean is_longer)
{
    static const double steps[] = {SHORTEST_SECONDS,      0.2, 0.5, 1, 2, 5, 10, 20,
                                   LONGEST_WINDOW_SECONDS};
    gsize last = G_N_ELEMENTS(steps) - 1;
    for (gsize i = 0; i <= last; i++)
        if (is_longer ? steps[i] > seconds : steps[last - i] < seconds)
            return steps[is_longer ? i : last - i];
    return seconds;
}

static void grant(Top *self, Wish wish, gboolean is_due)
{
    gboolean resizes = (wish == WISH_LONGER || wish == WISH_SHORTER) && !self->is_paused;
    self->is_paused ^= wish == WISH_PAUSE;
    self->seconds = resizes ? next_window(self->seconds, wish == WISH_LONGER) : self->seconds;
    if (wish == WISH_SAVE && self->window)
        save(self);
    if (self->is_new)
        top_screen_forget(self->screen);
    self->is_new = FALSE;
    if (self->session && !self->is_paused &&
        (is_due || resizes || !self->window || !self->window->all)) {
        g_clear_pointer(&self->window, window_free);
        self->window = top_session_window(self->session, self->seconds);
    }
}

static gpointer run_screen(gpointer data)
{
    Top *self = data;
    g_autofree char *title = text_printable(source_options_name(&self->options->from), -1, "");
    g_autoptr(GString) message = g_string_new("");
    double drawn_at = 0;
    while (!signals_stop_requested()) {
        Wish wish = top_screen_listen(self->screen);
        if (wish == WISH_QUIT)
            signals_request_stop();
        gboolean is_due = host_seconds() - drawn_at >= self->period;
        gboolean has_news = terminal_read_errors(self->errors, message);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
        if (!wish && !is_due && !has_news && self->window && self->window->all)
            continue;
        drawn_at = is_due ? host_seconds() : drawn_at;
        grant(self, wish, is_due);
        top_screen_draw(self->screen,
                        &(TopScene){title, message->str, self->window,
                                    self->session ? top_session_profile(self->session) : NULL,
                                    self->seconds, self->is_paused});
        g_clear_pointer(&locker, g_mutex_locker_free);
        top_screen_send(self->screen);
    }
    return NULL;
}

static gboolean run_with_screen(Top *self, Images *images, GError **error)
{
    self->screen = top_screen_open(error);
    self->errors = self->screen ? terminal_divert_errors(error) : NULL;
    gboolean done = FALSE;
    if (self->errors) {
        GThread *thread = g_thread_new("screen", run_screen, self);
        done = follow(self, g_steal_pointer(&images), error);
        if (done && isinf(self->options->seconds) && !signals_stop_requested())
            say("the source has ended; q quits.");
        else
            signals_request_stop();
        g_thread_join(thread);
    }
    g_clear_pointer(&self->screen, top_screen_close);
    g_clear_pointer(&self->errors, terminal_restore_errors);
    g_clear_pointer(&images, images_free);
    return done;
}

static gboolean parse_time(const char *flag, const char *text, double *seconds, GError **error)
{
    return !text || (parse_seconds(flag, text, seconds, error) &&
                     ((*seconds >= SHORTEST_SECONDS && *seconds <= LONGEST_WINDOW_SECONDS) ||
                      fail_usage(error, "%s: the time must be from 100ms to 1min.", flag)));
}

gboolean command_top(char **arguments, GError **error)
{
    g_auto(CaptureOptions) options;
    capture_options_init(&options);
    g_autofree char *window = NULL;
    g_autofree char *period = NULL;
    g_auto(GStrv) source_maps = NULL;
    gboolean is_plain = FALSE;
    gint rows = SNAPSHOT_ROWS;
    const GOptionEntry entries[] = {
        {"call-graph", 'g', 0, G_OPTION_ARG_NONE, &options.stacks, "Sample call stacks", NULL},
        {"stacks", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &options.stacks, NULL, NULL},
        {"window", 0, 0, G_OPTION_ARG_FILENAME, &window, "Show this much of the latest time (5s)",
         "TIME"},
        {"refresh", 0, 0, G_OPTION_ARG_FILENAME, &period, "Show it anew this often (1s)", "TIME"},
        {"duration", 'd', 0, G_OPTION_ARG_FILENAME, &options.duration, "Stop after this long",
         "TIME"},
        {"stdio", 0, 0, G_OPTION_ARG_NONE, &is_plain,
         "Print plain snapshots, as it does into a pipe", NULL},
        {"entries", 'E', 0, G_OPTION_ARG_INT, &rows, "Give a snapshot so many functions (20)", "N"},
        {"source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_maps,
         "Source files that were under FROM are now under TO", "FROM=TO"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &options.force,
         "Go on even if the image is not what the board is running", NULL},
        {0}};
    const Usage usage = {"[IMAGE...] [-- COMMAND...]",
                         "Shows live where the time is going, from any source that `record` takes.",
                         "Examples:\n"
                         "  mcuperf top firmware.elf\n"
                         "  mcuperf top -g firmware.elf --from serial:/dev/ttyACM0 --window 1s\n",
                         entries, options.entries};
    Top self = {{{take}, .doing = "sampling"}, &options, .period = 1, .seconds = 5};
    if (!capture_options_parse(&options, arguments, &usage, error) ||
        !parse_time("--window", window, &self.seconds, error) ||
        !parse_time("--refresh", period, &self.period, error))
        return FALSE;
    if (rows < 1)
        return fail_usage(error, "-E: a snapshot needs at least one row.");
    if (options.at_end)
        return fail_usage(error, "--at-end shows nothing live.\nUse it with `record`.");
    g_autoptr(SourceFinder) sources = source_finder_new(source_maps, TRUE, error);
    Images *images = sources ? capture_open_images(&options, error) : NULL;
    if (!images)
        return FALSE;
    self.sources = sources;
    self.rows = (guint)rows;
    signals_defer_stop();
    is_plain |= !terminal_is_interactive();
    gboolean done = is_plain ? follow(&self, images, error) : run_with_screen(&self, images, error);
    if (is_plain && self.session)
        print_snapshot(&self);
    end_session(&self);
    g_clear_pointer(&self.images, images_free);
    return done && check_shown(self.fault, error);
}
