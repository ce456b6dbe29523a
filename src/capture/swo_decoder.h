/* Turns the bytes from an SWO pin into samples, losses and lines of text. docs/swo.md says what it
 * believes. Times are ticks of the stream's own stamps, from its start. */
#pragma once

#include "capture/itm.h"
#include "image/images.h"
#include "recording/event.h"

typedef struct {
    guint64 bytes, undecoded_bytes;
    guint64 samples, overflows, exception_entries, stamps;
    guint64 unshown_bytes; /* that the firmware wrote, but not as text to port 0 */
    guint64 wraps[DWT_COUNTERS];
} SwoTotals;

typedef struct SwoDecoder SwoDecoder;

/* Both arguments must outlive the result. */
SwoDecoder *swo_decoder_new(const Images *images, EventSink *sink);
void swo_decoder_free(SwoDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SwoDecoder, swo_decoder_free)

/* The events lag behind the bytes. Only the sink can make these two fail. */
gboolean swo_decoder_feed(SwoDecoder *decoder, const guint8 *bytes, gsize size, GError **error);

/* Yields all that it holds. Any further bytes are not taken to follow on. */
gboolean swo_decoder_flush(SwoDecoder *decoder, GError **error);

/* For bytes that were received, but not fed because they were known to be bad. */
void swo_decoder_count_garbled(SwoDecoder *decoder, guint64 size);

const SwoTotals *swo_decoder_totals(const SwoDecoder *decoder);

/* Yields notices of what came beside the samples, and of what did not decode. If there were no
 * samples, it fails and says why. `name` is the source's, and `advice` is for a wrong baud rate. */
gboolean swo_decoder_conclude(SwoDecoder *decoder, const char *name, const char *advice,
                              GError **error);
