#include "probe/openocd_xtensa.h"

#include "probe/xtensa_port.h"

static void add_byte_scan(GString *text, const OpenocdBus *bus, guint instruction, guint value)
{
    g_string_append_printf(text, "irscan %s 0x%x; set got [drscan %s 8 0x%x]\n", bus->via,
                           instruction, bus->via, value);
}

/* The scan that names a register gives a status. The word must follow, whatever that is. */
static void add_transfer(GString *text, const OpenocdBus *bus, guint32 number, gboolean writes,
                         guint32 value)
{
    if (number == XTENSA_PWRSTAT) {
        add_byte_scan(text, bus, INSTRUCTION_PWRSTAT, value);
        return;
    }
    add_byte_scan(text, bus, INSTRUCTION_NARSEL, number << 1 | (writes ? 1 : 0));
    g_string_append_printf(
        text,
        "set status 0x[string trim $got]; set got [drscan %s 32 0x%x]\n"
        "if {$status & 3} {error [lindex {- bus busy wire} [expr {$status & 3}]]}\n",
        bus->via, value);
}

static void encode(const OpenocdBus *bus, const Access *access, OpenocdScript *script)
{
    GString *text = script->text;
    guint32 number = access->place.address;
    if (access->kind == ACCESS_WRITE) {
        /* OpenOCD must hear of a reset before it is forgotten, to set the module up again. */
        if (number == XTENSA_PWRSTAT)
            g_string_append_printf(text, "catch {%s arp_poll}\n", bus->target);
        add_transfer(text, bus, number, TRUE, access->value);
        return;
    }
    gboolean repeats = access->kind == ACCESS_REPEAT;
    for (guint i = 0; i < (repeats ? 1 : access->count); i++) {
        g_string_append_printf(text, "for {set i 0} {$i < %u} {incr i} {",
                               repeats ? access->count : 1);
        add_transfer(text, bus, number + i, FALSE, 0);
        g_string_append(text, "append words { } $got}\n");
    }
}

/* A reset puts the module to sleep. OpenOCD keeps it awake with the same bits. */
static void recover(const OpenocdBus *bus, GString *text)
{
    add_byte_scan(text, bus, INSTRUCTION_PWRCTL, PWRCTL_WAKE_ALL);
    add_byte_scan(text, bus, INSTRUCTION_PWRCTL, PWRCTL_WAKE_ALL | PWRCTL_JTAG_IN_USE);
}

const OpenocdRoute openocd_xtensa_route = {encode, recover, .needs_solitude = TRUE};
