/* The stack of a halted Xtensa in the windowed ABI: partly in its registers, and partly spilled. */
#pragma once

#include "capture/snapshot.h"
#include "probe/port.h"

/* A caller's a0 and stack pointer are spilled this far below its callee's stack pointer. */
enum { WINDOWS_SPILL_BYTES = 16 };

/* `snapshot` starts that far below the stack pointer. `clues` is an array of Clues, which the
 * result points into. */
Evidence windows_evidence(const Halted *halted, const Snapshot *snapshot, const Images *images,
                          GArray *clues);
