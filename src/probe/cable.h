/* A JTAG cable: it clocks bits out, and brings back those that it was told to capture. */
#pragma once

#include "probe/pipe.h"

typedef struct Cable Cable;

/* Each kind embeds this as its first member. Bits go the lowest first. */
struct Cable {
    /* Clocks `count` bits out on TMS, with TDI at its idle level. */
    void (*move)(Cable *cable, guint32 tms, guint count);
    /* Clocks 1 to 64 bits out on TDI. With `leaves`, TMS is high for the last. */
    void (*shift)(Cable *cable, guint64 tdi, guint count, gboolean captures, gboolean leaves);
    /* Sends all that, and does not wait. */
    gboolean (*flush)(Cable *cable, GError **error);
    /* Waits for what the oldest flush captured. Each shift's bits become one guint64 in `captures`.
     */
    gboolean (*collect)(Cable *cable, GArray *captures, GError **error);
    /* Sets the fastest clock that is not above `*hz`, and gives that. With nothing under way. */
    gboolean (*set_clock)(Cable *cable, guint32 *hz, GError **error);
    void (*free)(Cable *cable);

    guint32 usual_hz;
    gboolean idle_tdi;  /* TDI has this level wherever its level does not matter */
    gboolean holds_tdi; /* and keeps it after the cable is freed */
};

static inline guint64 low_bits(guint64 bits, guint count)
{
    return count < 64 ? bits & (((guint64)1 << count) - 1) : bits;
}
