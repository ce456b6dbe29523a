/* The ways in which the `halt` method stops a core: through a GDB server, or by its own registers.
 */
#pragma once

#include "capture/live.h"
#include "capture/snapshot.h"

typedef struct {
    /* What was known beforehand. */
    CoreStatus status;   /* where it can be seen without halting; a halt can add news of a reset */
    guint32 notes;       /* the driver's own, from its `look` for its `stop` */
    gboolean finds_tops; /* most stacks' tops are known, so a read is not expected to fault */
    guint32 main_top;    /* of the main stack, or 0 */
    const Spans *variables; /* of the images */

    /* What the halt found. */
    Halted halted;
    Context context;   /* with tasks */
    Snapshot snapshot; /* with stacks */
    Batch *stack;      /* has the snapshot's words; the caller's */
    guint64 ticks;     /* for which the core stood still, by the host's clock */
} Stop;

/* What a family of cores can do besides what a server does for any. Each is a file. */
typedef struct {
    /* Turns on what `stop` needs. */
    gboolean (*prepare)(Core *core, GError **error);
    /* Fills in `status` and `notes` while the core runs. */
    gboolean (*look)(const Core *core, Stop *stop, gboolean *has_fault, GError **error);
    /* Gives 0 if it cannot be read. */
    gboolean (*find_main_top)(const Core *core, guint32 *top, GError **error);
    /* The same as stop_through_server(), where there is no server. */
    gboolean (*stop)(const Live *live, const Core *core, Stop *stop, GError **error);
} HaltDriver;

extern const HaltDriver cortex_m_halting;

/* Whatever fault comes, the core runs again when this returns, unless the port has broken. */
gboolean stop_through_server(const Live *live, const Core *core, Stop *stop, GError **error);

/* Sets the snapshot's size, and adds its words to the batch. */
void stop_plan_stack(const Live *live, const Core *core, Stop *stop, guint32 sp);
