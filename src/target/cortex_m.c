#include "target/cortex_m.h"

enum { SECURE_WATCHING_BITS = 0xC0, SECURE_WATCHING_FORBIDDEN = 0x80 };
enum { HAS_LOOKED = 1, HIDES_SECURE_CODE = 2 };
enum { BASELINE = 0xC, MAINLINE = 0xF, EARLY_PARTS = 0xC };

gboolean cortex_m_recognise(guint32 cpuid)
{
    guint architecture = cpuid >> 16 & 0xF;
    return cpuid != G_MAXUINT32 && cpuid >> 24 &&
           (architecture == BASELINE || architecture == MAINLINE);
}

gboolean cortex_m_is_baseline(guint32 cpuid)
{
    return (cpuid >> 16 & 0xF) == BASELINE;
}

static gboolean is_version_8(guint32 cpuid)
{
    return (cpuid >> 12 & 0xF) != EARLY_PARTS;
}

/* Firmware that starts its cycle counter needs the same bit as we do, so it is then left on. */
static gboolean look(Core *core, GError **error)
{
    guint32 cpuid = 0;
    guint32 control = 0;
    guint32 permissions = 0;
    if (!core_read(core, CPUID, &cpuid, error) || !core_read(core, DWT_CTRL, &control, error))
        return FALSE;
    if (!(control & DWT_CTRL_CYCCNTENA))
        changes_keep_if(core->changes, core_place(core, DEMCR), core_place(core, DWT_CTRL),
                        DWT_CTRL_CYCCNTENA);
    if (is_version_8(cpuid) && !core_read(core, DAUTHSTATUS, &permissions, error))
        return FALSE;
    core->features =
        HAS_LOOKED |
        ((permissions & SECURE_WATCHING_BITS) == SECURE_WATCHING_FORBIDDEN ? HIDES_SECURE_CODE : 0);
    return TRUE;
}

static gboolean arm(Core *core, GError **error)
{
    if (!changes_set_bits(core->changes, core_place(core, DEMCR), DEMCR_TRCENA, DEMCR_TRCENA,
                          error) ||
        (!core->features && !look(core, error)))
        return FALSE;
    /* Secure code and sleep read alike, so then each sample needs a look at the core's state. */
    core->pc = (Places){{core_place(core, DWT_PCSR), core_place(core, DHCSR)},
                        core->features & HIDES_SECURE_CODE ? 2 : 1};
    core->status = (Places){{core_place(core, DHCSR), core_place(core, DEMCR)}, 2};
    core->exception = core_place(core, ICSR);
    core->exception_mask = EXCEPTION_NUMBER_BITS;
    return TRUE;
}

static Reading decode_pc(const Core *core, const guint32 *words)
{
    gboolean has_state = core->pc.count > 1;
    if (has_state && words[1] & DHCSR_WAS_RESET) /* this look has cleared the bit */
        return (Reading){STATE_RESET};
    if (words[0] != G_MAXUINT32)
        return (Reading){words[0] ? STATE_RUNNING : STATE_RESET, words[0]};
    if (!has_state || words[1] & DHCSR_ASLEEP)
        return (Reading){STATE_ASLEEP};
    return (Reading){words[1] & DHCSR_HALTED ? STATE_HALTED : STATE_SECURE};
}

static CoreStatus decode_status(const Core *core, const guint32 *words)
{
    (void)core;
    CoreStatus status = cortex_m_status(cortex_m_control(words[0]));
    status.is_disarmed = !(words[1] & DEMCR_TRCENA);
    return status;
}

/* wfe and wfi, narrow and wide. */
static gboolean sleeps_at(const Image *image, guint64 pc)
{
    return image_has_instruction(image, pc, 2, 0xBF20, 0xFFEF) ||
           image_has_instruction(image, pc, 4, 0x8002F3AF, 0xFFFEFFFF);
}

/* Interrupts may be masked or unmasked only while the core stays halted. */
static gboolean resume(Core *core, GError **error)
{
    return core_write(core, DHCSR, DHCSR_KEY | DHCSR_ENABLE | DHCSR_HALT, error) &&
           core_write(core, DHCSR, DHCSR_KEY | DHCSR_ENABLE, error);
}

static void keep_counting(Core *core)
{
    changes_keep_set(core->changes, core_place(core, DEMCR), DEMCR_TRCENA);
}

const CoreKind cortex_m_kind = {
    .cpu = CPU_CORTEX_M,
    .register_name = "DWT_PCSR",
    .instead = "The agent works on any Cortex-M, and so does --method halt.",
    .has_live_memory = TRUE,
    .may_have_swo = TRUE,
    .arm = arm,
    .decode_pc = decode_pc,
    .decode_status = decode_status,
    .sleeps_at = sleeps_at,
    .resume = resume,
    .keep_counting = keep_counting,
};
