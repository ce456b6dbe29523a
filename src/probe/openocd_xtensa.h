/* OpenOCD's route to the debug module of an Xtensa core, by raw scans of the TAP in `via`. The
 * addresses are those of xtensa_port.h. */
#pragma once

#include "probe/openocd_port.h"

extern const OpenocdRoute openocd_xtensa_route;
