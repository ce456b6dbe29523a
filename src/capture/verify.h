/* Compares the code in images with the target's memory, while it runs. */
#pragma once

#include "image/images.h"
#include "probe/port.h"

typedef struct {
    guint64 bytes_compared;
    gboolean differs;
    const Object *file; /* the first that does, */
    guint32 address;    /* and where */
} Verdict;

/* Memory that cannot be read, or reads 0, is passed over, and so is data between functions. A
 * revision of a ROM that differs is dropped from `images`, and is no difference. */
gboolean verify_images(DebugPort *port, guint bus, Images *images, Verdict *verdict,
                       GError **error);
