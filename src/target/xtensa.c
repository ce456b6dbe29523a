/* DEBUGPC of the Xtensa cores in the ESP32, S2 and S3. */
#include "probe/xtensa_port.h"
#include "target/core.h"
#include "util/error.h"

enum { WORKS_ALONE = 1, NEEDS_DEBUGGER };
enum { DCR_DEBUGGER = 1, DSR_STOPPED = 1 << 4, PWRSTAT_WAS_RESET = 1 << 4 | 1 << 6 };

/* ESP-IDF reads the bit that tells of a debugger. Nothing says whether DEBUGPC needs it, so it is
 * set only if the register is silent without at the start. */
static gboolean arm(Core *core, GError **error)
{
    guint32 id = 0;
    guint32 pc = 0;
    guint32 control = 0;
    if (!port_recover(core->port, error) || !core_read(core, XTENSA_OCDID, &id, error))
        return FALSE;
    if (id == 0 || id == G_MAXUINT32)
        return fail(error, "the debug module of core %u is off.", core->number);
    core->pc = (Places){{core_place(core, XTENSA_DEBUGPC)}, 1};
    core->status = (Places){{core_place(core, XTENSA_DSR), core_place(core, XTENSA_PWRSTAT)}, 2};
    if (!core_write(core, XTENSA_PWRSTAT, PWRSTAT_WAS_RESET, error) ||
        !core_read(core, XTENSA_DEBUGPC, &pc, error) ||
        !core_read(core, XTENSA_DCRSET, &control, error))
        return FALSE;
    core->features = core->features ? core->features : pc ? WORKS_ALONE : NEEDS_DEBUGGER;
    if (core->features == WORKS_ALONE || control & DCR_DEBUGGER)
        return TRUE;
    core->caution = ESP_SEES_A_DEBUGGER;
    return changes_write(core->changes, core_place(core, XTENSA_DCRSET), DCR_DEBUGGER,
                         core_place(core, XTENSA_DCRCLR), DCR_DEBUGGER, error);
}

static Reading decode_pc(const Core *core, const guint32 *words)
{
    (void)core;
    return (Reading){words[0] && words[0] != G_MAXUINT32 ? STATE_RUNNING : STATE_RESET, words[0]};
}

static CoreStatus decode_status(const Core *core, const guint32 *words)
{
    (void)core;
    return (CoreStatus){.is_halted = (words[0] & DSR_STOPPED) != 0,
                        .was_reset = (words[1] & PWRSTAT_WAS_RESET) != 0};
}

/* At a waiti, or behind it: nothing says which the register shows. */
static gboolean sleeps_at(const Image *image, guint64 pc)
{
    return image_has_instruction(image, pc, 3, 0x007000, 0xFFF0FF) ||
           image_has_instruction(image, pc - 3, 3, 0x007000, 0xFFF0FF);
}

const CoreKind xtensa_kind = {
    .cpu = CPU_XTENSA,
    .register_name = "DEBUGPC",
    .instead = "The core may not have been started.",
    .arm = arm,
    .decode_pc = decode_pc,
    .decode_status = decode_status,
    .sleeps_at = sleeps_at,
};
