/* The registers of an Xtensa, whose servers give no target.xml: gdb is built for one core's. */
#pragma once

#include "probe/gdb/description.h"
#include "probe/port.h"
#include "util/cursor.h"

/* For a core with windows, it has only the PC. */
Description xtensa_description(gboolean has_windows);

/* Finds the rest in `words`, the answer to `g`. `layout` is 0 at first, and remembers how those
 * lie. Returns FALSE if that is not yet certain, or they make no sense. */
gboolean xtensa_read_windows(Cursor words, guint *layout, Halted *halted);
