/* The registers of an Xtensa, whose servers give no target.xml: gdb is built for one core's. */
#pragma once

#include "probe/port.h"
#include "util/cursor.h"

/* Takes them from `words`, the answer to `g`. `layout` is 0 at first, and remembers how they lie.
 * While that is not certain, or if they make no sense, it gives only the PC. Returns FALSE if there
 * is not even that. */
gboolean xtensa_read_registers(Cursor words, guint *layout, Halted *halted);
