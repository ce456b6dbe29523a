/* What differs between GDB servers, beyond what they say of themselves. docs/gdb.md has a table. */
#pragma once

#include "probe/gdb/session.h"

typedef struct {
    const char *name;
    gboolean reads_cortex_m_live, never_reads_live;
    gboolean has_biased_halts;
    gboolean needs_acks; /* it is on a serial line, and its mode outlives the connection */
    /* Either may be NULL. The core is halted after the first, and runs before the second. */
    gboolean (*attach)(Session *session, GError **error);
    gboolean (*detach)(Session *session, GError **error);
    /* For a server that answers a failed read with zeroes: another way, which tells. Or NULL. */
    gboolean (*read_again)(Session *session, guint32 address, guint count, guint32 *words,
                           gboolean *worked, GError **error);
} Dialect;

/* `features` is the answer to qSupported. Returns NULL on failure. */
const Dialect *dialect_identify(Session *session, const char *features, GError **error);
