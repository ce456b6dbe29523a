/* Reads a log that was saved as UTF-16, as Windows PowerShell's > saves one. */
#pragma once

#include <glib.h>

/* Start with all 0. */
typedef struct {
    gboolean is_decided;
    const char *charset; /* NULL unless the stream is UTF-16 */
    GByteArray *utf8;
} Utf16Filter;

/* Returns the array to decode and remove from. That is `bytes`, unless the stream opens with a
 * byte-order mark; then their whole characters move, as UTF-8, to an array of the filter's. Returns
 * NULL while too few have come to tell. */
GByteArray *utf16_filter_apply(Utf16Filter *filter, GByteArray *bytes, gboolean at_end);

void utf16_filter_clear(Utf16Filter *filter);
