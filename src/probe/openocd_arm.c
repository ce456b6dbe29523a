/* The registers are those of Arm's debug interface, versions 5 and 6 (IHI 0031 and IHI 0074). */
#include "probe/openocd_arm.h"

#include <string.h>

#include "util/error.h"

enum { AP_CSW = 0x00, AP_TAR = 0x04, AP_DRW = 0x0C, AP_REGISTERS_IN_6 = 0xD00 };
enum { AP_BASE_HIGH = 0xF0, AP_CFG = 0xF4, AP_BASE = 0xF8, AP_IDR = 0xFC };
enum { CSW_WORDS = 0x02, CSW_SIZE_AND_INCREMENT = 0x37, INCREMENT_BYTES = 1024, WORD = 4 };
enum { CLASS_MEMORY = 8, TYPE_APB = 2, TYPE_APB4 = 6, MOST_APS = 16 };
/* On the wire this is SELECT, which is at 0x08 in every bank. */
enum { DP_SELECT_IN_BANK_1 = 0x18 };
enum {
    MOST_WORDS_A_READ = 4096,
    FEWEST_FAST_READS = 16,
    READS_TO_SET_UP = 100,
    FAST_SLICE_MICROSECONDS = 50000
};
#define HALTING_CONTROL 0xE000EDF0U /* DHCSR */
enum { HALT_REQUEST = 1 << 1 };

static void add_read(GString *text, const OpenocdBus *bus, guint32 address, guint count)
{
    g_string_append_printf(text, "append words { } [%s read_memory 0x%x 32 %u]\n", bus->target,
                           address, count);
}

static void add_write(const OpenocdBus *bus, const Access *access, OpenocdScript *script)
{
    g_autofree char *write = g_strdup_printf("%s write_memory 0x%x 32 0x%x", bus->target,
                                             access->place.address, access->value);
    if (access->place.address == HALTING_CONTROL && !(access->value & HALT_REQUEST))
        openocd_script_resume(script, bus, write);
    else
        g_string_append_printf(script->text, "%s\n", write);
}

static void encode_memory(const OpenocdBus *bus, const Access *access, OpenocdScript *script)
{
    guint32 address = access->place.address;
    if (access->kind == ACCESS_WRITE) {
        add_write(bus, access, script);
    } else if (access->kind == ACCESS_REPEAT) {
        g_string_append_printf(script->text, "for {set i 0} {$i < %u} {incr i} {", access->count);
        add_read(script->text, bus, address, 1);
        g_string_append(script->text, "}\n");
    } else {
        for (guint done = 0; done < access->count; done += MOST_WORDS_A_READ)
            add_read(script->text, bus, address + WORD * done,
                     MIN(access->count - done, MOST_WORDS_A_READ));
    }
}

const OpenocdRoute openocd_memory_route = {encode_memory};

/* Adds the command that reads a register of the bus's access port. A value after it makes it write.
 */
static void add_register(GString *text, const OpenocdBus *bus, guint offset)
{
    g_string_append_printf(text, "%s apreg 0x%x 0x%x", bus->via, bus->ap, bus->registers + offset);
}

static void add_register_write(GString *text, const OpenocdBus *bus, guint offset, guint32 value)
{
    add_register(text, bus, offset);
    g_string_append_printf(text, " 0x%x\n", value);
}

/* OpenOCD reads blocks only with a rising address, and writes CSW only when its own copy differs.
 * So CSW is written under the name of a register that cannot be, once SELECT has been moved to
 * CSW's bank unseen. Block reads then stay at one address, up to the boundary at which OpenOCD sets
 * TAR again. TAR at the end shows whether all that held, and a plain write of CSW mends the copy.
 */
static void add_fast_reads(GString *text, const OpenocdBus *bus, guint32 address, guint count)
{
    add_read(text, bus, address, 1); /* sets CSW, and the copy, for blocks */
    g_string_append(text, "set broke [catch {");
    add_register(text, bus, AP_CFG);
    g_string_append_printf(text, "\n%s dpreg 0x%x 0x%x\n", bus->via, DP_SELECT_IN_BANK_1,
                           bus->registers ? bus->ap + bus->registers : bus->ap << 24);
    add_register_write(text, bus, AP_BASE_HIGH, bus->csw);
    guint most = (INCREMENT_BYTES - address % INCREMENT_BYTES) / WORD;
    for (guint done = 1; done < count; done += most)
        add_read(text, bus, address, MIN(count - done, most));
    g_string_append(text, "if {[string trim [");
    add_register(text, bus, AP_TAR);
    g_string_append_printf(text, "]] != 0x%x} {error moved}}]\n", address);
    add_register_write(text, bus, AP_CSW, bus->csw);
    g_string_append(text, "if {$broke} {error wire}\n");
}

static void encode_fast(const OpenocdBus *bus, const Access *access, OpenocdScript *script)
{
    if (access->kind == ACCESS_REPEAT && access->count >= FEWEST_FAST_READS)
        add_fast_reads(script->text, bus, access->place.address, access->count);
    else
        encode_memory(bus, access, script);
}

static const OpenocdRoute fast_route = {encode_fast, .needs_solitude = TRUE};

/* OpenOCD's copies of CSW and TAR follow these writes, and stay right while TAR does not rise. */
static void encode_registers(const OpenocdBus *bus, const Access *access, OpenocdScript *script)
{
    GString *text = script->text;
    if (script->last_bus != bus)
        add_register_write(text, bus, AP_CSW, bus->csw);
    for (guint i = 0; i < (access->kind == ACCESS_READ ? access->count : 1); i++) {
        guint32 address = access->place.address + WORD * i;
        if (script->last_bus != bus || script->last_address != address)
            add_register_write(text, bus, AP_TAR, address);
        script->last_address = address;
        if (access->kind == ACCESS_WRITE) {
            add_register_write(text, bus, AP_DRW, access->value);
            continue;
        }
        g_string_append_printf(text, "for {set i 0} {$i < %u} {incr i} {append words { } [",
                               access->kind == ACCESS_REPEAT ? access->count : 1);
        add_register(text, bus, AP_DRW);
        g_string_append(text, "]}\n");
    }
}

static const OpenocdRoute register_route = {encode_registers, .needs_solitude = TRUE};

/* Gives 0 for a register that cannot be read. */
static gboolean peek_register(Tcl *tcl, const OpenocdBus *bus, guint offset, guint32 *value,
                              GError **error)
{
    g_autoptr(GString) read = g_string_new("");
    add_register(read, bus, offset);
    return tcl_ask_number(tcl, value, error, "if {[catch {%s} value]} {set value 0}; set value",
                          read->str);
}

/* Sets `via`, and gives the access ports that may be the target's: the one that it names, or else
 * the first few. */
static gboolean find_dap(Tcl *tcl, OpenocdBus *bus, guint32 *first, guint *count, GError **error)
{
    g_auto(TclReply) dap = {0};
    g_auto(TclReply) number = {0};
    if (!tcl_try(tcl, &dap, error, "%s cget -dap", bus->target) ||
        !tcl_try(tcl, &number, error, "%s cget -ap-num", bus->target))
        return FALSE;
    bus->via = tcl_quote(g_strstrip(dap.text));
    *first = number.has_failed ? 0 : (guint32)g_ascii_strtoull(number.text, NULL, 0);
    *count = dap.has_failed ? 0 : number.has_failed ? MOST_APS : 1;
    return TRUE;
}

/* Sets `registers` and `csw`, and gives the type of the bus behind the port; 0 if there is none.
 * OpenOCD refuses the offsets of version 6 on a DAP of version 5. */
static gboolean examine_ap(Tcl *tcl, OpenocdBus *bus, guint *type, GError **error)
{
    guint32 id = 0;
    bus->registers = AP_REGISTERS_IN_6;
    if (!peek_register(tcl, bus, AP_IDR, &id, error))
        return FALSE;
    bus->registers = id ? AP_REGISTERS_IN_6 : 0;
    if (!id && !peek_register(tcl, bus, AP_IDR, &id, error))
        return FALSE;
    *type = (id >> 13 & 0xF) == CLASS_MEMORY ? id & 0xF : 0;
    if (*type && !peek_register(tcl, bus, AP_CSW, &bus->csw, error))
        return FALSE;
    bus->csw = (bus->csw & ~(guint32)CSW_SIZE_AND_INCREMENT) | CSW_WORDS;
    return TRUE;
}

/* The port is the target's if its TAR follows a plain read. Nothing is written to any other. */
static gboolean try_fast_route(Tcl *tcl, OpenocdBus *bus, guint32 address, gboolean *holds,
                               GError **error)
{
    guint type = 0;
    if (!examine_ap(tcl, bus, &type, error))
        return FALSE;
    if (!type)
        return TRUE;
    g_autoptr(GString) text = g_string_new("");
    add_read(text, bus, address, 1);
    g_string_append(text, "if {[string trim [");
    add_register(text, bus, AP_TAR);
    g_string_append_printf(text, "]] != 0x%x} {error other}\n", address + WORD);
    add_fast_reads(text, bus, address, 3);
    g_auto(TclReply) reply = {0};
    if (!tcl_try(tcl, &reply, error, "%s", text->str))
        return FALSE;
    *holds = !reply.has_failed;
    return TRUE;
}

gboolean openocd_speed_up(DebugPort *port, Place place, GError **error)
{
    Tcl *tcl = openocd_port_tcl(port);
    OpenocdBus *bus = openocd_port_bus(port, place.bus);
    guint32 first = 0;
    guint count = 0;
    if (!openocd_check_solitude(tcl, error) || !find_dap(tcl, bus, &first, &count, error))
        return FALSE;
    gboolean holds = FALSE;
    for (guint i = 0; i < count && !holds; i++) {
        bus->ap = first + i;
        if (!try_fast_route(tcl, bus, place.address, &holds, error))
            return FALSE;
    }
    if (!holds)
        return fail(
            error,
            "--fast does not hold with %s and this adapter or chip. It cannot with an ST-Link, nor "
            "with OpenOCD 0.12.0 on an ADIv6 chip such as the RP2350.\nLeave it out.",
            tcl_name(tcl));
    bus->route = &fast_route;
    port->slice_us = FAST_SLICE_MICROSECONDS;
    port->switch_reads = READS_TO_SET_UP;
    return TRUE;
}

static gboolean has_bus(DebugPort *port, const OpenocdBus *bus)
{
    const OpenocdBus *other = NULL;
    for (guint i = 0; (other = openocd_port_bus(port, i)); i++)
        if (other->route == bus->route && other->ap == bus->ap && strcmp(other->via, bus->via) == 0)
            return TRUE;
    return FALSE;
}

static gboolean add_if_apb(DebugPort *port, OpenocdBus *bus, GArray *tables, GError **error)
{
    Tcl *tcl = openocd_port_tcl(port);
    guint type = 0;
    guint32 base = 0;
    if (!examine_ap(tcl, bus, &type, error) || ((type == TYPE_APB || type == TYPE_APB4) &&
                                                !peek_register(tcl, bus, AP_BASE, &base, error)))
        return FALSE;
    if (base == 0 || (base & 3) == 2 || base == G_MAXUINT32) /* it has no ROM table */
        return TRUE;
    Place table = {.address = base & ~0xFFFU};
    if (!openocd_port_add_bus(port, bus, &table.bus, error))
        return FALSE;
    g_array_append_val(tables, table);
    return TRUE;
}

gboolean openocd_add_debug_buses(DebugPort *port, const char *target, GArray *tables,
                                 GError **error)
{
    g_autofree char *name = g_strdup(target);
    OpenocdBus bus = {&register_route, name};
    guint32 first = 0;
    guint count = 0;
    gboolean worked = find_dap(openocd_port_tcl(port), &bus, &first, &count, error);
    for (guint i = 0; worked && i < count; i++) {
        bus.ap = first + i;
        worked = has_bus(port, &bus) || add_if_apb(port, &bus, tables, error);
    }
    g_free(bus.via);
    return worked;
}
