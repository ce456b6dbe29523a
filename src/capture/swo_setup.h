/* Chooses the baud rate and the period for the `swo` method, and starts both ends of the line. */
#pragma once

#include "capture/swo.h"
#include "target/trace_unit.h"

/* `unit` has been found, and `swo` has its receiver, which the caller stops in any case. Yields a
 * notice of what was chosen, and gives the samples in a second. */
gboolean swo_set_up(const Live *live, TraceUnit *unit, const SwoRequest *swo, double *rate_hz,
                    GError **error);
