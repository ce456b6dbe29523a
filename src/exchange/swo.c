/* A saved capture of an SWO pin: its bytes as a UART received them. */
#include "capture/swo_decoder.h"
#include "exchange/format.h"
#include "util/error.h"

enum { PIECE_BYTES = 1 << 16 };

static gboolean check_stamps(Import *import, const SwoTotals *totals, GError **error)
{
    if (import->options.stamp_hz && !totals->stamps)
        return fail(error, "--trace-clock: %s has no time stamps.\nLeave it out.", import->name);
    if (!import->options.stamp_hz && totals->stamps)
        remark(import,
               "the samples have no times in seconds, since the stamps' rate is not known.\n"
               "--trace-clock gives it.");
    return TRUE;
}

static gboolean read_capture(Import *import, GError **error)
{
    EventSink *sink = import->sink;
    Event clock = {EVENT_CLOCK, .clock = {.name = "trace", .hz = import->options.stamp_hz}};
    Event method = {EVENT_METHOD, .method = {method_name(METHOD_SWO), CPU_CORTEX_M}};
    if (!sink->take(sink, &clock, error) || !sink->take(sink, &method, error))
        return FALSE;
    g_autoptr(SwoDecoder) decoder = swo_decoder_new(import->images, sink);
    for (Cursor in = import_cursor(import); cursor_left(&in);) {
        gsize size = MIN(cursor_left(&in), PIECE_BYTES);
        if (!swo_decoder_feed(decoder, cursor_take(&in, size), size, error))
            return FALSE;
    }
    if (!swo_decoder_flush(decoder, error))
        return FALSE;
    import->intake->samples = swo_decoder_totals(decoder)->samples;
    return swo_decoder_conclude(decoder, import->name,
                                "Capture it again at the trace clock divided by TPIU_ACPR + 1, "
                                "with the pin in UART mode.",
                                error) &&
           check_stamps(import, swo_decoder_totals(decoder), error);
}

const Format format_swo = {"swo", TRUE, .read = read_capture, .takes = TAKES_CLOCK,
                           .yields_events = TRUE};
