/* Something that listens to a chip's SWO pin, in its UART mode. */
#pragma once

#include "link/link.h"

typedef struct SwoReceiver SwoReceiver;

/* Each kind embeds this as its first member. */
struct SwoReceiver {
    /* Fails, with the reason and the fix, if it is known that it cannot listen. It changes nothing.
     * NULL if nothing can be known beforehand. */
    gboolean (*check)(SwoReceiver *receiver, GError **error);
    /* Starts, or starts afresh, at the rate nearest to `*baud` that it can make, and gives that.
     * The chip's trace unit runs at `trace_hz`. It may write to the TPIU. */
    gboolean (*start)(SwoReceiver *receiver, guint32 trace_hz, guint32 *baud, GError **error);
    /* Waits at most `timeout_ms`, and appends what has come. If bytes were lost, it sets
     * `has_overrun`, and what it appended is of no use. */
    gboolean (*read)(SwoReceiver *receiver, GByteArray *bytes, guint timeout_ms,
                     gboolean *has_overrun, GError **error);
    /* Puts back what `start` changed, outside the chip. NULL if there is nothing. */
    void (*stop)(SwoReceiver *receiver);
    void (*free)(SwoReceiver *receiver);
    guint32 fixed_baud;    /* or 0 */
    guint32 capacity;      /* once started: bytes a second that it can hand on; 0 if not known */
    gboolean may_do_more;  /* the capacity is only that of the slowest of its kind */
    guint64 garbled_bytes; /* so far: those of no use because they came with a framing error */
    gboolean has_ended;    /* nothing more will come */
};

#define USE_A_UART "--swo serial:DEVICE@BAUD"

/* A UART adapter, or any other byte stream. It takes over `link`. */
SwoReceiver *swo_receiver_on_link(Link *link);

void swo_receiver_free(SwoReceiver *receiver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SwoReceiver, swo_receiver_free)
