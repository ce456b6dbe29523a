/* Something that listens to a chip's SWO pin, in its UART mode. */
#pragma once

#include <glib.h>

typedef struct SwoReceiver SwoReceiver;

/* Each kind embeds this as its first member. */
struct SwoReceiver {
    /* Starts at the rate nearest to `*baud` that it can make, and gives that. The chip's trace
     * unit runs at `trace_hz`. */
    gboolean (*start)(SwoReceiver *receiver, guint32 trace_hz, guint32 *baud, GError **error);
    /* Waits at most `timeout_ms`, and appends what has come. Sets `has_overrun` if bytes were lost.
     */
    gboolean (*read)(SwoReceiver *receiver, GByteArray *bytes, guint timeout_ms,
                     gboolean *has_overrun, GError **error);
    /* Puts back what `start` changed. */
    void (*stop)(SwoReceiver *receiver);
};
