#include "exchange/swo_file.h"

#include <errno.h>

#include "util/error.h"

enum { PIECE_BYTES = 1 << 16 };

static gboolean check_stamps(const SwoFile *about, const SwoTotals *totals, EventSink *sink,
                             GError **error)
{
    if (about->stamp_hz && !totals->stamps)
        return fail(error, "--trace-clock: %s has no time stamps.\nLeave it out.", about->name);
    Event notice = {EVENT_NOTICE, .notice = "the samples have no times in seconds, since the "
                                            "stamps' rate is not known.\n--trace-clock gives it."};
    return about->stamp_hz || !totals->stamps || sink->take(sink, &notice, error);
}

gboolean swo_file_read(FILE *file, const SwoFile *about, EventSink *sink, guint64 *samples,
                       GError **error)
{
    Event clock = {EVENT_CLOCK, .clock = {.name = "trace", .hz = about->stamp_hz}};
    Event method = {EVENT_METHOD, .method = {"swo", CPU_CORTEX_M}};
    if (!sink->take(sink, &clock, error) || !sink->take(sink, &method, error))
        return FALSE;
    g_autoptr(SwoDecoder) decoder = swo_decoder_new(about->images, sink);
    g_autofree guint8 *piece = g_malloc(PIECE_BYTES);
    while (!feof(file)) {
        gsize size = fread(piece, 1, PIECE_BYTES, file);
        if (ferror(file))
            return fail(error, "cannot read %s: %s.", about->name, g_strerror(errno));
        if (!swo_decoder_feed(decoder, piece, size, error))
            return FALSE;
    }
    if (!swo_decoder_flush(decoder, error))
        return FALSE;
    *samples = swo_decoder_totals(decoder)->samples;
    return swo_decoder_conclude(decoder, about->name,
                                "Capture it again at the trace clock divided by TPIU_ACPR + 1, "
                                "with the pin in UART mode.",
                                error) &&
           check_stamps(about, swo_decoder_totals(decoder), sink, error);
}
