/* A core behind a debug port, and how its PC is read while it runs. Each kind of core is one file.
 */
#pragma once

#include "chip/chips.h"
#include "probe/port.h"
#include "recording/event.h"
#include "target/changes.h"

enum { MOST_PLACES = 3 };

typedef struct {
    Place places[MOST_PLACES];
    guint count;
} Places;

typedef struct {
    gboolean is_halted, is_asleep;
    gboolean was_reset;   /* since the last look */
    gboolean is_disarmed; /* what it gave for its PC means nothing until it is armed again */
} CoreStatus;

typedef struct {
    CoreState state; /* why there is no PC, or STATE_RUNNING */
    guint64 pc;
} Reading;

enum { WRAPPING_COUNTERS = 5 };

/* What SWO has told so far of the DWT's counters of 8 bits. */
typedef struct {
    guint64 counts[WRAPPING_COUNTERS];
    guint64 losses; /* grows whenever some may have gone unheard */
} Wraps;

typedef struct Core Core;

typedef struct {
    CpuFamily cpu;
    const char *register_name;
    const char *instead; /* what would work where the register is not there */
    gboolean has_live_memory;
    gboolean may_have_swo;
    gboolean sleep_reads_zero; /* as a register does that is not there */

    /* Turns the register on, and fills in the core's Places. It is called again after a reset. */
    gboolean (*arm)(Core *core, GError **error);
    /* Both take the words of the Places that go with them. */
    Reading (*decode_pc)(const Core *core, const guint32 *words);
    CoreStatus (*decode_status)(const Core *core, const guint32 *words);
    /* Whether `pc` is where a core stands that waits for an interrupt. */
    gboolean (*sleeps_at)(const Image *image, guint64 pc);
    /* NULL where that cannot be done safely. */
    gboolean (*resume)(Core *core, GError **error);
    /* Leaves on, after the run, whatever the core's own counters need besides their unit's switch.
     * NULL if nothing. */
    void (*keep_counting)(Core *core);
} CoreKind;

struct Core {
    const CoreKind *kind;
    const Chip *chip; /* or NULL */
    guint number;
    DebugPort *port;
    Changes *changes;
    Place base;      /* of its debug registers, on the bus that its memory is on too */
    guint32 monitor; /* where its performance monitor is on that bus, if a ROM table says; or 0 */
    const Wraps *wraps; /* NULL unless its SWO pin is listened to */
    guint32 features;   /* the kind's own notes */

    Places pc, status;
    Place
        exception; /* has the number of the active one; its address is 0 if there is no such word */
    guint32 exception_mask;
    const char *caution; /* a side effect that the user should know of, or NULL */
};

extern const CoreKind cortex_m_kind, cortex_a_kind, xtensa_kind, esp_riscv_kind;

/* For all but Cortex-M behind a GDB server. */
CoreKind served_kind(CpuFamily cpu);

/* Whether the port reaches its debug registers, so that it can be armed. */
static inline gboolean core_has_registers(const Core *core)
{
    return core->kind->decode_pc != NULL;
}

static inline Place core_place(const Core *core, guint32 offset)
{
    return (Place){core->base.bus, core->base.address + offset};
}

static inline gboolean core_read(const Core *core, guint32 offset, guint32 *word, GError **error)
{
    return port_read(core->port, core_place(core, offset), word, 1, error);
}

static inline gboolean core_write(const Core *core, guint32 offset, guint32 word, GError **error)
{
    return port_write(core->port, core_place(core, offset), word, error);
}

void batch_add_places(Batch *batch, const Places *places);

gboolean core_read_status(const Core *core, CoreStatus *status, GError **error);

/* Of a core that is armed. Fails if it is halted, unless `resume` lets it be started. */
gboolean core_check_running(Core *core, gboolean resume, gboolean *was_halted, GError **error);

/* Whether the image has the instruction `code` at `address`, where `mask` has the bits that count.
 */
gboolean image_has_instruction(const Image *image, guint64 address, guint bytes, guint32 code,
                               guint32 mask);

#define ESP_SEES_A_DEBUGGER                                                                        \
    "until the recording ends, ESP-IDF sees a debugger, so a panic stops the core and does not "   \
    "restart it."
