/* The protocol is in the ESP32-S3 Technical Reference Manual, "USB Serial/JTAG Controller".
 * Commands are nibbles, and full-speed USB is the limit, so every run of equal clocks is sent as a
 * repeat. */
#include "probe/esp_usb_jtag.h"

#include "probe/usb.h"
#include "util/error.h"

enum {
    CLOCK_TDI = 1,
    CLOCK_TMS = 2,
    CLOCK_CAPTURE = 4,
    FLUSH = 0xA,
    REPEAT = 0xC,
    MOST_RUN = 1024
};
enum {
    REQUEST_SET_DIVIDER = 0,
    CAPABILITIES = 0x2000,
    CAPABILITIES_OF_BRIDGE = 0x030A,
    RECORD_SPEED = 1
};
enum { STALE_ANSWER_MS = 10 };

typedef struct {
    Cable cable;
    Pipe *pipe;
    guint32 base_hz;
    guint least_divider, most_divider;

    GByteArray *out;
    gboolean is_half_full; /* its last byte is */
    guint run_nibble, run_length;
    GByteArray *widths; /* of each capture since the last flush */
    GQueue flushed;     /* such arrays */
    GByteArray *in;
} EspCable;

static void put_nibble(EspCable *self, guint nibble)
{
    if (self->is_half_full)
        self->out->data[self->out->len - 1] |= (guint8)nibble;
    else
        g_byte_array_append(self->out, &(guint8){(guint8)(nibble << 4)}, 1);
    self->is_half_full = !self->is_half_full;
}

/* Each repeat in a row gives two more bits of the count. */
static void end_run(EspCable *self)
{
    if (self->run_length == 0)
        return;
    put_nibble(self, self->run_nibble);
    for (guint more = self->run_length - 1; more; more >>= 2)
        put_nibble(self, REPEAT | (more & 3));
    self->run_length = 0;
}

static inline void put_clock(EspCable *self, guint nibble)
{
    if (nibble != self->run_nibble || self->run_length == MOST_RUN)
        end_run(self);
    self->run_nibble = nibble;
    self->run_length++;
}

static void move(Cable *cable, guint32 tms, guint count)
{
    for (; count; count--, tms >>= 1)
        put_clock((EspCable *)cable, (tms & 1 ? CLOCK_TMS : 0) | (cable->idle_tdi ? CLOCK_TDI : 0));
}

static void shift(Cable *cable, guint64 tdi, guint count, gboolean captures, gboolean leaves)
{
    EspCable *self = (EspCable *)cable;
    if (captures)
        g_byte_array_append(self->widths, &(guint8){(guint8)count}, 1);
    for (; count; count--, tdi >>= 1)
        put_clock(self, (guint)(tdi & 1) | (captures ? CLOCK_CAPTURE : 0) |
                            (leaves && count == 1 ? CLOCK_TMS : 0));
}

static gboolean flush(Cable *cable, GError **error)
{
    EspCable *self = (EspCable *)cable;
    end_run(self);
    do
        put_nibble(self, FLUSH);
    while (self->is_half_full);
    g_queue_push_tail(&self->flushed, self->widths);
    self->widths = g_byte_array_new();
    gboolean sent = self->pipe->send(self->pipe, self->out->data, self->out->len, error);
    g_byte_array_set_size(self->out, 0);
    return sent;
}

static gboolean receive_at_least(EspCable *self, guint size, GError **error)
{
    gint64 heard_at = g_get_monotonic_time();
    while (self->in->len < size) {
        Cursor bytes;
        if (!self->pipe->receive(self->pipe, &bytes, PROBE_PATIENCE_MS, error))
            return FALSE;
        g_byte_array_append(self->in, bytes.at, (guint)cursor_left(&bytes));
        if (cursor_left(&bytes))
            heard_at = g_get_monotonic_time();
        else if (g_get_monotonic_time() - heard_at >= PROBE_PATIENCE_MS * 1000)
            return fail_as_silent(error);
    }
    return TRUE;
}

static gboolean collect(Cable *cable, GArray *captures, GError **error)
{
    EspCable *self = (EspCable *)cable;
    g_autoptr(GByteArray) widths = g_queue_pop_head(&self->flushed);
    guint total = 0;
    for (guint i = 0; i < widths->len; i++)
        total += widths->data[i];
    if (!receive_at_least(self, (total + 7) / 8, error))
        return FALSE;
    g_array_set_size(captures, widths->len);
    for (guint i = 0, at = 0; i < widths->len; at += widths->data[i++]) {
        guint64 bits = (guint64)self->in->data[at / 8] >> at % 8;
        for (guint had = 8 - at % 8; had < widths->data[i]; had += 8)
            bits |= (guint64)self->in->data[(at + had) / 8] << had;
        g_array_index(captures, guint64, i) = low_bits(bits, widths->data[i]);
    }
    if (total)
        g_byte_array_remove_range(self->in, 0, (total + 7) / 8);
    return TRUE;
}

static gboolean set_clock(Cable *cable, guint32 *hz, GError **error)
{
    EspCable *self = (EspCable *)cable;
    guint divider = CLAMP((self->base_hz + *hz - 1) / *hz, self->least_divider, self->most_divider);
    *hz = self->base_hz / divider;
    return usb_control(self->pipe, LIBUSB_REQUEST_TYPE_VENDOR, REQUEST_SET_DIVIDER,
                       (guint16)divider, 0, NULL, 0, error) >= 0;
}

static void esp_cable_free(Cable *cable)
{
    EspCable *self = (EspCable *)cable;
    self->pipe->free(self->pipe);
    g_byte_array_unref(self->out);
    g_byte_array_unref(self->widths);
    g_byte_array_unref(self->in);
    g_queue_clear_full(&self->flushed, (GDestroyNotify)g_byte_array_unref);
    g_free(self);
}

static gboolean read_capabilities(EspCable *self, gboolean is_bridge, GError **error)
{
    guint8 bytes[255];
    int size = usb_control(self->pipe, LIBUSB_ENDPOINT_IN, LIBUSB_REQUEST_GET_DESCRIPTOR,
                           is_bridge ? CAPABILITIES_OF_BRIDGE : CAPABILITIES, 0, bytes,
                           sizeof bytes, error);
    if (size < 0)
        return FALSE;
    Cursor in = cursor_over(bytes, (gsize)size);
    cursor_take(&in, is_bridge ? 2 : 0); /* it is dressed as a string */
    guint64 version = cursor_fixed(&in, 1);
    cursor_take(&in, 1);
    while (version == 1 && cursor_left(&in)) {
        guint64 type = cursor_fixed(&in, 1);
        Cursor record = cursor_split(&in, cursor_fixed(&in, 1) - 2);
        self->cable.usual_hz = self->base_hz = (guint32)cursor_fixed(&record, 2) * 10000 / 2;
        self->least_divider = (guint)cursor_fixed(&record, 2);
        self->most_divider = (guint)cursor_fixed(&record, 2);
        if (type == RECORD_SPEED && self->base_hz && self->least_divider && self->most_divider)
            return TRUE;
    }
    return fail(error,
                "the Espressif probe speaks a version of its protocol that mcuperf does not.");
}

/* A program that was killed can have left captured bits behind. */
static gboolean drain(EspCable *self, GError **error)
{
    Cursor stale;
    if (!self->pipe->send(self->pipe, &(guint8){FLUSH << 4 | FLUSH}, 1, error))
        return FALSE;
    do {
        if (!self->pipe->receive(self->pipe, &stale, STALE_ANSWER_MS, error))
            return FALSE;
    } while (cursor_left(&stale));
    return TRUE;
}

Cable *esp_usb_jtag_open(Pipe *pipe, gboolean is_bridge, GError **error)
{
    EspCable *self = g_new(EspCable, 1);
    *self = (EspCable){{move, shift, flush, collect, set_clock, esp_cable_free},
                       pipe,
                       .out = g_byte_array_new(),
                       .widths = g_byte_array_new(),
                       .in = g_byte_array_new()};
    if (read_capabilities(self, is_bridge, error) &&
        pipe->expect(pipe, pipe->packet_bytes, error) && drain(self, error))
        return &self->cable;
    esp_cable_free(&self->cable);
    return NULL;
}
