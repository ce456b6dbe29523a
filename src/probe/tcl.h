/* A client of OpenOCD's Tcl port. Several scripts can be under way, and they run in order.
 *
 * While a script runs, OpenOCD serves no other client and does not poll its targets. Its variables
 * are its own. Its braces must balance, and all outside text in it must come from tcl_quote(). */
#pragma once

#include "link/transcript.h"

typedef struct Tcl Tcl;

typedef struct {
    gboolean has_failed; /* the script raised an error */
    char *text;          /* its result, or what OpenOCD said of the error; as it came */
} TclReply;

void tcl_reply_clear(TclReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TclReply, tcl_reply_clear)

/* `address` is HOST:PORT. `transcript` may be NULL, and must outlive the result. Returns NULL on
 * failure, as when something else than OpenOCD's Tcl port answers. */
Tcl *tcl_open(const char *address, Transcript *transcript, GError **error);

/* Runs `last_script`, unless that is NULL, and hangs up. If the connection is broken, the script is
 * left on a new one, for when the server comes round. */
void tcl_close(Tcl *tcl, const char *last_script);

/* Such as "OpenOCD at 127.0.0.1:6666". */
const char *tcl_name(const Tcl *tcl);

/* Gives one Tcl word that stands for exactly `text`, at any depth of braces. The caller frees it.
 */
char *tcl_quote(const char *text);

/* From here on, an error means that the connection is broken, and all later calls fail too. */

/* Starts a script. Its reply is kept until tcl_receive() is called with `ticket`. */
gboolean tcl_send(Tcl *tcl, const char *script, guint *ticket, GError **error);

/* Waits a few seconds at most. */
gboolean tcl_receive(Tcl *tcl, guint ticket, TclReply *reply, GError **error);

/* Both in one. */
gboolean tcl_try(Tcl *tcl, TclReply *reply, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Gives the result, which the caller frees, or NULL. A script that fails is an error too, but
 * leaves the connection whole. */
char *tcl_ask(Tcl *tcl, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for a result that is a number, in decimal or with 0x. */
gboolean tcl_ask_number(Tcl *tcl, guint32 *number, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Breaks the connection over a reply that cannot be right. Returns FALSE. */
gboolean tcl_reject(Tcl *tcl, const char *reply, GError **error);
