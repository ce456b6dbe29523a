/* Requests to a GDB server in all-stop mode, and what is known of whether its core runs. */
#pragma once

#include "probe/gdb/packets.h"

/* Attaching makes a server probe the chip's flash, which can take seconds. */
enum { PATIENCE_MS = 5000, GREETING_PATIENCE_MS = 12000 };

typedef enum {
    RUN_GOING,
    RUN_HELD,    /* by us */
    RUN_STOPPED, /* by itself, as at a breakpoint; it is then left so */
    RUN_ENDED,   /* the program has exited */
} RunState;

typedef struct {
    Packets packets;
    RunState state;
    guint patience_ms;
    guint spare_interrupts; /* that were sent for the last halt, after the first */
    GString *console;       /* what the server has printed since the last monitor command began */
} Session;

/* Leaves the answer in `packets.packet`. */
gboolean session_ask(Session *session, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For a request that is answered with the core's stop, unless it is refused. */
gboolean session_ask_to_stop(Session *session, const char *request, gboolean *worked,
                             GError **error);

/* Runs a command of the server's own. One that it does not know is no error. */
gboolean session_monitor(Session *session, const char *command, gboolean *worked, GError **error);

/* Takes note of a stop that the server has told of, without waiting for one. */
gboolean session_look(Session *session, GError **error);

/* Each does nothing unless the state is RUN_GOING, or RUN_HELD. */
gboolean session_halt(Session *session, GError **error);
gboolean session_resume(Session *session, GError **error);

/* Gives FALSE unless `text` starts with so many bytes in hex. */
gboolean hex_to_bytes(const char *text, guint8 *bytes, gsize count);
