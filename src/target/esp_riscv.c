/* The record-PC register of Espressif's RISC-V chips, through the system bus.
 *
 * That bus reads 0 while the core waits for an interrupt, unless the firmware keeps its clock on.
 */
#include "probe/riscv_port.h"
#include "target/core.h"

enum { RECORD_ON = 3 };
enum { DMSTATUS_HALTED = 1 << 8, DMSTATUS_WAS_RESET = 1 << 18 };

static const Place control = {RISCV_MODULE_BUS, RISCV_DMCONTROL};

static gboolean arm(Core *core, GError **error)
{
    const RecordPc *unit = &core->chip->record_pc;
    Place enable = core_place(core, unit->enable + core->number * unit->per_core);
    core->pc = (Places){{{enable.bus, enable.address + 4}}, 1};
    core->status = (Places){{{RISCV_MODULE_BUS, RISCV_DMSTATUS}, enable}, 2};
    changes_mind_sleep(core->changes, core_place(core, core->chip->rom));
    core->caution = ESP_SEES_A_DEBUGGER;
    return port_write(core->port, control, DMCONTROL_ACTIVE | DMCONTROL_FORGET_RESET, error) &&
           (!unit->clock || (changes_set_bits(core->changes, core_place(core, unit->clock),
                                              unit->clock_bit, unit->clock_bit, error) &&
                             changes_set_bits(core->changes, core_place(core, unit->reset),
                                              unit->reset_bit, 0, error))) &&
           changes_set_bits(core->changes, enable, RECORD_ON, RECORD_ON, error);
}

static Reading decode_pc(const Core *core, const guint32 *words)
{
    (void)core;
    return (Reading){words[0] ? STATE_RUNNING : STATE_ASLEEP, words[0]};
}

/* The module's status is that of its first core. */
static CoreStatus decode_status(const Core *core, const guint32 *words)
{
    return (CoreStatus){.is_halted = core->number == 0 && words[0] & DMSTATUS_HALTED,
                        .was_reset = (words[0] & DMSTATUS_WAS_RESET) != 0,
                        .is_asleep = words[1] == 0,
                        .is_disarmed = words[1] && (words[1] & RECORD_ON) != RECORD_ON};
}

/* At a wfi, or behind it: nothing says which the register shows. */
static gboolean sleeps_at(const Image *image, guint64 pc)
{
    return image_has_instruction(image, pc, 4, 0x10500073, G_MAXUINT32) ||
           image_has_instruction(image, pc - 4, 4, 0x10500073, G_MAXUINT32);
}

static gboolean resume(Core *core, GError **error)
{
    return port_write(core->port, control, DMCONTROL_ACTIVE | DMCONTROL_RESUME, error) &&
           port_write(core->port, control, DMCONTROL_ACTIVE, error);
}

const CoreKind esp_riscv_kind = {
    .cpu = CPU_RISCV,
    .register_name = "the record-PC register",
    .instead = "mcuperf has no other method for RISC-V.",
    .has_live_memory = TRUE,
    .sleep_reads_zero = TRUE,
    .arm = arm,
    .decode_pc = decode_pc,
    .decode_status = decode_status,
    .sleeps_at = sleeps_at,
    .resume = resume,
};
