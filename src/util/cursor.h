/* The bounds-checked reader behind every parser. A read past the end gives 0 and sets `overrun`,
 * which stays set, so a parser can read a whole structure and check once. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct {
    const guint8 *at, *end;
    gboolean big_endian;
    gboolean overrun;
} Cursor;

static inline Cursor cursor_over(const void *bytes, gsize size)
{
    return (Cursor){.at = bytes, .end = size ? (const guint8 *)bytes + size : bytes};
}

static inline gsize cursor_left(const Cursor *cursor)
{
    return (gsize)(cursor->end - cursor->at);
}

/* Passes over `size` bytes and returns where they start, or NULL. */
static inline const guint8 *cursor_take(Cursor *cursor, guint64 size)
{
    if (size > cursor_left(cursor)) {
        cursor->overrun = TRUE;
        cursor->at = cursor->end;
        return NULL;
    }
    const guint8 *start = cursor->at;
    if (size)
        cursor->at += size;
    return start;
}

/* Passes over `size` bytes and returns a cursor on them. */
static inline Cursor cursor_split(Cursor *cursor, guint64 size)
{
    const guint8 *start = cursor_take(cursor, size);
    Cursor part = cursor_over(start, start ? size : 0);
    part.big_endian = cursor->big_endian;
    part.overrun = cursor->overrun;
    return part;
}

/* A cursor on `size` bytes at `offset` from this one, which does not move. */
static inline Cursor cursor_slice(Cursor cursor, guint64 offset, guint64 size)
{
    cursor_take(&cursor, offset);
    return cursor_split(&cursor, size);
}

/* Passes over a string and its NUL. Returns NULL if it has none. */
static inline const char *cursor_string(Cursor *cursor)
{
    const guint8 *nul = cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
    return (const char *)cursor_take(cursor, nul ? (guint64)(nul + 1 - cursor->at) : G_MAXUINT64);
}

/* The string at `offset` from this cursor, which does not move; or NULL. */
static inline const char *cursor_string_at(Cursor cursor, guint64 offset)
{
    cursor_take(&cursor, offset);
    return cursor_string(&cursor);
}

/* An unsigned number of 1 to 8 bytes. */
static inline guint64 cursor_fixed(Cursor *cursor, guint size)
{
    const guint8 *bytes = cursor_take(cursor, size);
    guint64 value = 0;
    for (guint i = 0; bytes && i < size; i++)
        value = value << 8 | bytes[cursor->big_endian ? i : size - 1 - i];
    return value;
}

/* Seven bits to a byte, the lowest first: DWARF's ULEB128. */
static inline guint64 cursor_varint(Cursor *cursor)
{
    if (cursor->at != cursor->end && *cursor->at < 0x80)
        return *cursor->at++;
    guint64 value = 0;
    for (guint shift = 0; shift < 64 && cursor->at != cursor->end; shift += 7) {
        guint8 byte = *cursor->at++;
        value |= (guint64)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = TRUE;
    cursor->at = cursor->end;
    return 0;
}

/* The same, but without a branch on the length up to four bytes, where that is hard to predict. */
static inline guint64 cursor_short_varint(Cursor *cursor)
{
    guint32 word = 0;
    if (G_UNLIKELY(cursor_left(cursor) < sizeof word))
        return cursor_varint(cursor);
    memcpy(&word, cursor->at, sizeof word);
    word = GUINT32_FROM_LE(word);
    guint32 ends = ~word & 0x80808080U;
    if (G_UNLIKELY(!ends))
        return cursor_varint(cursor);
    cursor->at += (guint)__builtin_ctz(ends) / 8 + 1;
    word &= ends ^ (ends - 1);
    return (word & 0x7F) | (word >> 1 & 0x3F80) | (word >> 2 & 0x1FC000) | (word >> 3 & 0xFE00000);
}

/* DWARF's SLEB128, in two's complement. */
static inline guint64 cursor_signed_varint(Cursor *cursor)
{
    const guint8 *start = cursor->at;
    guint64 value = cursor_varint(cursor);
    gsize bits = 7 * (gsize)(cursor->at - start);
    return bits && bits < 64 && (value >> (bits - 1)) ? value | G_MAXUINT64 << bits : value;
}

/* Zigzag coding maps 0, -1, 1, -2... to 0, 1, 2, 3..., so small differences stay short. */
static inline guint64 zigzag_encode(guint64 difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline guint64 zigzag_decode(guint64 code)
{
    return code >> 1 ^ (0 - (code & 1));
}
