#include "probe/dap_swo.h"

#include "util/error.h"
#include "util/text.h"

enum { SWO_TRANSPORT = 0x17, SWO_MODE = 0x18, SWO_BAUD = 0x19, SWO_CONTROL = 0x1A };
enum { SWO_DATA = 0x1C, DATA_HEAD_BYTES = 4, INFO_CAPABILITIES = 0xF0, HAS_SWO_UART = 1 << 2 };
enum { OFF = 0, BY_COMMAND = 1, MODE_UART = 1, CAPTURE = 1, ANSWER_OK = 0 };
enum { STATUS_ACTIVE = 1 << 0, STATUS_STREAM_ERROR = 1 << 6, STATUS_OVERRUN = 1 << 7 };
enum { TIMED_POLLS = 8, IDLE_MS = 1 };

typedef struct {
    SwoReceiver receiver;
    const Probe *probe;
    gboolean is_started;
} DapSwo;

static gboolean check(SwoReceiver *receiver, GError **error)
{
    const Probe *probe = ((DapSwo *)receiver)->probe;
    guint capabilities = 0;
    if (!dap_ask_number(probe->dap, INFO_CAPABILITIES, &capabilities, error))
        return FALSE;
    if (capabilities & HAS_SWO_UART)
        return TRUE;
    if (probe->is_raspberry_pi)
        return fail(error, "the Raspberry Pi Debug Probe has no SWO input, but it has a UART.\n"
                           "Wire the SWO pin to that UART's RX, and add " USE_A_UART
                           ". Or use --method pc, which needs no wire.");
    return fail(error,
                "%s has no SWO input in UART mode.\nWire the SWO pin to a UART adapter, and "
                "add " USE_A_UART ". Or use --method pc, which needs no wire.",
                probe->name);
}

static gboolean set(const DapSwo *self, guint8 command, guint8 value, GError **error)
{
    Cursor answer;
    return dap_ask(self->probe->dap, (const guint8[]){command, value}, 2, &answer, error) &&
           (cursor_fixed(&answer, 1) == ANSWER_OK ||
            fail(error, "%s refuses CMSIS-DAP's command 0x%02x, for SWO.\nUpdate its firmware.",
                 self->probe->name, command));
}

static guint bytes_an_answer(const DapSwo *self)
{
    return dap_packet_bytes(self->probe->dap) - DATA_HEAD_BYTES;
}

/* Asks once for each of the probe's buffers. */
static gboolean poll_probe(DapSwo *self, GByteArray *bytes, gboolean *has_overrun, GError **error)
{
    Dap *dap = self->probe->dap;
    guint most = bytes_an_answer(self);
    const guint8 command[] = {SWO_DATA, (guint8)most, (guint8)(most >> 8)};
    for (guint i = 0; i < dap_buffers(dap); i++)
        if (!dap_post(dap, command, sizeof command, error))
            return FALSE;
    for (guint i = 0; i < dap_buffers(dap); i++) {
        Cursor answer;
        if (!dap_collect(dap, SWO_DATA, &answer, error))
            return FALSE;
        guint64 status = cursor_fixed(&answer, 1);
        Cursor data = cursor_split(&answer, cursor_fixed(&answer, 2));
        g_byte_array_append(bytes, data.at, (guint)cursor_left(&data));
        if (status & STATUS_STREAM_ERROR)
            self->receiver.garbled_bytes += cursor_left(&data);
        *has_overrun |= answer.overrun || !(status & STATUS_ACTIVE) ||
                        status & (STATUS_STREAM_ERROR | STATUS_OVERRUN);
    }
    return TRUE;
}

/* By the fastest of several polls, since the host may be held up in any. */
static gboolean measure_capacity(DapSwo *self, GError **error)
{
    g_autoptr(GByteArray) unused = g_byte_array_new();
    gint64 least_us = G_MAXINT64;
    for (guint i = 0; i < TIMED_POLLS; i++) {
        gint64 began = g_get_monotonic_time();
        if (!poll_probe(self, unused, &(gboolean){FALSE}, error))
            return FALSE;
        gint64 took_us = g_get_monotonic_time() - began;
        least_us = CLAMP(took_us, 1, least_us);
    }
    gint64 bytes = (gint64)bytes_an_answer(self) * dap_buffers(self->probe->dap);
    self->receiver.capacity = (guint32)MIN(bytes * G_USEC_PER_SEC / least_us, G_MAXUINT32);
    return TRUE;
}

static gboolean start(SwoReceiver *receiver, guint32 trace_hz, guint32 *baud, GError **error)
{
    (void)trace_hz;
    DapSwo *self = (DapSwo *)receiver;
    guint32 wanted = *baud;
    const guint8 command[] = {SWO_BAUD, (guint8)wanted, (guint8)(wanted >> 8),
                              (guint8)(wanted >> 16), (guint8)(wanted >> 24)};
    Cursor answer;
    self->is_started = TRUE;
    if (!set(self, SWO_CONTROL, OFF, error) || !set(self, SWO_TRANSPORT, BY_COMMAND, error) ||
        !set(self, SWO_MODE, MODE_UART, error) ||
        !dap_ask(self->probe->dap, command, sizeof command, &answer, error))
        return FALSE;
    *baud = (guint32)cursor_fixed(&answer, 4);
    if (!*baud)
        return fail(error, "%s cannot take SWO at %s baud.\nChoose another rate with --swo-baud.",
                    self->probe->name, grouped(wanted).text);
    return set(self, SWO_CONTROL, CAPTURE, error) && measure_capacity(self, error);
}

/* The status does not say where in the probe's buffer the gap is. Starting again empties that. */
static gboolean read_probe(SwoReceiver *receiver, GByteArray *bytes, guint timeout_ms,
                           gboolean *has_overrun, GError **error)
{
    DapSwo *self = (DapSwo *)receiver;
    guint had = bytes->len;
    if (!poll_probe(self, bytes, has_overrun, error))
        return FALSE;
    if (*has_overrun)
        return set(self, SWO_CONTROL, OFF, error) && set(self, SWO_CONTROL, CAPTURE, error);
    if (bytes->len - had < bytes_an_answer(self))
        g_usleep(MIN(timeout_ms, IDLE_MS) * 1000UL);
    return TRUE;
}

static void stop(SwoReceiver *receiver)
{
    DapSwo *self = (DapSwo *)receiver;
    if (self->is_started && set(self, SWO_CONTROL, OFF, NULL) && set(self, SWO_MODE, OFF, NULL))
        set(self, SWO_TRANSPORT, OFF, NULL);
    self->is_started = FALSE;
}

static void free_receiver(SwoReceiver *receiver)
{
    g_free(receiver);
}

SwoReceiver *dap_swo_new(const Probe *probe)
{
    DapSwo *self = g_new(DapSwo, 1);
    *self = (DapSwo){{check, start, read_probe, stop, free_receiver}, probe};
    return &self->receiver;
}
