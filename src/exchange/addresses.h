/* A plain list of addresses in hex, one to a line, each with an optional time in seconds before it.
 * docs/commands.md says what else such a file may hold. */
#pragma once

#include <stdio.h>

#include "recording/event.h"

typedef struct {
    guint64 samples;
    guint64 heading_lines; /* passed over before the first sample */
} ImportCounts;

/* `name` is for messages. Fails at the first line that cannot be read, naming it. */
gboolean addresses_read(FILE *file, const char *name, EventSink *sink, ImportCounts *counts,
                        GError **error);
