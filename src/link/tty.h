/* What serial: needs of Unix terminals beyond libserialport. That library opens only ports with a
 * device behind them, but emulators and socat offer pseudo-terminals. Failures leave errno set. */
#pragma once

#include <glib.h>

/* Follows links such as /dev/serial/by-id/... The caller frees the result; NULL on failure. */
char *tty_resolve(const char *path);

/* `path` is resolved. */
gboolean tty_is_pseudo(const char *path);

/* Fails with EBUSY if another program has locked the port or marked it exclusive; else locks it. */
gboolean tty_claim(int fd);

/* Opens and claims a pseudo-terminal, in raw mode. Returns -1 on failure. */
int tty_open_pseudo(const char *path);

/* Returns the bytes read, 0 after the timeout, or -1 once the other side has closed. */
gssize tty_read(int fd, guint8 *bytes, gsize capacity, guint timeout_ms);

/* Sends what it can without waiting. */
void tty_write(int fd, const guint8 *bytes, gsize count);

/* Returns the bytes sent, too few only after the timeout, or -1 once the other side has closed. */
gssize tty_send(int fd, const guint8 *bytes, gsize count, guint timeout_ms);
