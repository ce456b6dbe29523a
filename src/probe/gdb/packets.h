/* The framing of GDB's remote protocol, as in the GDB manual's appendix "Remote Serial Protocol".
 *
 * A packet is acknowledged only when the next thing is sent or awaited. Some servers see an
 * interrupt only if no other byte comes before it. */
#pragma once

#include "link/transcript.h"

typedef struct {
    char *name;      /* of the server, for messages */
    GString *packet; /* the last that came, decoded */
    gboolean has_acks;
    guint64 noise; /* bytes that made no sense, since the last packet */

    /* Private. */
    Link *link;
    Transcript *transcript;
    GByteArray *in;
    GString *sent;
    gboolean owes_ack, awaits_ack;
} Packets;

/* Takes over `link`. `transcript` may be NULL. */
Packets packets_new(Link *link, const char *name, Transcript *transcript);
void packets_clear(Packets *packets);

/* `text` has none of the characters that frame a packet. */
gboolean packets_send(Packets *packets, const char *text, GError **error);

/* Waits until the server has acknowledged that. A packet that comes first is left for later. */
gboolean packets_await_ack(Packets *packets, guint timeout_ms, GError **error);

gboolean packets_interrupt(Packets *packets, GError **error);

/* Waits for a packet until `deadline`, by the monotonic clock. One that has passed only looks. */
gboolean packets_receive(Packets *packets, gint64 deadline, gboolean *has_come, GError **error);

/* Says why nothing has come. */
gboolean packets_fail_as_silent(const Packets *packets, GError **error);
