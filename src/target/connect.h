/* The two ways to a chip. Each first finds it at the clock that is set, by reading only. */
#pragma once

#include "target/target.h"

/* Both leave the target without a port, and set no error, if nothing answers soundly. With
 * `attaches` they go on to identify the chip and list its cores; without, `found` is all that they
 * give. */
gboolean swd_connect(Target *target, const TargetRequest *request, gboolean attaches,
                     gboolean *found, GError **error);
gboolean jtag_connect(Target *target, const TargetRequest *request, gboolean attaches,
                      gboolean *found, GError **error);

/* The chip that the user named, or else that the images were built for; or NULL. */
const Chip *expected_chip(const TargetRequest *request);

void target_add_core(Target *target, const CoreKind *kind, Place base);
