/* The orders are those of the register maps that Cadence's tools make for gdb, as QEMU has them for
 * the lx106 and the de212, and Espressif for its chips. */
#include "probe/gdb/xtensa.h"

enum { WORD = 4, PANE = 4 };

static RemoteRegister word(guint number)
{
    return (RemoteRegister){number, number * WORD, WORD};
}

Description xtensa_description(gboolean has_windows)
{
    if (has_windows)
        return (Description){CPU_XTENSA, {[ROLE_PC] = word(0)}};
    return (Description){CPU_XTENSA,
                         {[ROLE_PC] = word(16),
                          [ROLE_LINK] = word(0),
                          [ROLE_STACK] = word(1),
                          [ROLE_FRAME] = word(15)}};
}

/* After the PC come the address registers, any of the loop's, SAR, the two of the windows, two of
 * the configuration, and PS. */
typedef struct {
    guint registers, loop_registers;
} Layout;

static const Layout layouts[] = {{0}, {32, 0}, {32, 3}, {64, 0}, {64, 3}};

static gboolean read_as(const Layout *layout, Cursor in, Halted *halted)
{
    enum { SAR_LIMIT = 64, PS_BITS = 0x70FFF };
    Windows *windows = &halted->windows;
    windows->count = layout->registers;
    cursor_take(&in, WORD);
    for (guint i = 0; i < windows->count; i++)
        windows->registers[i] = (guint32)cursor_fixed(&in, WORD);
    cursor_take(&in, (guint64)layout->loop_registers * WORD);
    guint64 shift = cursor_fixed(&in, WORD);
    windows->base = (guint32)cursor_fixed(&in, WORD);
    windows->start = (guint32)cursor_fixed(&in, WORD);
    cursor_take(&in, 2 * WORD);
    halted->registers[ROLE_STATUS] = cursor_fixed(&in, WORD);
    guint panes = windows->count / PANE;
    if (in.overrun || shift >= SAR_LIMIT || windows->base >= panes || windows->start >> panes ||
        !windows->start || halted->registers[ROLE_STATUS] & ~(guint64)PS_BITS)
        return FALSE;
    halted->registers[ROLE_STACK] = windows->registers[windows->base * PANE + 1];
    return TRUE;
}

gboolean xtensa_read_windows(Cursor words, guint *layout, Halted *halted)
{
    guint fitting = 0;
    guint found = 0;
    for (guint i = 1; !*layout && i < G_N_ELEMENTS(layouts); i++) {
        if (read_as(&layouts[i], words, halted) &&
            halted->windows.start >> halted->windows.base & 1) {
            fitting++;
            found = i;
        }
    }
    *layout = fitting == 1 ? found : *layout;
    return *layout && read_as(&layouts[*layout], words, halted);
}
