/* The agent's ring in the target's RAM, as a link. */
#pragma once

#include "target/target.h"

/* Returns 0 if no image has one. */
guint32 rtt_find(const Images *images);

gboolean rtt_check_images(const Images *images, GError **error);

/* Drains it while the core runs. `target` must outlive the result. Returns NULL on failure. */
Link *rtt_link_open(Target *target, const Images *images, GError **error);

/* Reads what it holds, now and once, and writes nothing. That halts the core if the port must.
 * Returns a link that replays those bytes, or NULL on failure. */
Link *rtt_link_read_once(Target *target, const Images *images, gboolean *was_full, GError **error);
