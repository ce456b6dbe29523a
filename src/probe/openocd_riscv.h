/* OpenOCD's routes to the two buses of riscv_port.h. Both use only the debug module's registers,
 * since OpenOCD's own memory commands can fall back on halting the core. */
#pragma once

#include "probe/openocd_port.h"

extern const OpenocdRoute openocd_system_bus_route, openocd_module_route;
