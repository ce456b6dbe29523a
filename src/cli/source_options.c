#include "cli/source_options.h"

#include "link/board.h"
#include "util/error.h"
#include "util/units.h"

enum { FASTEST_CLOCK_HZ = 200000000 };

/* The text is interned. */
static const char *source_syntax(void)
{
    g_autoptr(GString) text = g_string_new(
        "usb[:SERIAL] (the default), ftdi:BOARD, openocd[:HOST:PORT], gdb:HOST:PORT, gdb:DEVICE, ");
    link_append_kinds(text);
    return g_intern_string(g_string_append(text, "ssh:HOST or local")->str);
}

void source_options_init(SourceOptions *self)
{
    *self = (SourceOptions){
        .entries = {
            {"from", 0, 0, G_OPTION_ARG_FILENAME, &self->source, source_syntax(), "SOURCE"},
            {"clock", 0, 0, G_OPTION_ARG_FILENAME, &self->clock,
             "Probe: the clock of SWD or JTAG, such as 20MHz", "HZ"},
            {"chip", 0, 0, G_OPTION_ARG_FILENAME, &self->chip,
             "Probe: the chip, where its ID does not say; `list --chips` names them", "NAME"},
            {"flash-voltage", 0, 0, G_OPTION_ARG_FILENAME, &self->flash_voltage,
             "Probe: that of an ESP32's flash", "3.3|1.8"},
            {"fast", 0, 0, G_OPTION_ARG_NONE, &self->fast,
             "OpenOCD: take its undocumented route, ten times as fast", NULL},
            {"live", 0, 0, G_OPTION_ARG_NONE, &self->live,
             "GDB: this server reads memory while the core runs", NULL},
            {"dtr", 0, 0, G_OPTION_ARG_FILENAME, &self->dtr, "The serial port's DTR line (on)",
             "on|off"},
            {"rts", 0, 0, G_OPTION_ARG_FILENAME, &self->rts, "The serial port's RTS line (on)",
             "on|off"},
        }};
}

void source_options_clear(SourceOptions *self)
{
    for (const GOptionEntry *entry = self->entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)entry->arg_data);
}

gboolean source_options_name_target(const SourceOptions *self)
{
    return !self->source || source_is_target(self->source);
}

gboolean refuse_any(const Given *flags, const char *only_for, GError **error)
{
    for (; flags->flag; flags++)
        if (flags->is_given)
            return fail_usage(error, "%s is only for %s.", flags->flag, only_for);
    return TRUE;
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

static gboolean parse_chip(const char *name, TargetRequest *target, GError **error)
{
    const Chip *chip = chip_named(name, error);
    if (!chip)
        return FALSE;
    target->chip = chip->cores ? chip : NULL;
    target->cpu = chip->cpu;
    return TRUE;
}

static gboolean parse_voltage(const char *text, FlashVoltage *voltage, GError **error)
{
    g_autofree char *number = g_strdelimit(g_strndup(text, strcspn(text, "vV")), ",", '.');
    *voltage = strcmp(number, "3.3") == 0   ? FLASH_AT_3V3
               : strcmp(number, "1.8") == 0 ? FLASH_AT_1V8
                                            : FLASH_VOLTAGE_UNKNOWN;
    return *voltage || fail_usage(error, "--flash-voltage: '%s' is not 3.3 or 1.8.", text);
}

static gboolean check_fit(const SourceOptions *self, GError **error)
{
    gboolean is_target = source_options_name_target(self);
    if (!is_target && !source_is_link(self->source) && !source_is_linux(self->source))
        return fail_usage(error, "--from: '%s' is not a source.\nUse %s.", self->source,
                          source_syntax());
    return (!self->source || source_is_probe(self->source) ||
            REFUSE("a probe that mcuperf drives itself", error, {"--clock", !!self->clock},
                   {"--flash-voltage", !!self->flash_voltage})) &&
           (source_has_kind(self->source, "openocd") ||
            REFUSE("--from openocd", error, {"--fast", self->fast})) &&
           (source_has_kind(self->source, "gdb")
                ? REFUSE("a probe or OpenOCD", error, {"--chip", !!self->chip})
                : REFUSE("--from gdb:", error, {"--live", self->live})) &&
           (is_target
                ? REFUSE("--from serial:", error, {"--dtr", !!self->dtr}, {"--rts", !!self->rts})
                : REFUSE("a probe", error, {"--chip", !!self->chip}));
}

gboolean source_options_parse(const SourceOptions *self, TargetRequest *target, LinkOptions *link,
                              GError **error)
{
    *target = (TargetRequest){self->source, .fast = self->fast, .is_live = self->live};
    return check_fit(self, error) && parse_line("--dtr", self->dtr, &link->dtr, error) &&
           parse_line("--rts", self->rts, &link->rts, error) &&
           (!self->clock ||
            parse_rate("--clock", self->clock, FASTEST_CLOCK_HZ, &target->clock_hz, error)) &&
           (!self->chip || parse_chip(self->chip, target, error)) &&
           (!self->flash_voltage ||
            parse_voltage(self->flash_voltage, &target->flash_voltage, error));
}

const char *source_options_name(const SourceOptions *self)
{
    return self->source ? self->source : "usb";
}

void append_shell_word(GString *command, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    gboolean is_plain =
        *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./:@,=+")];
    g_string_append_printf(command, " %s", is_plain ? word : quoted);
}

void source_options_append(const SourceOptions *self, GString *command)
{
    for (const GOptionEntry *entry = self->entries; entry->long_name; entry++) {
        const char *value = entry->arg == G_OPTION_ARG_FILENAME ? *(char **)entry->arg_data : NULL;
        if (value || (entry->arg == G_OPTION_ARG_NONE && *(gboolean *)entry->arg_data))
            g_string_append_printf(command, " --%s", entry->long_name);
        if (value)
            append_shell_word(command, value);
    }
}
