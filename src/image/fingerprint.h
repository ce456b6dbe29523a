/* Tells whether an image is the firmware that ran. Real firmware has no build ID, so the agent sums
 * its own code, and we sum the same addresses in the image. */
#pragma once

#include "image/images.h"

typedef struct {
    guint64 start;
    guint32 bytes; /* 0 if there is no fingerprint */
    guint32 sum;
} Fingerprint;

/* Fails, saying which code differs, unless `images` hold the code that gave `fingerprint`. With no
 * fingerprint, no images, or only names for that code, there is nothing to differ. */
gboolean fingerprint_check(const Fingerprint *fingerprint, const Images *images, GError **error);
