/* Numbers with units, as people type them. Each parser fails with a usage error that names `flag`.
 */
#pragma once

#include <glib.h>

/* 500ms, 10s, 2min. A bare number is seconds. */
gboolean parse_seconds(const char *flag, const char *text, double *seconds, GError **error);

/* 512, 2K or 2KiB: a whole number of bytes from 1 to `most`. */
gboolean parse_size(const char *flag, const char *text, guint32 most, guint32 *bytes,
                    GError **error);

/* As parse_rate() reads it: 10MHz, 625kHz. The caller frees it. */
char *format_hz(guint32 hz);

/* 1000, 2kHz, 1.5k, 3M: a whole number from 1 to `most`. */
gboolean parse_rate(const char *flag, const char *text, guint32 most, guint32 *rate,
                    GError **error);
