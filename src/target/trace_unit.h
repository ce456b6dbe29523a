/* The DWT, ITM and TPIU of a Cortex-M, set up to send PC samples on the SWO pin: Armv7-M
 * Architecture Reference Manual, C1.7, C1.8 and C1.10. The core must be armed. */
#pragma once

#include "target/core.h"

enum { LONGEST_PERIOD_CYCLES = 16384, LARGEST_DIVIDER = 8192 };

typedef struct {
    Core *core;
    /* The firmware has the ITM on. Its frames and stamps then stay, and take room on the line. */
    gboolean is_shared, has_frames, has_stamps;
    guint32 ports; /* that were found enabled */

    /* For the caller to fill in. */
    guint32 divider; /* from the trace clock to the baud rate */
    guint32 period;  /* in cycles; one of those that there are */
    gboolean traces_exceptions;
} TraceUnit;

/* Only reads. Fails, with the reason and what else would work, if the core cannot send samples. */
gboolean trace_unit_find(TraceUnit *unit, Core *core, GError **error);

/* Starts the cycle counter, and notes the TPIU's state, whoever goes on to change it. */
gboolean trace_unit_claim(const TraceUnit *unit, GError **error);

/* Times the cycle counter by the host's clock, for a fraction of a second, to three digits. Gives
 * 0 if it stands still. */
gboolean trace_unit_measure(const TraceUnit *unit, guint32 *core_hz, GError **error);

/* The shortest period that is longer than `cycles`, or 0. */
guint32 trace_period_after(guint32 cycles);

/* It can be called again, whenever something has undone it. */
gboolean trace_unit_start(const TraceUnit *unit, GError **error);
gboolean trace_unit_is_started(const TraceUnit *unit, gboolean *is_started, GError **error);

/* Leaves the cycle counter on at the end. */
void trace_unit_keep_counting(const TraceUnit *unit);
