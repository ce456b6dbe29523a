#include "probe/coresight.h"
#include "target/connect.h"
#include "util/error.h"
#include "util/units.h"

enum { USUAL_SWD_HZ = 10000000, SLOWEST_HZ = 100000 };

const Chip *expected_chip(const TargetRequest *request)
{
    const char *built_for = request->images->memory->esp_chip;
    return request->chip ? request->chip : built_for ? chip_named(built_for, NULL) : NULL;
}

gboolean fail_as_other_chip(const Chip *found, const Chip *named, GError **error)
{
    return fail(error, "the chip is %s, and not the %s that --chip names.\nLeave --chip out.",
                found ? found->title : "another Arm chip", named->name);
}

void target_add_core(Target *self, const CoreKind *kind, Place base)
{
    self->changes = self->changes ? self->changes : changes_new(self->port);
    Core core = {kind, self->chip, self->cores->len, self->port, self->changes, base};
    g_array_append_val(self->cores, core);
}

/* A core's performance monitor is listed after it. */
gboolean target_add_listed_cores(Target *self, Place table, GError **error)
{
    enum { DEVTYPE = 0xFCC, TYPE_BITS = 0xFF, TYPE_CORE_MONITOR = 0x16 };
    g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(Place));
    if (!coresight_find_cores(self->port, table, units, error))
        return FALSE;
    Core *core = NULL;
    for (guint i = 0; i < units->len; i++) {
        Place unit = g_array_index(units, Place, i);
        guint32 type = 0;
        if (!port_peek(self->port, (Place){unit.bus, unit.address + DEVTYPE}, &type, error))
            return FALSE;
        if ((type & TYPE_BITS) != TYPE_CORE_MONITOR) {
            target_add_core(self, &cortex_a_kind, unit);
            core = &g_array_index(self->cores, Core, self->cores->len - 1);
        } else if (core && !core->monitor) {
            core->monitor = unit.address;
        }
    }
    return TRUE;
}

static gboolean try_clock(Target *self, const TargetRequest *request, guint32 hz, gboolean attaches,
                          gboolean *found, GError **error)
{
    Probe *probe = self->probe;
    self->clock_hz = hz;
    if (!probe->cable)
        return dap_set_clock(probe->dap, hz, error) &&
               swd_connect(self, request, attaches, found, error);
    return probe->cable->set_clock(probe->cable, &self->clock_hz, error) &&
           jtag_connect(self, request, attaches, found, error);
}

/* A clock that the user chose is never lowered, but a lower one tells that fault from the others.
 */
static gboolean find_clock(Target *self, const TargetRequest *request, GError **error)
{
    Probe *probe = self->probe;
    guint32 hz = request->clock_hz ? request->clock_hz
                 : !probe->cable   ? USUAL_SWD_HZ
                                   : probe->cable->usual_hz;
    gboolean found = FALSE;
    if (!try_clock(self, request, hz, TRUE, &found, error))
        return FALSE;
    while (!found && (hz /= 2) >= SLOWEST_HZ) {
        self->was_slowed = TRUE;
        if (!try_clock(self, request, hz, !request->clock_hz, &found, error))
            return FALSE;
    }
    if (!found)
        return fail(error,
                    "no chip answers on %s of %s.\nCheck that it has power and is not in deep "
                    "sleep, and the wiring. "
                    "Firmware or a fuse can also turn the pins off.%s",
                    probe->dap ? "SWD" : "JTAG", probe->name,
                    probe->dap ? "" : " No other chip may share its chain.");
    if (self->port)
        return TRUE;
    g_autofree char *asked = format_hz(request->clock_hz);
    g_autofree char *works = format_hz(self->clock_hz);
    return fail(error,
                "--clock %s is too fast for this chip or its wires.\nIt answers at --clock %s.",
                asked, works);
}

/* A wrong level can put 3.3 V on a flash chip that takes 1.8, so there is no default. */
static gboolean check_strap(const TargetRequest *request, GError **error)
{
    const Chip *chip = expected_chip(request);
    return !chip || !chip->tdi_sets_flash_voltage || request->flash_voltage ||
           fail_usage(error, "TDI sets an ESP32's flash voltage whenever the chip resets.\nPass "
                             "--flash-voltage 3.3, as for "
                             "WROOM and WROVER-E modules, or --flash-voltage 1.8. The module's "
                             "datasheet says which.");
}

static gboolean probe_connect(Target *self, const TargetRequest *request, GError **error)
{
    if (!check_strap(request, error) ||
        !(self->probe = probe_open(request->source, request->transcript, error)))
        return FALSE;
    self->through = g_strdup(self->probe->name);
    Cable *cable = self->probe->cable;
    if (cable) {
        cable->idle_tdi = request->flash_voltage == FLASH_AT_1V8;
        cable->holds_tdi = request->flash_voltage != FLASH_VOLTAGE_UNKNOWN;
    }
    return find_clock(self, request, error);
}

gboolean source_is_target(const char *source)
{
    return source_is_probe(source) || source_has_kind(source, "openocd") ||
           source_has_kind(source, "gdb");
}

/* For a chip that a probe needs no entry for, its family is all that --chip says. */
static gboolean check_family(const Target *self, CpuFamily cpu, GError **error)
{
    for (guint i = 0; i < self->cores->len; i++)
        if (g_array_index(self->cores, Core, i).kind->cpu == cpu)
            return TRUE;
    return fail(error, "%s has no %s core, as the chip that --chip names has.\nIt has %s.",
                self->through, cpu_name(cpu), target_name(self));
}

/* A server does not show the ID that a probe checks. */
static gboolean check_marks(const Target *self, GError **error)
{
    const Chip *found = NULL;
    return self->probe || !self->chip || !self->chip->rom_mark ||
           (target_find_by_marks(self, &found, error) &&
            (found == self->chip || fail_as_other_chip(found, self->chip, error)));
}

Target *target_open(const TargetRequest *request, GError **error)
{
    g_autoptr(Target) self = g_new0(Target, 1);
    self->cores = g_array_new(FALSE, FALSE, sizeof(Core));
    self->transcript = request->transcript;
    self->images = request->images;
    if (!(source_has_kind(request->source, "openocd") ? openocd_connect
          : source_has_kind(request->source, "gdb")   ? gdb_connect
                                                      : probe_connect)(self, request, error))
        return NULL;
    if (request->cpu && (!check_family(self, request->cpu, error) || !check_marks(self, error)))
        return NULL;
    if (request->flash_voltage && !(self->chip && self->chip->tdi_sets_flash_voltage)) {
        (void)fail_usage(error, "--flash-voltage is for the ESP32 alone, and this chip is %s.",
                         target_name(self));
        return NULL;
    }
    return g_steal_pointer(&self);
}

void target_free(Target *self)
{
    if (self->changes) {
        changes_undo(self->changes, NULL);
        changes_free(self->changes);
    }
    g_clear_pointer(&self->swo, swo_receiver_free);
    if (self->port)
        self->port->free(self->port);
    g_clear_pointer(&self->probe, probe_free);
    g_array_unref(self->cores);
    g_free(self->through);
    g_free(self);
}

char *target_describe(const Target *self)
{
    g_autofree char *clock = self->clock_hz ? format_hz(self->clock_hz) : NULL;
    return g_strdup_printf("%s through %s%s%s%s", target_name(self), self->through,
                           clock ? " at " : "", clock ? clock : "",
                           self->was_slowed ? ", since it does not answer any faster" : "");
}

gboolean target_check_running(Target *self, gboolean resume, gboolean *was_halted, GError **error)
{
    Core *core = &g_array_index(self->cores, Core, 0);
    return self->port->needs_halt || !core->kind->arm(core, NULL) ||
           core_check_running(core, resume, was_halted, error);
}

gboolean target_check_live(const Target *self, GError **error)
{
    if (!self->port->needs_halt)
        return TRUE;
    gboolean may = self->port->control->may_be_live;
    return fail(error,
                "%s %s memory while the core runs.\n--method halt works, and so does --at-end for "
                "the agent's ring.%s",
                self->through, may ? "is not known to read" : "cannot read",
                may ? " If the server can after all, pass --live." : "");
}

const char *target_name(const Target *self)
{
    return self->chip ? self->chip->name : cpu_name(g_array_index(self->cores, Core, 0).kind->cpu);
}
