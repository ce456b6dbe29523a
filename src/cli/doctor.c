/* mcuperf doctor */
#include <libusb.h>

#include "capture/counter_poll.h"
#include "capture/rtt.h"
#include "capture/swo.h"
#include "capture/trial.h"
#include "cli/checkup.h"
#include "cli/cli.h"
#include "cli/signals.h"
#include "cli/source_options.h"
#include "link/board.h"
#include "util/error.h"
#include "util/text.h"

#define DEFAULT_REPORT "mcuperf-doctor.txt"

typedef struct {
    char **paths, *output;
    gboolean reports;
    SourceOptions from;
    TargetRequest request;
    LinkOptions lines;

    Checkup *checkup;
    Images *images;
    const char *best; /* the flags for the best method that works, or NULL */
    gboolean best_is_pc;
} Doctor;

static void doctor_clear(Doctor *self)
{
    g_strfreev(self->paths);
    g_free(self->output);
    source_options_clear(&self->from);
    g_clear_pointer(&self->images, images_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Doctor, doctor_clear)

/* Frees `reason`. */
static void add_failure(const Doctor *self, const char *subject, GError *reason)
{
    checkup_add(self->checkup, FOUND_BAD, subject, "%s", reason->message);
    g_error_free(reason);
}

/* Methods are tried from the best to the worst. */
static void offer(Doctor *self, const char *flags)
{
    self->best = self->best ? self->best : flags;
}

static void check_images(Doctor *self)
{
    GError *reason = NULL;
    self->images = images_new();
    if (!images_add_arguments(self->images, self->paths, &reason) ||
        !images_finish(self->images, &reason)) {
        checkup_heading(self->checkup, "Images");
        add_failure(self, "file", reason);
        images_free(self->images);
        images_finish(self->images = images_new(), NULL);
        g_clear_pointer(&self->paths, g_strfreev);
    } else if (!self->paths) {
        checkup_heading(self->checkup, "Images");
        checkup_add(
            self->checkup, FOUND_NOTE, "file",
            "none was given, so addresses would have no names.\nPass the firmware's ELF file.");
    }
    for (guint i = 0; i < self->images->all->len; i++)
        checkup_add_image(self->checkup, self->images->all->pdata[i], i == 0);
    for (guint i = 0; i < self->images->warnings->len; i++)
        checkup_add(self->checkup, FOUND_NOTE, "file", "%s",
                    (const char *)self->images->warnings->pdata[i]);
}

/* Takes over `link`, or if that is NULL, `reason`. */
static void check_agent(Doctor *self, Link *link, GError *reason, const char *flags)
{
    g_autoptr(Link) owned = link;
    g_auto(Trial) trial = {0};
    if (!owned || !trial_of_agent(&(AgentTrial){owned, source_options_name(&self->from),
                                                self->images, signals_stop_requested},
                                  &trial, &reason)) {
        add_failure(self, "agent", reason);
        return;
    }
    checkup_add(self->checkup, FOUND_GOOD, "agent", "%s samples a second, %s",
                grouped((guint64)trial.per_second).text,
                trial.with_stacks
                    ? "with call stacks"
                    : "of the PC only.\nFor call stacks, set `detail` to MCUPERF_STACKS.");
    offer(self, flags);
}

static void check_stream(Doctor *self)
{
    GError *reason = NULL;
    Link *link = link_open(self->from.source, &self->lines, &reason);
    if (!link) {
        add_failure(self, "stream", reason);
        return;
    }
    checkup_add(self->checkup, FOUND_GOOD, "stream", "it opens");
    checkup_heading(self->checkup, "Methods");
    check_agent(self, link, NULL, "");
    checkup_add(self->checkup, FOUND_NOTE, "others",
                "pc, halt, and setting SWO up, need a probe or a debug server as the source.");
}

static void check_ring(Doctor *self, Target *target)
{
    GError *reason = NULL;
    if (rtt_find(self->images) && target->port->needs_halt) {
        checkup_add(
            self->checkup, FOUND_NOTE, "agent",
            "not tried, since this server reads its ring only by halting.\n--at-end does "
            "that, for as many samples as the ring holds: with stacks, about 150 for each KB.");
        offer(self, " --at-end");
        return;
    }
    Link *link = rtt_link_open(target, self->images, &reason);
    check_agent(self, link, reason, "");
}

static void check_pc(Doctor *self, Target *target)
{
    GError *reason = NULL;
    g_auto(Trial) trial = {0};
    if (!trial_of_pc(target, signals_stop_requested, &trial, &reason)) {
        add_failure(self, "pc", reason);
        return;
    }
    checkup_add(self->checkup, FOUND_GOOD, "pc", "about %s samples a second",
                grouped((guint64)trial.per_second / 100 * 100).text);
    for (guint i = 0; i < trial.notices->len; i++)
        checkup_add(self->checkup, FOUND_NOTE, "pc", "%s", (const char *)trial.notices->pdata[i]);
    if (!self->from.fast && target_offers_fast(target))
        checkup_add(self->checkup, FOUND_NOTE, "pc",
                    "--fast can give ten times as many, by an undocumented route.");
    self->best_is_pc = !self->best;
    offer(self, rtt_find(self->images) ? " --method pc" : "");

    Tasks *tasks = tasks_new(self->images, &g_array_index(target->cores, Core, 0), &reason);
    if (!tasks) {
        add_failure(self, "pc --tasks", reason);
        return;
    }
    const char *lack = tasks_lack(tasks);
    checkup_add(self->checkup, lack ? FOUND_NOTE : FOUND_GOOD, "pc --tasks", "%s",
                lack ? lack : "the kernel and its tasks' names were found");
    tasks_free(tasks);
}

/* Setting the trace unit up would disturb a firmware's own use of it. */
static void check_swo(Doctor *self, Target *target)
{
    GError *reason = NULL;
    if (!swo_check(target, FALSE, &reason)) {
        add_failure(self, "swo", reason);
        return;
    }
    checkup_add(self->checkup, FOUND_NOTE, "swo",
                "not tried. The core has it, but the pin must be turned on and wired.");
    offer(self, " --method swo");
}

static void check_halt(Doctor *self, const Target *target)
{
    GError *reason = NULL;
    const Core *core = &g_array_index(target->cores, Core, 0);
    if (!halt_check(core, FALSE, &reason)) {
        add_failure(self, "halt", reason);
        return;
    }
    gboolean has_stacks = self->paths && halt_check(core, TRUE, NULL);
    gboolean is_biased = target->port->control && target->port->control->is_biased;
    checkup_add(self->checkup, FOUND_NOTE, "halt",
                "not tried, since it stops the core. It should give %s%s.",
                has_stacks ? "call stacks" : "the PC", is_biased ? ", with biased shares" : "");
    offer(self, has_stacks ? " --method halt -g" : " --method halt");
}

static void check_counters(const Doctor *self, Target *target)
{
    Inventory inventory;
    guint32 events[MCUPERF_MOST_EVENTS];
    if (!counter_poll_inventory(target, ALL_CORES, &inventory, NULL))
        return;
    guint count = inventory_choose_usual(&inventory, events);
    g_autoptr(GString) names = g_string_new(count ? "" : "only time and samples");
    for (guint i = 0; i < count; i++) {
        g_autofree char *name = inventory_name(&inventory, events[i]);
        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
    }
    checkup_add(self->checkup, count ? FOUND_GOOD : FOUND_NOTE, "counters",
                "through this port, `stat` gives %s.\n`mcuperf list` tells of all events.",
                names->str);
}

/* No method is of use with the wrong image, or on a core that stands still. */
static gboolean check_firmware(const Doctor *self, Target *target)
{
    GError *reason = NULL;
    g_auto(Trial) trial = {0};
    if (!trial_of_firmware(target, self->images, &trial, &reason)) {
        add_failure(self, "firmware", reason);
        return FALSE;
    }
    if (!trial.is_unverified)
        checkup_add(self->checkup, FOUND_GOOD, "firmware", "the board runs this image");
    for (guint i = 0; i < trial.notices->len; i++)
        checkup_add(self->checkup, FOUND_NOTE, "firmware", "%s",
                    (const char *)trial.notices->pdata[i]);
    return TRUE;
}

static void check_target(Doctor *self)
{
    GError *reason = NULL;
    self->request.images = self->images;
    g_autoptr(Target) target = target_open(&self->request, &reason);
    if (!target) {
        add_failure(self, "chip", reason);
        return;
    }
    g_autofree char *found = target_describe(target);
    checkup_add(self->checkup, FOUND_GOOD, "chip", "%s; %u core%s", found, target->cores->len,
                plural(target->cores->len));
    if (target->port->control)
        checkup_add(self->checkup, FOUND_NOTE, "chip",
                    "a GDB server halts the core on attaching. It runs again.");
    if (!check_firmware(self, target))
        return;
    checkup_heading(self->checkup, "Methods");
    check_ring(self, target);
    check_pc(self, target);
    check_swo(self, target);
    check_halt(self, target);
    check_counters(self, target);
}

static void recommend(Doctor *self)
{
    self->from.fast &= self->best_is_pc;
    g_autoptr(GString) command = g_string_new("mcuperf record");
    for (char **path = self->paths; path && *path; path++)
        append_shell_word(command, *path);
    source_options_append(&self->from, command);
    checkup_heading(self->checkup, "The best way to record%s:\n  %s%s -d 10s",
                    strstr(self->best, "halt") ? ", though it stops the core for each sample" : "",
                    command->str, self->best);
}

static gboolean write_report(const Doctor *self, char **arguments, const Transcript *transcript,
                             GError **error)
{
    const char *path = self->output ? self->output : DEFAULT_REPORT;
    const struct libusb_version *usb = libusb_get_version();
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    g_autoptr(GString) report = g_string_new("");
    g_string_printf(report, "mcuperf " MCUPERF_VERSION " on %s, with libusb %u.%u.%u\n$ mcuperf",
                    system ? system : "an unknown system", usb->major, usb->minor, usb->micro);
    for (; *arguments; arguments++)
        append_shell_word(report, *arguments);
    g_string_append_printf(
        report, "\n\n%s\nTraffic, without that which has the firmware's code or data:\n%s",
        self->checkup->text->str, transcript->text->str);
    if (!write_result(report, path, error))
        return FALSE;
    say("wrote %s. It has file names, serial numbers and sampled addresses, but none of the "
        "firmware.",
        path);
    return TRUE;
}

static gboolean parse_options(char **arguments, Doctor *self, GError **error)
{
    const GOptionEntry options[] = {{"report", 0, 0, G_OPTION_ARG_NONE, &self->reports,
                                     "Also write a file for a bug report, with the probe's traffic",
                                     NULL},
                                    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
                                     "Write that here (" DEFAULT_REPORT ")", "FILE"},
                                    {0}};
    const Usage usage = {
        "[IMAGE...]",
        "Checks the images, the link, the chip and each method, and ends with the best way "
        "to\nrecord. It halts nothing, unless a GDB server does so on attaching.",
        "Examples:\n  mcuperf doctor firmware.elf\n  mcuperf doctor firmware.elf --from openocd "
        "--report\n",
        options, self->from.entries};
    source_options_init(&self->from);
    return parse_arguments(arguments, &usage, &self->paths, error) &&
           (!source_is_linux(self->from.source) ||
            fail_usage(error, "doctor is for firmware.\nFor Linux, `mcuperf list` tries the "
                              "connection and the kernel, and `record` names any fault.")) &&
           REFUSE("--report", error, {"-o", self->output && !self->reports}) &&
           check_output_path(self->output ? self->output : DEFAULT_REPORT, self->paths, error) &&
           source_options_parse(&self->from, &self->request, &self->lines, error);
}

gboolean command_doctor(char **arguments, GError **error)
{
    g_autoptr(GString) text = g_string_new("");
    Checkup checkup = {text};
    g_auto(Doctor) self = {.checkup = &checkup};
    if (!parse_options(arguments, &self, error))
        return FALSE;
    g_autoptr(GString) traffic = g_string_new("");
    Transcript transcript = {traffic};
    self.request.transcript = self.reports ? &transcript : NULL;
    signals_defer_stop();
    check_images(&self);
    checkup_heading(self.checkup, "Source %s", source_options_name(&self.from));
    (source_options_name_target(&self.from) ? check_target : check_stream)(&self);
    if (signals_stop_requested())
        return fail(error, "stopped before every check was done.");
    if (self.best)
        recommend(&self);
    return (!self.reports || write_report(&self, arguments, &transcript, error)) &&
           check_shown(checkup.fault, error) &&
           (self.best || fail(error, "no method works with this set-up. The reasons are above."));
}
