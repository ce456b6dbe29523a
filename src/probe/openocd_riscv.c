#include "probe/openocd_riscv.h"

#include "probe/riscv_port.h"

enum { DMCONTROL_CHOICE_OF_HARTS = 0x07FFFFC0 };

static void add_write(GString *text, const OpenocdBus *bus, guint number, guint32 value)
{
    g_string_append_printf(text, "%s riscv dmi_write 0x%x 0x%x\n", bus->target, number, value);
}

static void add_reads(GString *text, const OpenocdBus *bus, guint number, guint count)
{
    g_string_append_printf(
        text, "for {set i 0} {$i < %u} {incr i} {append words { } [%s riscv dmi_read 0x%x]}\n",
        count, bus->target, number);
}

/* Each read of the data starts the next read of the bus, but for the last. */
static void add_bus_reads(GString *text, const OpenocdBus *bus, const Access *access)
{
    guint32 more = SBCS_READ_ON_DATA | (access->kind == ACCESS_READ ? SBCS_INCREMENT : 0);
    add_write(text, bus, SBCS, SBCS_WORDS | SBCS_READ_ON_ADDRESS | (access->count > 1 ? more : 0));
    add_write(text, bus, SBADDRESS0, access->place.address);
    if (access->count > 1) {
        add_reads(text, bus, SBDATA0, access->count - 1);
        add_write(text, bus, SBCS, SBCS_WORDS);
    }
    add_reads(text, bus, SBDATA0, 1);
}

static void encode_system_bus(const OpenocdBus *bus, const Access *access, OpenocdScript *script)
{
    GString *text = script->text;
    if (access->kind == ACCESS_WRITE) {
        add_write(text, bus, SBCS, SBCS_WORDS);
        add_write(text, bus, SBADDRESS0, access->place.address);
        add_write(text, bus, SBDATA0, access->value);
    } else {
        add_bus_reads(text, bus, access);
    }
    g_string_append_printf(text,
                           "set status [string trim [%s riscv dmi_read 0x%x]]\n"
                           "if {$status & 0x%x} {error busy} elseif {$status & 0x%x} {error bus}\n",
                           bus->target, SBCS, SBCS_BUSY_ERROR, SBCS_ERROR);
}

static void recover_system_bus(const OpenocdBus *bus, GString *text)
{
    add_write(text, bus, SBCS, SBCS_WORDS | SBCS_ERROR | SBCS_BUSY_ERROR);
}

/* OpenOCD remembers which hart it has chosen, so that choice stays. */
static void add_control(const OpenocdBus *bus, guint32 value, OpenocdScript *script)
{
    g_autofree char *write = g_strdup_printf(
        "%s riscv dmi_write 0x%x [expr {[string trim [%s riscv dmi_read 0x%x]] & 0x%x | 0x%x}]",
        bus->target, RISCV_DMCONTROL, bus->target, RISCV_DMCONTROL, DMCONTROL_CHOICE_OF_HARTS,
        value);
    if (value & DMCONTROL_RESUME)
        openocd_script_resume(script, bus, write);
    else
        g_string_append_printf(script->text, "%s\n", write);
}

static void encode_module(const OpenocdBus *bus, const Access *access, OpenocdScript *script)
{
    if (access->kind != ACCESS_WRITE)
        add_reads(script->text, bus, access->place.address, access->count);
    else if (access->place.address == RISCV_DMCONTROL)
        add_control(bus, access->value, script);
    else
        add_write(script->text, bus, access->place.address, access->value);
}

const OpenocdRoute openocd_system_bus_route = {encode_system_bus, recover_system_bus,
                                               .needs_solitude = TRUE};
const OpenocdRoute openocd_module_route = {encode_module};
