/* The USB-JTAG in Espressif's chips, and in their USB bridge. */
#pragma once

#include "probe/cable.h"

/* Takes over `pipe`. Returns NULL on failure. */
Cable *esp_usb_jtag_open(Pipe *pipe, gboolean is_bridge, GError **error);
