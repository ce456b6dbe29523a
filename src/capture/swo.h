/* The `swo` method: a Cortex-M's trace unit takes the samples, and sends them on the SWO pin. */
#pragma once

#include "capture/live.h"

typedef struct {
    SwoReceiver *receiver; /* NULL for the target's own */
    guint32 trace_hz;      /* 0 to measure it */
    guint32 baud;          /* 0 to choose one */
} SwoRequest;

/* Whether the method could work on some core, with the target's own receiver unless `has_uart`.
 * It halts and captures nothing, and arms the cores. The error has the reason and the fix. */
gboolean swo_check(Target *target, gboolean has_uart, GError **error);

/* As pc_capture_run(), but it yields no clock and no method until there is a sample. Without a
 * target, it listens to what the firmware has set up. */
gboolean swo_capture_run(Target *target, const LiveRequest *request, const SwoRequest *swo,
                         EventSink *sink, GError **error);
