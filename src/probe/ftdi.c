/* The commands are in FTDI's application note AN_108. Each costs time between clocks, so all the
 * moves from the last bit of one scan to the first of the next go into one. */
#include "probe/ftdi.h"

#include "probe/usb.h"
#include "util/error.h"

enum { REQUEST_RESET = 0x00, REQUEST_LATENCY = 0x09, REQUEST_MODE = 0x0B };
enum {
    MODE_OFF = 0x0000,
    MODE_MPSSE = 0x0200,
    PURGE_ONE_WAY = 1,
    PURGE_OTHER_WAY = 2,
    LATENCY_MS = 16
};
enum {
    SHIFT_BYTES = 0x19,
    SHIFT_BITS = 0x1B,
    SHIFT_TMS = 0x4B,
    AND_READ = 0x20,
    MOST_TMS_BITS = 7
};
enum {
    SET_LOW_PINS = 0x80,
    SET_HIGH_PINS = 0x82,
    NO_LOOPBACK = 0x85,
    SET_DIVISOR = 0x86,
    SEND_NOW = 0x87
};
enum { FAST_CLOCK = 0x8A, TWO_PHASES = 0x8D, NO_ADAPTIVE_CLOCK = 0x97 };
enum { PIN_TDI = 2, STATUS_BYTES = 2, HIGH_SPEED_PACKET_BYTES = 512, PACKETS_A_READ = 8 };
enum { TOP_HZ = 30000000, USUAL_HZ = 15000000 };

/* What one command gives back. */
typedef struct {
    guint8 bytes;
    guint8 unused_bits; /* at the bottom of its last byte: bits come in from the top */
    guint8 wanted_bits;
    guint8 starts_capture;
} Piece;

typedef struct {
    Cable cable;
    Pipe *pipe;
    FtdiBoard board;
    gboolean is_driving;

    GString *out;
    guint tms, tms_count; /* that are yet to be written */
    gboolean tms_tdi, tms_captures, tms_starts_capture;
    GArray *pieces; /* since the last flush */
    GQueue flushed; /* such arrays */
    GByteArray *in;
} FtdiCable;

static inline void put(FtdiCable *self, const guint8 *bytes, gsize count)
{
    for (gsize i = 0; i < count; i++)
        g_string_append_c(self->out, (char)bytes[i]);
}

#define PUT(self, ...) put(self, (const guint8[]){__VA_ARGS__}, sizeof(const guint8[]){__VA_ARGS__})

static void end_tms(FtdiCable *self)
{
    if (self->tms_count == 0)
        return;
    PUT(self, SHIFT_TMS | (self->tms_captures ? AND_READ : 0), (guint8)(self->tms_count - 1),
        (guint8)(self->tms | (self->tms_tdi ? 0x80 : 0)));
    Piece piece = {1, (guint8)(8 - self->tms_count), 1, (guint8)self->tms_starts_capture};
    if (self->tms_captures)
        g_array_append_val(self->pieces, piece);
    self->tms = self->tms_count = 0;
    self->tms_captures = FALSE;
}

static void move(Cable *cable, guint32 tms, guint count)
{
    FtdiCable *self = (FtdiCable *)cable;
    for (; count; count--, tms >>= 1) {
        if (self->tms_count == MOST_TMS_BITS)
            end_tms(self);
        self->tms_tdi = self->tms_count ? self->tms_tdi : cable->idle_tdi;
        self->tms |= (tms & 1) << self->tms_count++;
    }
}

static void shift(Cable *cable, guint64 tdi, guint count, gboolean captures, gboolean leaves)
{
    FtdiCable *self = (FtdiCable *)cable;
    end_tms(self);
    guint plain = count - (leaves ? 1 : 0);
    guint8 read = captures ? AND_READ : 0;
    guint8 bytes = (guint8)(plain / 8);
    guint8 bits = plain % 8;
    if (bytes) {
        guint64 little = GUINT64_TO_LE(tdi);
        PUT(self, SHIFT_BYTES | read, (guint8)(bytes - 1), 0);
        put(self, (const guint8 *)&little, bytes);
        if (captures)
            g_array_append_vals(self->pieces, &(Piece){bytes, 0, (guint8)(8 * bytes), TRUE}, 1);
    }
    if (bits) {
        PUT(self, SHIFT_BITS | read, (guint8)(bits - 1), (guint8)(tdi >> 8 * bytes));
        if (captures)
            g_array_append_vals(self->pieces, &(Piece){1, (guint8)(8 - bits), bits, bytes == 0}, 1);
    }
    if (leaves) {
        self->tms = self->tms_count = 1;
        self->tms_tdi = (gboolean)(tdi >> plain & 1);
        self->tms_captures = captures;
        self->tms_starts_capture = plain == 0;
    }
}

static gboolean send_out(FtdiCable *self, GError **error)
{
    gboolean sent =
        self->pipe->send(self->pipe, (const guint8 *)self->out->str, self->out->len, error);
    g_string_truncate(self->out, 0);
    return sent;
}

static gboolean flush(Cable *cable, GError **error)
{
    FtdiCable *self = (FtdiCable *)cable;
    gboolean is_off_level = self->tms_count && self->tms_tdi != cable->idle_tdi;
    end_tms(self);
    if (is_off_level) { /* one more clock in Run-Test/Idle */
        move(cable, 0, 1);
        end_tms(self);
    }
    PUT(self, SEND_NOW);
    g_queue_push_tail(&self->flushed, self->pieces);
    self->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    return send_out(self, error);
}

static gboolean receive_at_least(FtdiCable *self, guint size, GError **error)
{
    gint64 heard_at = g_get_monotonic_time();
    while (self->in->len < size) {
        Cursor bytes;
        guint had = self->in->len;
        if (!self->pipe->receive(self->pipe, &bytes, PROBE_PATIENCE_MS, error))
            return FALSE;
        while (cursor_left(&bytes)) {
            Cursor packet =
                cursor_split(&bytes, MIN(cursor_left(&bytes), self->pipe->packet_bytes));
            cursor_take(&packet, STATUS_BYTES);
            g_byte_array_append(self->in, packet.at, (guint)cursor_left(&packet));
        }
        if (self->in->len > had)
            heard_at = g_get_monotonic_time();
        else if (g_get_monotonic_time() - heard_at >= PROBE_PATIENCE_MS * 1000)
            return fail_as_silent(error);
    }
    return TRUE;
}

static gboolean collect(Cable *cable, GArray *captures, GError **error)
{
    FtdiCable *self = (FtdiCable *)cable;
    g_autoptr(GArray) pieces = g_queue_pop_head(&self->flushed);
    guint size = 0;
    for (guint i = 0; i < pieces->len; i++)
        size += g_array_index(pieces, Piece, i).bytes;
    if (!receive_at_least(self, size, error))
        return FALSE;
    g_array_set_size(captures, pieces->len);
    Cursor in = cursor_over(self->in->data, size);
    guint count = 0;
    for (guint i = 0, had = 0; i < pieces->len; i++) {
        Piece piece = g_array_index(pieces, Piece, i);
        if (piece.starts_capture)
            g_array_index(captures, guint64, count++) = had = 0;
        g_array_index(captures, guint64, count - 1) |=
            low_bits(cursor_fixed(&in, piece.bytes) >> piece.unused_bits, piece.wanted_bits) << had;
        had += piece.wanted_bits;
    }
    g_array_set_size(captures, count);
    if (size)
        g_byte_array_remove_range(self->in, 0, size);
    return TRUE;
}

static gboolean set_clock(Cable *cable, guint32 *hz, GError **error)
{
    FtdiCable *self = (FtdiCable *)cable;
    guint32 divisor = MIN((TOP_HZ + *hz - 1) / *hz - 1, G_MAXUINT16);
    *hz = TOP_HZ / (divisor + 1);
    guint16 levels = (guint16)((self->board.levels & ~PIN_TDI) | (cable->idle_tdi ? PIN_TDI : 0));
    PUT(self, FAST_CLOCK, TWO_PHASES, NO_ADAPTIVE_CLOCK, NO_LOOPBACK, SET_DIVISOR, (guint8)divisor,
        (guint8)(divisor >> 8), SET_LOW_PINS, (guint8)levels, (guint8)self->board.outputs,
        SET_HIGH_PINS, (guint8)(levels >> 8), (guint8)(self->board.outputs >> 8));
    self->is_driving = TRUE;
    return send_out(self, error);
}

static gboolean request(const FtdiCable *self, guint8 number, guint16 value, GError **error)
{
    return usb_control(self->pipe, LIBUSB_REQUEST_TYPE_VENDOR, number, value,
                       (guint16)(self->board.channel + 1), NULL, 0, error) >= 0;
}

static void ftdi_free(Cable *cable)
{
    FtdiCable *self = (FtdiCable *)cable;
    if (!cable->holds_tdi || !self->is_driving)
        request(self, REQUEST_MODE, MODE_OFF, NULL);
    self->pipe->free(self->pipe);
    g_string_free(self->out, TRUE);
    g_byte_array_unref(self->in);
    g_array_unref(self->pieces);
    g_queue_clear_full(&self->flushed, (GDestroyNotify)g_array_unref);
    g_free(self);
}

Cable *ftdi_open(Pipe *pipe, const FtdiBoard *board, GError **error)
{
    if (pipe->packet_bytes < HIGH_SPEED_PACKET_BYTES && board->product != 0x6010 &&
        board->product != 0x6014) {
        (void)fail(
            error,
            "the FTDI chip is not one of the high-speed ones, such as the FT2232H or FT232H.");
        pipe->free(pipe);
        return NULL;
    }
    FtdiCable *self = g_new(FtdiCable, 1);
    *self = (FtdiCable){{move, shift, flush, collect, set_clock, ftdi_free, USUAL_HZ},
                        pipe,
                        *board,
                        .out = g_string_new(""),
                        .pieces = g_array_new(FALSE, FALSE, sizeof(Piece)),
                        .in = g_byte_array_new()};
    if (request(self, REQUEST_LATENCY, LATENCY_MS, error) &&
        request(self, REQUEST_MODE, MODE_MPSSE, error) &&
        request(self, REQUEST_RESET, PURGE_ONE_WAY, error) &&
        request(self, REQUEST_RESET, PURGE_OTHER_WAY, error) &&
        pipe->expect(pipe, PACKETS_A_READ * pipe->packet_bytes, error))
        return &self->cable;
    ftdi_free(&self->cable);
    return NULL;
}
