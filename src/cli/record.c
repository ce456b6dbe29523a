/* mcuperf record */
#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/recorder.h"
#include "core/wire.h"
#include "util/error.h"
#include "util/units.h"

#define PATIENCE_SECONDS 10.0
#define LEAST_PATIENCE_SECONDS 3.0

typedef struct {
    char **images;
    char *source, *method, *rate, *duration, *output, *wait, *dtr, *rts;
    gboolean stacks, no_stacks, frame_pointers, force, no_embed;
} Options;

static void options_clear(Options *self)
{
    g_strfreev(self->images);
    char *texts[] = {self->source, self->method, self->rate, self->duration,
                     self->output, self->wait,   self->dtr,  self->rts};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static gboolean parse_options(char **arguments, Options *self, GError **error)
{
    const GOptionEntry options[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &self->source,
         "serial:DEVICE[@BAUD], tcp:HOST:PORT, file:PATH or exec:COMMAND", "SOURCE"},
        {"method", 0, 0, G_OPTION_ARG_FILENAME, &self->method, "How to sample: agent", "METHOD"},
        {"stacks", 'g', 0, G_OPTION_ARG_NONE, &self->stacks, "Record call stacks", NULL},
        {"no-stacks", 0, 0, G_OPTION_ARG_NONE, &self->no_stacks, "Record the PC only", NULL},
        {"frame-pointers", 0, 0, G_OPTION_ARG_NONE, &self->frame_pointers,
         "As -g, and settle ambiguous stacks, at a higher cost", NULL},
        {"freq", 'F', 0, G_OPTION_ARG_FILENAME, &self->rate, "Samples a second", "HZ"},
        {"duration", 'd', 0, G_OPTION_ARG_FILENAME, &self->duration,
         "Stop after this long, such as 500ms or 10s", "TIME"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
         "Write the recording here (" DEFAULT_RECORDING ")", "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &self->force,
         "Record even if the image is not the firmware on the board", NULL},
        {"no-embed", 0, 0, G_OPTION_ARG_NONE, &self->no_embed,
         "Keep only the path and hash of each image", NULL},
        {"wait", 0, 0, G_OPTION_ARG_FILENAME, &self->wait,
         "Give the agent this long to show up (10s)", "TIME"},
        {"dtr", 0, 0, G_OPTION_ARG_FILENAME, &self->dtr, "The serial port's DTR line (on)",
         "on|off"},
        {"rts", 0, 0, G_OPTION_ARG_FILENAME, &self->rts, "The serial port's RTS line (on)",
         "on|off"},
        {0}};
    const Usage usage = {
        "[IMAGE...]",
        "Samples running firmware. Without -F and -g, the firmware's own settings "
        "stand.",
        "Example:\n"
        "  mcuperf record -g firmware.elf --from serial:/dev/ttyACM0@115200 -d 10s\n",
        options, NULL};
    return parse_arguments(arguments, &usage, &self->images, error);
}

static gboolean parse_line(const char *flag, const char *text, LineLevel *level, GError **error)
{
    if (!text)
        return TRUE;
    *level = g_ascii_strcasecmp(text, "on") == 0 || strcmp(text, "1") == 0    ? LINE_ON
             : g_ascii_strcasecmp(text, "off") == 0 || strcmp(text, "0") == 0 ? LINE_OFF
                                                                              : LINE_DEFAULT;
    return *level != LINE_DEFAULT || fail_usage(error, "%s: '%s' is not on or off.", flag, text);
}

static gboolean parse_times(const Options *options, RecordPlan *plan, GError **error)
{
    plan->duration = INFINITY;
    if (options->duration && !parse_seconds("-d", options->duration, &plan->duration, error))
        return FALSE;
    if (plan->duration == 0)
        return fail_usage(error, "-d: the time must be more than 0.");
    plan->patience = CLAMP(plan->duration, LEAST_PATIENCE_SECONDS, PATIENCE_SECONDS);
    return !options->wait || parse_seconds("--wait", options->wait, &plan->patience, error);
}

static gboolean make_plan(const Options *options, RecordPlan *plan, GError **error)
{
    *plan = (RecordPlan){.source = options->source,
                         .output = options->output ? options->output : DEFAULT_RECORDING,
                         .request.force = options->force,
                         .embed = !options->no_embed};
    if (!options->source)
        return fail_usage(error, "record needs --from.\nAs in: --from serial:/dev/ttyACM0@115200");
    if (options->method && strcmp(options->method, "agent") != 0)
        return fail_usage(error, "--method: a byte stream can only carry 'agent', and not '%s'.",
                          options->method);
    if (options->no_stacks && (options->stacks || options->frame_pointers))
        return fail_usage(error, "--no-stacks does not go with -g or --frame-pointers.");
    plan->request.stacks = options->frame_pointers ? STACKS_WITH_FRAME_POINTERS
                           : options->stacks       ? STACKS_ON
                           : options->no_stacks    ? STACKS_OFF
                                                   : STACKS_AS_SET;
    /* Where the source is a file, its path follows the colon. */
    char *colon = strchr(options->source, ':');
    return (!options->rate ||
            parse_rate("-F", options->rate, WIRE_MAX_RATE, &plan->request.rate_hz, error)) &&
           parse_times(options, plan, error) &&
           parse_line("--dtr", options->dtr, &plan->link.dtr, error) &&
           parse_line("--rts", options->rts, &plan->link.rts, error) &&
           check_not_an_input(plan->output, options->images, error) &&
           check_not_an_input(plan->output, (char *[]){colon ? colon + 1 : NULL, NULL}, error);
}

gboolean command_record(char **arguments, GError **error)
{
    g_auto(Options) options = {0};
    RecordPlan plan;
    if (!parse_options(arguments, &options, error) || !make_plan(&options, &plan, error))
        return FALSE;
    g_autoptr(Images) images = open_images(options.images, error);
    plan.request.images = images;
    return images && record(&plan, error);
}
