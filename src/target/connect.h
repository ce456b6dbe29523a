/* The ways to a chip. Each gives the target its port, its chip and its cores. */
#pragma once

#include "target/target.h"

/* Both also set `through`. */
gboolean openocd_connect(Target *target, const TargetRequest *request, GError **error);
gboolean gdb_connect(Target *target, const TargetRequest *request, GError **error);

/* Both first find the chip at the clock that is set, by reading only. They leave the target without
 * a port, and set no error, if nothing answers soundly. With `attaches` they go on to identify the
 * chip and list its cores; without, `found` is all that they give. */
gboolean swd_connect(Target *target, const TargetRequest *request, gboolean attaches,
                     gboolean *found, GError **error);
gboolean jtag_connect(Target *target, const TargetRequest *request, gboolean attaches,
                      gboolean *found, GError **error);

/* The chip that the user named, or else that the images were built for; or NULL. */
const Chip *expected_chip(const TargetRequest *request);

/* `found` is NULL for an Arm chip that has no entry. */
gboolean fail_as_other_chip(const Chip *found, const Chip *named, GError **error);

/* Leaves `chip` as it is, unless the memory of the first core has the marks of one. */
gboolean target_find_by_marks(const Target *target, const Chip **chip, GError **error);

void target_add_core(Target *target, const CoreKind *kind, Place base);

/* Adds each Cortex-A or R that a ROM table lists. */
gboolean target_add_listed_cores(Target *target, Place table, GError **error);
