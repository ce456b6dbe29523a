/* The two directions of a probe's USB interface. */
#pragma once

#include "link/transcript.h"
#include "util/cursor.h"

enum { PROBE_PATIENCE_MS = 2000 };

typedef struct Pipe Pipe;

/* Each kind embeds this as its first member. */
struct Pipe {
    /* Queues one transfer, and does not wait for it. */
    gboolean (*send)(Pipe *pipe, const guint8 *bytes, gsize size, GError **error);
    /* Gives the next transfer that has come, which lasts until the next call. It is empty if none
     * came in time. */
    gboolean (*receive)(Pipe *pipe, Cursor *bytes, guint timeout_ms, GError **error);
    /* From now on, a transfer from the probe has up to so many bytes. Call it before `receive`. */
    gboolean (*expect)(Pipe *pipe, guint size, GError **error);
    /* Waits for what was sent. */
    void (*free)(Pipe *pipe);
    guint packet_bytes;     /* of the endpoints */
    Transcript *transcript; /* or NULL */
};

gboolean fail_as_silent(GError **error);
gboolean fail_as_unplugged(GError **error);
