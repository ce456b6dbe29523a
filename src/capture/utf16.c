#include "capture/utf16.h"

#include "util/cursor.h"

enum { MARK = 0xFEFF, UNIT_BYTES = 2, OPENING_BYTES = 2 * UNIT_BYTES };

/* Noise on a wire is rich in 0xFF and 0xFE, so the mark counts only before a plain character. */
static gboolean opens_text(const GByteArray *bytes, gboolean big_endian)
{
    Cursor in = cursor_over(bytes->data, bytes->len);
    in.big_endian = big_endian;
    guint64 mark = cursor_fixed(&in, UNIT_BYTES);
    guint64 first = cursor_fixed(&in, UNIT_BYTES);
    return mark == MARK && first >= '\t' && first <= '~';
}

/* Returns how many bytes it has used. */
static gsize convert(Utf16Filter *self, const char *text, gsize size)
{
    gsize used = 0;
    gsize length = 0;
    g_autofree char *utf8 =
        g_convert(text, (gssize)size, "UTF-8", self->charset, &used, &length, NULL);
    if (!utf8) /* half of a surrogate pair stands behind those that were used */
        return used ? convert(self, text, used) : MIN(UNIT_BYTES, size);
    g_byte_array_append(self->utf8, (const guint8 *)utf8, (guint)length);
    return used;
}

GByteArray *utf16_filter_apply(Utf16Filter *self, GByteArray *bytes, gboolean at_end)
{
    if (!self->is_decided) {
        gboolean may_be_mark = bytes->len == 0 || bytes->data[0] >= MARK >> 8;
        if (may_be_mark && bytes->len < OPENING_BYTES && !at_end)
            return NULL;
        self->is_decided = TRUE;
        self->charset = opens_text(bytes, FALSE)  ? "UTF-16LE"
                        : opens_text(bytes, TRUE) ? "UTF-16BE"
                                                  : NULL;
        self->utf8 = g_byte_array_new();
    }
    if (!self->charset)
        return bytes;
    gsize done = 0;
    for (gsize used = 1; used && done < bytes->len; done += used)
        used = convert(self, (const char *)bytes->data + done, bytes->len - done);
    g_byte_array_remove_range(bytes, 0, (guint)done);
    return self->utf8;
}

void utf16_filter_clear(Utf16Filter *self)
{
    g_clear_pointer(&self->utf8, g_byte_array_unref);
}
