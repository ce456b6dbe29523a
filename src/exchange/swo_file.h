/* A saved capture of an SWO pin: its bytes as a UART received them. */
#pragma once

#include <stdio.h>

#include "capture/swo_decoder.h"

typedef struct {
    const char *name; /* for messages */
    const Images *images;
    guint32 stamp_hz; /* ticks of its time stamps in a second; 0 if that is not known */
} SwoFile;

/* Yields notices too. Fails if there are no samples, and says why. */
gboolean swo_file_read(FILE *file, const SwoFile *about, EventSink *sink, guint64 *samples,
                       GError **error);
