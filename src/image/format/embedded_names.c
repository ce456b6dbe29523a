/* Names in the code itself, as RISC OS's compilers and GCC's -mpoke-function-name put them: the
 * name, padding to a word, and a word 0xFF00nnnn that counts those bytes. The function follows. */
#include "image/format/formats.h"

enum { WORD = 4 };
#define MARK_MASK 0xFFFF0003U
#define MARK 0xFF000000U

/* Nothing marks the end of the last function, so it gets no more than this. */
enum { MOST_LAST_FUNCTION_BYTES = 1 << 14 };

static gboolean is_name(const char *text, gsize room)
{
    gsize length = strnlen(text, room);
    if (length == 0 || length == room || room - length > WORD || g_ascii_isdigit(text[0]))
        return FALSE;
    for (gsize i = 0; i < length; i++)
        if (!g_ascii_isalnum(text[i]) && !strchr("_$.:~", text[i]))
            return FALSE;
    return TRUE;
}

static guint64 without_blank_flash(const guint8 *code, guint64 size)
{
    guint64 used = MIN(size, MOST_LAST_FUNCTION_BYTES);
    while (used > 1 && (code[used - 1] == 0xFF || code[used - 1] == 0))
        used--;
    return MIN(size, (used + WORD - 1) / WORD * WORD);
}

static gboolean find_names(Object *object, const Section *section, gboolean big_endian)
{
    const guint8 *bytes = section->bytes.at;
    RawSymbol last = {.kind = SYMBOL_FUNCTION};
    guint64 last_offset = 0;
    Cursor in = section->bytes;
    in.big_endian = big_endian;
    for (guint64 offset = 0; cursor_left(&in) > WORD; offset += WORD) {
        guint32 word = (guint32)cursor_fixed(&in, WORD);
        guint64 room = word & 0xFFFF;
        if ((word & MARK_MASK) != MARK || room > offset - last_offset ||
            !is_name((const char *)bytes + offset - room, room))
            continue;
        last.size = offset - room - last_offset;
        if (last.name && last.size)
            g_array_append_val(object->symbols, last);
        last_offset = offset + WORD;
        last.address = section->start + last_offset;
        last.name = (const char *)bytes + offset - room;
    }
    if (!last.name)
        return FALSE;
    last.size = without_blank_flash(bytes + last_offset, (gsize)(in.end - bytes) - last_offset);
    g_array_append_val(object->symbols, last);
    return TRUE;
}

void embedded_names_read(Object *object, const Section *section)
{
    if (find_names(object, section, FALSE) || find_names(object, section, TRUE))
        object->caveat = "code that was built without embedded names counts for the named "
                         "function before it";
}
