/* The orders are those of the register maps that Cadence's tools make for gdb, as QEMU has them for
 * the lx106 and the de212, and Espressif for its chips. */
#include "probe/gdb/xtensa.h"

enum { WORD = 4, PANE = 4 };

/* A core without windows starts with a0 to a15 and the PC, and has fewer words in all than this. */
enum { LEAST_WORDS_WITH_WINDOWS = 64, VISIBLE_REGISTERS = 16 };

static void take_visible(Halted *halted, const guint32 *registers, guint first, guint count)
{
    halted->registers[ROLE_LINK] = registers[first];
    halted->registers[ROLE_STACK] = registers[first + 1];
    halted->registers[ROLE_FRAME] = registers[(first + VISIBLE_REGISTERS - 1) % count];
}

/* With windows, the PC is first. Then come the address registers, any of the loop's, SAR, the two
 * of the windows, two of the configuration, and PS. */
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
    return !in.overrun && shift < SAR_LIMIT && windows->base < panes && windows->start &&
           !(windows->start >> panes) && !(halted->registers[ROLE_STATUS] & ~(guint64)PS_BITS);
}

/* Gives 0 unless exactly one fits. */
static guint find_layout(Cursor words)
{
    guint fitting = 0;
    guint found = 0;
    for (guint i = 1; i < G_N_ELEMENTS(layouts); i++) {
        Halted trial = {0};
        if (read_as(&layouts[i], words, &trial) && trial.windows.start >> trial.windows.base & 1) {
            fitting++;
            found = i;
        }
    }
    return fitting == 1 ? found : 0;
}

gboolean xtensa_read_registers(Cursor words, guint *layout, Halted *halted)
{
    Windows *windows = &halted->windows;
    if (cursor_left(&words) / WORD < LEAST_WORDS_WITH_WINDOWS) {
        for (guint i = 0; i < VISIBLE_REGISTERS; i++)
            windows->registers[i] = (guint32)cursor_fixed(&words, WORD);
        take_visible(halted, windows->registers, 0, VISIBLE_REGISTERS);
    } else {
        *layout = *layout ? *layout : find_layout(words);
        if (*layout && read_as(&layouts[*layout], words, halted))
            take_visible(halted, windows->registers, windows->base * PANE, windows->count);
        else
            windows->count = 0;
    }
    halted->registers[ROLE_PC] = cursor_fixed(&words, WORD);
    return !words.overrun;
}
