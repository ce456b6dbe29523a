/* Compares the code in images with the target's memory, while it runs. */
#pragma once

#include "image/images.h"
#include "probe/port.h"

typedef struct {
    guint64 words_compared;
    const Object *differing; /* the first file that does, or NULL */
    guint32 address;         /* where */
} Verdict;

/* Memory that cannot be read is passed over. A revision of a ROM that differs is dropped from
 * `images`, and is no difference. */
gboolean verify_images(DebugPort *port, guint bus, Images *images, Verdict *verdict,
                       GError **error);
