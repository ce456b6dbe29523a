/* OpenOCD's routes to the buses of an Arm chip. `target` is always a Tcl word. */
#pragma once

#include "probe/openocd_port.h"

/* A Cortex-M's memory, through its target's own commands, which every adapter has. */
extern const OpenocdRoute openocd_memory_route;

/* Makes the repeated reads on such a bus ten times as fast, by a route that OpenOCD does not
 * document. It is tried on `place`, where two words must be safe to read; fails if it does not
 * hold. */
gboolean openocd_speed_up(DebugPort *port, Place place, GError **error);

/* Adds a bus for each APB access port of the target's DAP that has none yet, and appends to
 * `tables` the Place of its ROM table. */
gboolean openocd_add_debug_buses(DebugPort *port, const char *target, GArray *tables,
                                 GError **error);
