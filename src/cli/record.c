/* mcuperf record */
#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/record.h"
#include "cli/signals.h"
#include "core/wire.h"
#include "util/error.h"
#include "util/units.h"

#define PATIENCE_SECONDS 10.0
#define LEAST_PATIENCE_SECONDS 3.0
enum { FASTEST_CLOCK_HZ = 200000000, USUAL_STACK_BYTES = 2048, MOST_STACK_BYTES = 1 << 16 };

typedef struct {
    char **images;
    char *source, *method, *rate, *duration, *output, *wait, *dtr, *rts;
    char *clock, *chip, *core, *flash_voltage, *stack_size;
    gboolean fast, tasks, resume, stacks, no_stacks, frame_pointers, force, no_embed;
} Options;

static void options_clear(Options *self)
{
    g_strfreev(self->images);
    char *texts[] = {self->source,    self->method, self->rate, self->duration,
                     self->output,    self->wait,   self->dtr,  self->rts,
                     self->clock,     self->chip,   self->core, self->flash_voltage,
                     self->stack_size};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static gboolean parse_options(char **arguments, Options *self, GError **error)
{
    const GOptionEntry options[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &self->source,
         "usb[:SERIAL] (the default), ftdi:BOARD, openocd[:HOST:PORT], gdb:HOST:PORT, gdb:DEVICE, "
         "serial:DEVICE[@BAUD], tcp:HOST:PORT, file:PATH "
         "or exec:COMMAND",
         "SOURCE"},
        {"method", 0, 0, G_OPTION_ARG_FILENAME, &self->method,
         "pc or halt through a probe, agent on a stream", "METHOD"},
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
        {"tasks", 0, 0, G_OPTION_ARG_NONE, &self->tasks,
         "Probe: record which task or interrupt runs", NULL},
        {"core", 0, 0, G_OPTION_ARG_FILENAME, &self->core, "Probe: sample this core only", "N"},
        {"clock", 0, 0, G_OPTION_ARG_FILENAME, &self->clock,
         "Probe: the clock of SWD or JTAG, such as 20MHz", "HZ"},
        {"chip", 0, 0, G_OPTION_ARG_FILENAME, &self->chip,
         "Probe: the chip, if its ID does not say", "NAME"},
        {"flash-voltage", 0, 0, G_OPTION_ARG_FILENAME, &self->flash_voltage,
         "Probe: that of an ESP32's flash", "3.3|1.8"},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &self->resume,
         "Probe: start a core that is found halted", NULL},
        {"fast", 0, 0, G_OPTION_ARG_NONE, &self->fast,
         "OpenOCD: take its undocumented route, ten times as fast", NULL},
        {"stack-size", 0, 0, G_OPTION_ARG_FILENAME, &self->stack_size,
         "Halting: read at most this much of a stack (2K)", "BYTES"},
        {"wait", 0, 0, G_OPTION_ARG_FILENAME, &self->wait,
         "Give the agent this long to show up (10s)", "TIME"},
        {"dtr", 0, 0, G_OPTION_ARG_FILENAME, &self->dtr, "The serial port's DTR line (on)",
         "on|off"},
        {"rts", 0, 0, G_OPTION_ARG_FILENAME, &self->rts, "The serial port's RTS line (on)",
         "on|off"},
        {0}};
    const Usage usage = {
        "[IMAGE...]",
        "Samples running firmware: unmodified, through a USB probe, or from the agent that was\n"
        "linked into it. Without -F and -g, the agent's own settings stand.",
        "Examples:\n"
        "  mcuperf record firmware.elf -d 10s\n"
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

static gboolean plan_journal(const Options *options, JournalPlan *plan, GError **error)
{
    *plan = (JournalPlan){options->output ? options->output : DEFAULT_RECORDING, NULL,
                          !options->no_embed, INFINITY};
    if (options->duration && !parse_seconds("-d", options->duration, &plan->duration, error))
        return FALSE;
    if (plan->duration == 0)
        return fail_usage(error, "-d: the time must be more than 0.");
    if (options->no_stacks && (options->stacks || options->frame_pointers))
        return fail_usage(error, "--no-stacks does not go with -g or --frame-pointers.");
    return check_not_an_input(plan->output, options->images, error);
}

typedef struct {
    const char *flag;
    gboolean is_given;
} Given;

/* `flags` ends with one that has no name. */
static gboolean refuse_any(const Given *flags, const char *only_for, GError **error)
{
    for (; flags->flag; flags++)
        if (flags->is_given)
            return fail_usage(error, "%s is only for %s.", flags->flag, only_for);
    return TRUE;
}

static gboolean plan_stream(const Options *options, StreamPlan *plan, GError **error)
{
    const Given for_probes[] = {{"--tasks", options->tasks},
                                {"--core", !!options->core},
                                {"--clock", !!options->clock},
                                {"--chip", !!options->chip},
                                {"--flash-voltage", !!options->flash_voltage},
                                {"--resume", options->resume},
                                {"--fast", options->fast},
                                {"--stack-size", !!options->stack_size},
                                {0}};
    if (options->method && strcmp(options->method, "agent") != 0)
        return fail_usage(error, "--method: a byte stream can only carry 'agent', and not '%s'.",
                          options->method);
    plan->source = options->source;
    plan->patience = CLAMP(plan->journal.duration, LEAST_PATIENCE_SECONDS, PATIENCE_SECONDS);
    plan->request.force = options->force;
    plan->request.stacks = options->frame_pointers ? STACKS_WITH_FRAME_POINTERS
                           : options->stacks       ? STACKS_ON
                           : options->no_stacks    ? STACKS_OFF
                                                   : STACKS_AS_SET;
    /* Where the source is a file, its path follows the colon. */
    char *colon = strchr(options->source, ':');
    return refuse_any(for_probes, "a probe", error) &&
           (!options->rate ||
            parse_rate("-F", options->rate, WIRE_MAX_RATE, &plan->request.rate_hz, error)) &&
           (!options->wait || parse_seconds("--wait", options->wait, &plan->patience, error)) &&
           parse_line("--dtr", options->dtr, &plan->link.dtr, error) &&
           parse_line("--rts", options->rts, &plan->link.rts, error) &&
           check_not_an_input(plan->journal.output, (char *[]){colon ? colon + 1 : NULL, NULL},
                              error);
}

static gboolean parse_chip(const char *name, const Chip **chip, GError **error)
{
    if ((*chip = chip_named(name)))
        return TRUE;
    g_autoptr(GString) names = g_string_new("");
    for (const Chip *known = chips; known->name; known++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", known->name);
    return fail_usage(error,
                      "--chip: '%s' is not known.\nThere are %s. Other Arm chips need no --chip.",
                      name, names->str);
}

static gboolean parse_voltage(const char *text, FlashVoltage *voltage, GError **error)
{
    g_autofree char *number = g_strdelimit(g_strndup(text, strcspn(text, "vV")), ",", '.');
    *voltage = strcmp(number, "3.3") == 0   ? FLASH_AT_3V3
               : strcmp(number, "1.8") == 0 ? FLASH_AT_1V8
                                            : FLASH_VOLTAGE_UNKNOWN;
    return *voltage || fail_usage(error, "--flash-voltage: '%s' is not 3.3 or 1.8.", text);
}

static gboolean parse_core(const char *text, gint *core, GError **error)
{
    guint64 number = 0;
    gboolean is_number = g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL);
    *core = (gint)number;
    return is_number || fail_usage(error, "--core: '%s' is not a core's number, from 0.", text);
}

static gboolean check_method(const Options *options, gboolean halts, GError **error)
{
    const Given for_streams[] = {
        {"--wait", !!options->wait}, {"--dtr", !!options->dtr}, {"--rts", !!options->rts}, {0}};
    gboolean stacks = options->stacks || options->frame_pointers;
    if (options->method && !halts && strcmp(options->method, "pc") != 0)
        return fail_usage(error,
                          "--method: a probe serves 'pc' and 'halt', and not '%s'.\n"
                          "The agent's stream comes --from serial:, tcp:, file: or exec:.",
                          options->method);
    if (stacks && !halts)
        return fail_usage(
            error,
            "-g: a PC register gives no call stacks.\nThe agent does, without stopping the core. "
            "On Cortex-M, so does --method halt, by stopping it.");
    if (stacks && !options->images)
        return fail_usage(error,
                          "-g needs the ELF file, to tell return addresses from other words.");
    gboolean is_server = options->source && !source_is_probe(options->source);
    const Given for_usb[] = {{"--clock", is_server && options->clock},
                             {"--flash-voltage", is_server && options->flash_voltage},
                             {0}};
    return refuse_any(for_streams, "the agent's stream", error) &&
           refuse_any(for_usb, "a probe that mcuperf drives itself. Set it in the server", error) &&
           refuse_any(
               (Given[]){{"--fast", options->fast && !source_has_kind(options->source, "openocd")},
                         {0}},
               "--from openocd", error) &&
           refuse_any((Given[]){{"--fast", options->fast && (halts || options->tasks)}, {0}},
                      "--method pc without --tasks", error) &&
           refuse_any((Given[]){{"--stack-size", options->stack_size && !stacks}, {0}},
                      "--method halt -g", error);
}

static gboolean plan_probe(const Options *options, ProbePlan *plan, GError **error)
{
    plan->halts = g_strcmp0(options->method, "halt") == 0;
    plan->target.source = options->source;
    plan->target.fast = options->fast;
    LiveRequest *request = &plan->request;
    *request = (LiveRequest){.force = options->force,
                             .tasks = options->tasks,
                             .stacks = options->stacks || options->frame_pointers,
                             .resume = options->resume,
                             .core = ALL_CORES,
                             .stack_bytes = USUAL_STACK_BYTES,
                             .duration = plan->journal.duration,
                             .should_stop = signals_stop_requested};
    return check_method(options, plan->halts, error) &&
           (!options->rate ||
            parse_rate("-F", options->rate, FASTEST_CLOCK_HZ, &request->rate_hz, error)) &&
           (!options->clock || parse_rate("--clock", options->clock, FASTEST_CLOCK_HZ,
                                          &plan->target.clock_hz, error)) &&
           (!options->chip || parse_chip(options->chip, &plan->target.chip, error)) &&
           (!options->core || parse_core(options->core, &request->core, error)) &&
           (!options->flash_voltage ||
            parse_voltage(options->flash_voltage, &plan->target.flash_voltage, error)) &&
           (!options->stack_size || parse_size("--stack-size", options->stack_size,
                                               MOST_STACK_BYTES, &request->stack_bytes, error));
}

gboolean command_record(char **arguments, GError **error)
{
    g_auto(Options) options = {0};
    StreamPlan stream = {0};
    ProbePlan probe = {0};
    if (!parse_options(arguments, &options, error))
        return FALSE;
    gboolean is_probe = !options.source || source_is_target(options.source);
    JournalPlan *journal = is_probe ? &probe.journal : &stream.journal;
    if (!plan_journal(&options, journal, error) ||
        !(is_probe ? plan_probe(&options, &probe, error) : plan_stream(&options, &stream, error)))
        return FALSE;
    g_autoptr(Images) images = open_images(options.images, error);
    journal->images = stream.request.images = probe.target.images = probe.request.images = images;
    return images && (is_probe ? record_probe(&probe, error) : record_stream(&stream, error));
}
