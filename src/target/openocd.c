/* Finds the cores among the targets that OpenOCD has been told of. */
#include <string.h>

#include "probe/openocd_arm.h"
#include "probe/openocd_riscv.h"
#include "probe/openocd_swo.h"
#include "probe/openocd_xtensa.h"
#include "probe/riscv_port.h"
#include "target/connect.h"
#include "target/cortex_m.h"
#include "util/error.h"
#include "util/text.h"

#define USUAL_ADDRESS "127.0.0.1:6666"
#define USUAL_GDB_PORT ":3333"
enum { MOST_TARGETS = 64 };

typedef enum { TYPE_OTHER, TYPE_CORTEX_M, TYPE_CORTEX_A, TYPE_BUS, TYPE_XTENSA, TYPE_RISCV } Type;

/* One of OpenOCD's targets. */
typedef struct {
    char *word;      /* its name, for scripts */
    char *type_name; /* fit to show */
    Type type;
    guint32 is_examined;
} Listed;

static void listed_free(gpointer data)
{
    Listed *self = data;
    g_free(self->word);
    g_free(self->type_name);
    g_free(self);
}

static Type type_named(const char *name)
{
    static const struct {
        const char *name;
        Type type;
    } types[] = {{"cortex_m", TYPE_CORTEX_M}, {"hla_target", TYPE_CORTEX_M},
                 {"cortex_a", TYPE_CORTEX_A}, {"cortex_r4", TYPE_CORTEX_A},
                 {"aarch64", TYPE_CORTEX_A},  {"armv8r", TYPE_CORTEX_A},
                 {"mem_ap", TYPE_BUS},        {"riscv", TYPE_RISCV}};
    for (guint i = 0; i < G_N_ELEMENTS(types); i++)
        if (strcmp(name, types[i].name) == 0)
            return types[i].type;
    const Chip *chip = chip_named(name, NULL); /* Espressif's chips each have a type of their own */
    return !chip || !chip->taps || strcmp(name, chip->name) != 0 ? TYPE_OTHER
           : chip->cpu == CPU_XTENSA                             ? TYPE_XTENSA
                                                                 : TYPE_RISCV;
}

static gboolean list_target(Tcl *tcl, guint index, GPtrArray *all, GError **error)
{
    g_autofree char *name = tcl_ask(tcl, error, "lindex [target names] %u", index);
    if (!name)
        return FALSE;
    Listed *listed = g_new0(Listed, 1);
    g_ptr_array_add(all, listed);
    listed->word = tcl_quote(name);
    g_autofree char *type = tcl_ask(tcl, error, "%s cget -type", listed->word);
    if (!type)
        return FALSE;
    listed->type_name = text_printable(g_strstrip(type), -1, "");
    listed->type = type_named(type);
    return tcl_ask_number(tcl, &listed->is_examined, error, "%s was_examined", listed->word);
}

static gboolean list_targets(Tcl *tcl, GPtrArray *all, GError **error)
{
    guint32 is_recent = 0;
    guint32 count = 0;
    if (!tcl_ask_number(tcl, &is_recent, error, "llength [info commands read_memory]") ||
        !tcl_ask_number(tcl, &count, error, "llength [target names]"))
        return FALSE;
    if (count && !is_recent)
        return fail(error, "%s lacks the command read_memory.\nInstall version 0.12 or later.",
                    tcl_name(tcl));
    for (guint i = 0; i < MIN(count, MOST_TARGETS); i++)
        if (!list_target(tcl, i, all, error))
            return FALSE;
    return count ||
           fail(error, "%s has no target.\nStart it with -f target/CHIP.cfg too.", tcl_name(tcl));
}

static const Listed *first_of(const GPtrArray *all, Type type)
{
    for (guint i = 0; i < all->len; i++)
        if (((const Listed *)all->pdata[i])->type == type)
            return all->pdata[i];
    return NULL;
}

static gboolean check_usable(Tcl *tcl, const GPtrArray *all, GError **error)
{
    gboolean is_known = FALSE;
    for (guint i = 0; i < all->len; i++) {
        const Listed *listed = all->pdata[i];
        is_known |= listed->type != TYPE_OTHER;
        if (listed->type != TYPE_OTHER && listed->is_examined)
            return TRUE;
    }
    if (is_known)
        return fail(error,
                    "%s has not found the chip.\nLook at its output, check power and wiring, and "
                    "start it again.",
                    tcl_name(tcl));
    return fail(error,
                "the target of %s is of the type %s, which has no PC register that mcuperf "
                "knows.\nIt reads those of Cortex-M, A and R, and of Espressif's chips.",
                tcl_name(tcl), ((const Listed *)all->pdata[0])->type_name);
}

static gboolean check_expected(const Target *self, const TargetRequest *request, GError **error)
{
    const Chip *expected = expected_chip(request);
    if (!expected || expected == self->chip || (!expected->taps && !self->chip))
        return TRUE;
    return fail(error, "%s has an %s, and not the %s that %s.\nChoose another server with --from.",
                self->through, self->chip ? self->chip->name : "Arm chip", expected->name,
                request->chip ? "--chip names" : "the image was built for");
}

static gboolean add_cortex_a(Target *self, const Listed *listed, GError **error)
{
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(Place));
    if (!openocd_add_debug_buses(self->port, listed->word, tables, error))
        return FALSE;
    for (guint i = 0; i < tables->len; i++)
        if (!target_add_listed_cores(self, g_array_index(tables, Place, i), error))
            return FALSE;
    return TRUE;
}

static gboolean add_core(Target *self, const CoreKind *kind, const OpenocdBus *bus, GError **error)
{
    Place base = {0};
    if (!openocd_port_add_bus(self->port, bus, &base.bus, error))
        return FALSE;
    target_add_core(self, kind, base);
    return TRUE;
}

/* The cores come in the order that they have on a probe: the larger ones first. */
static gboolean connect_arm(Target *self, const TargetRequest *request, const GPtrArray *all,
                            GError **error)
{
    if (!check_expected(self, request, error))
        return FALSE;
    self->chip = request->chip;
    gboolean is_microcontroller = first_of(all, TYPE_CORTEX_M) && !first_of(all, TYPE_CORTEX_A);
    for (guint i = 0; !is_microcontroller && i < all->len; i++) {
        const Listed *listed = all->pdata[i];
        if ((listed->type == TYPE_CORTEX_A || listed->type == TYPE_BUS) &&
            !add_cortex_a(self, listed, error))
            return FALSE;
    }
    for (guint i = 0; i < all->len; i++) {
        const Listed *listed = all->pdata[i];
        if (listed->type == TYPE_CORTEX_M &&
            !add_core(self, &cortex_m_kind, &(OpenocdBus){&openocd_memory_route, listed->word},
                      error))
            return FALSE;
    }
    return self->cores->len ||
           fail(error,
                "%s has no Cortex-M target, and the chip's ROM tables list no Cortex-A or R.\n"
                "Start it with the -f target/CHIP.cfg for this chip.",
                self->through);
}

/* Gives a Tcl word, or NULL. */
static char *tap_of(Tcl *tcl, const Listed *listed, GError **error)
{
    g_autofree char *tap = tcl_ask(tcl, error, "%s cget -chain-position", listed->word);
    return tap ? tcl_quote(g_strstrip(tap)) : NULL;
}

/* OpenOCD parks TDI after its own scans, and cannot after ours, which leave it low. */
static gboolean check_strap(const Target *self, const Listed *listed, GError **error)
{
    if (!self->chip->tdi_sets_flash_voltage)
        return TRUE;
    g_autofree char *setting =
        tcl_ask(openocd_port_tcl(self->port), error, "%s esp32 flashbootstrap", listed->word);
    return setting &&
           (!strstr(setting, "1.8") ||
            fail(error,
                 "this ESP32 has a 1.8 V flash, and %s cannot hold TDI at the level for that "
                 "between samples. A reset could then destroy the flash.\nClose OpenOCD, and use "
                 "--from ftdi:BOARD --flash-voltage 1.8.",
                 self->through));
}

static gboolean connect_xtensa(Target *self, const TargetRequest *request, const GPtrArray *all,
                               GError **error)
{
    const Listed *first = first_of(all, TYPE_XTENSA);
    self->chip = chip_named(first->type_name, NULL);
    if (!check_expected(self, request, error) || !check_strap(self, first, error))
        return FALSE;
    for (guint i = 0; i < all->len; i++) {
        const Listed *listed = all->pdata[i];
        if (listed->type != TYPE_XTENSA)
            continue;
        g_autofree char *tap = tap_of(openocd_port_tcl(self->port), listed, error);
        if (!tap || !add_core(self, &xtensa_kind,
                              &(OpenocdBus){&openocd_xtensa_route, listed->word, tap}, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean identify_riscv(Target *self, const TargetRequest *request, const Listed *listed,
                               GError **error)
{
    Tcl *tcl = openocd_port_tcl(self->port);
    g_autofree char *tap = tap_of(tcl, listed, error);
    guint32 id = 0;
    if (!tap || !tcl_ask_number(tcl, &id, error,
                                "if {[catch {jtag cget %s -idcode} id]} {set id 0}; set id", tap))
        return FALSE;
    self->chip = request->chip && request->chip->cpu == CPU_RISCV ? request->chip : NULL;
    for (const Chip *chip = chips; chip->name; chip++)
        self->chip = chip->taps && chip->cpu == CPU_RISCV && chip->id == id ? chip : self->chip;
    if (!self->chip)
        return fail(error,
                    "the RISC-V chip of %s, with the ID 0x%08x, has no PC register that mcuperf "
                    "knows.\nOnly Espressif's have one.",
                    self->through, id);
    return check_expected(self, request, error);
}

/* One module's system bus reaches the registers of all cores. */
static gboolean connect_riscv(Target *self, const TargetRequest *request, const GPtrArray *all,
                              GError **error)
{
    const Listed *first = first_of(all, TYPE_RISCV);
    guint32 abilities = 0;
    if (!identify_riscv(self, request, first, error) ||
        !openocd_port_add_bus(self->port, &(OpenocdBus){&openocd_system_bus_route, first->word},
                              NULL, error) ||
        !openocd_port_add_bus(self->port, &(OpenocdBus){&openocd_module_route, first->word}, NULL,
                              error) ||
        !port_read(self->port, (Place){RISCV_MODULE_BUS, SBCS}, &abilities, 1, error))
        return FALSE;
    if (!(abilities & SBCS_HAS_WORDS))
        return fail(error, "the chip's debug module has no access to its bus.\n"
                           "It may be locked. The agent works without a probe.");
    for (guint i = 0; i < self->chip->cores; i++)
        target_add_core(self, &esp_riscv_kind, (Place){RISCV_SYSTEM_BUS, 0});
    return TRUE;
}

static gboolean can_speed_up(const Core *core)
{
    return core->kind == &cortex_m_kind;
}

gboolean target_offers_fast(const Target *self)
{
    return self->is_openocd && can_speed_up(&g_array_index(self->cores, Core, 0));
}

/* A core that cannot be armed is left as it is, and will not be sampled. */
static gboolean speed_up_core(Target *self, Core core, GError **error)
{
    if (!can_speed_up(&core))
        return fail(error, "--fast is for Cortex-M only.\nLeave it out.");
    if (!core.kind->arm(&core, NULL))
        return TRUE;
    if (core.pc.count > 1)
        return fail(error, "--fast cannot tell sleep from the secure code that this chip "
                           "hides.\nLeave it out.");
    return openocd_speed_up(self->port, core.pc.places[0], error);
}

static gboolean speed_up(Target *self, GError **error)
{
    for (guint i = 0; i < self->cores->len; i++)
        if (!speed_up_core(self, g_array_index(self->cores, Core, i), error))
            return FALSE;
    return changes_undo(self->changes, error);
}

static gboolean read_clock(Target *self, GError **error)
{
    g_auto(TclReply) reply = {0};
    if (!tcl_try(openocd_port_tcl(self->port), &reply, error, "adapter speed"))
        return FALSE;
    guint64 khz = g_ascii_strtoull(reply.text + strcspn(reply.text, "0123456789"), NULL, 10);
    self->clock_hz = reply.has_failed || khz > G_MAXUINT32 / 1000 ? 0 : (guint32)khz * 1000;
    return TRUE;
}

static const char *address_of(const TargetRequest *request)
{
    const char *colon = strchr(request->source, ':');
    return colon ? colon + 1 : USUAL_ADDRESS;
}

static Tcl *reach(const TargetRequest *request, GError **error)
{
    const char *address = address_of(request);
    if (!g_str_has_suffix(address, USUAL_GDB_PORT))
        return tcl_open(address, request->transcript, error);
    (void)fail_usage(error,
                     "--from: 3333 is OpenOCD's GDB port, and connecting to it halts the core.\n"
                     "Its Tcl port is usually 6666.");
    return NULL;
}

gboolean openocd_connect(Target *self, const TargetRequest *request, GError **error)
{
    Tcl *tcl = reach(request, error);
    if (!tcl)
        return FALSE;
    self->through = g_strdup(tcl_name(tcl));
    self->is_openocd = TRUE;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(listed_free);
    if (!list_targets(tcl, all, error) || !check_usable(tcl, all, error)) {
        tcl_close(tcl, NULL);
        return FALSE;
    }
    self->swo = openocd_swo_new(tcl, address_of(request));
    /* An RP2350 can be described with both kinds of core, and runs one. */
    const Listed *riscv = first_of(all, TYPE_RISCV);
    return (self->port = openocd_port_open(tcl, error)) && read_clock(self, error) &&
           (first_of(all, TYPE_XTENSA)    ? connect_xtensa
            : riscv && riscv->is_examined ? connect_riscv
                                          : connect_arm)(self, request, all, error) &&
           (!request->fast || speed_up(self, error));
}
