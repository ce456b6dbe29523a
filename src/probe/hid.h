/* HID reports through hidapi, as CMSIS-DAP version 1 uses them. */
#pragma once

#include "probe/pipe.h"

/* `path` is hidapi's, and `name` is for messages. Returns NULL on failure. */
Pipe *hid_pipe_open(const char *path, guint report_bytes, const char *name, GError **error);
