/* The agent's ring in the target's RAM, as a link. */
#pragma once

#include "target/target.h"

/* Returns 0 if no image has one. */
guint32 rtt_find(const Images *images);

gboolean rtt_check_images(const Images *images, GError **error);

/* Drops what the ring holds, and then drains it as it is read. Each look halts the core if the port
 * must. `target` must outlive the result. Returns NULL on failure. */
Link *rtt_link_open(Target *target, const Images *images, GError **error);

/* Reads what the ring holds now, and turns the link into one that replays just that. */
gboolean rtt_link_freeze(Link *link, gboolean *was_full, GError **error);
