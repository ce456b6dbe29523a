#include "capture/tpiu.h"

enum { IS_ID = 1, ID_PADDING = 0, FIRST_RESERVED_ID = 0x70, ID_TRIGGER = 0x7D };
enum { SYNC_START = 0xFFFF, SYNC_END = 0x7FFF, MOST_HALFWORDS = 4 * TPIU_FRAME_BYTES };

static gboolean switch_to(Tpiu *self, guint8 id)
{
    self->current = TPIU_NO_STREAM;
    if (id == ID_PADDING || id >= FIRST_RESERVED_ID)
        return id == ID_PADDING || id == ID_TRIGGER;
    for (self->current = 0; self->current < self->id_count; self->current++)
        if (self->ids[self->current] == id)
            return TRUE;
    if (self->knows_all || self->id_count == TPIU_MOST_STREAMS)
        return FALSE;
    self->ids[self->id_count++] = id;
    return TRUE;
}

/* An even byte is an ID, or data whose lowest bit is in the frame's last byte. For an ID, that bit
 * says that the byte after it still belongs to the stream before. */
static gboolean unpack(Tpiu *self, const guint8 *frame, guint8 *out, guint *count)
{
    guint kept = *count;
    guint low_bits = frame[TPIU_FRAME_BYTES - 1];
    for (guint i = 0; i < TPIU_FRAME_BYTES; i += 2, low_bits >>= 1) {
        gboolean takes_next = self->current == self->wanted;
        if (frame[i] & IS_ID) {
            if (!switch_to(self, frame[i] >> 1))
                return FALSE;
            takes_next = low_bits & 1 ? takes_next : self->current == self->wanted;
            self->openings += i == 0 && self->current == self->wanted;
        } else if (takes_next) {
            out[kept++] = (guint8)(frame[i] | (low_bits & 1));
        }
        if (takes_next && i + 2 < TPIU_FRAME_BYTES)
            out[kept++] = frame[i + 1];
    }
    *count = kept;
    return TRUE;
}

/* A whole sync word comes between frames, and its second half alone may fill a pause within one. */
TpiuResult tpiu_read(Tpiu *self, Cursor *bytes, guint8 *out, guint *count)
{
    Cursor in = {bytes->at, bytes->end};
    guint8 frame[TPIU_FRAME_BYTES];
    guint size = 0;
    gboolean is_sync = FALSE;
    for (guint i = 0; size < sizeof frame && !is_sync && i < MOST_HALFWORDS; i++) {
        guint64 half = cursor_fixed(&in, 2);
        is_sync = size == 0 &&
                  (half == SYNC_END || (half == SYNC_START && cursor_fixed(&in, 2) == SYNC_END));
        if (half != SYNC_END && !is_sync) {
            frame[size++] = (guint8)half;
            frame[size++] = (guint8)(half >> 8);
        }
    }
    if (in.overrun)
        return TPIU_SHORT;
    bytes->at = in.at;
    return is_sync || (size == sizeof frame && unpack(self, frame, out, count)) ? TPIU_SOUND
                                                                                : TPIU_MALFORMED;
}
