/* Reads TI's COFF2, as SPRAAO8, "Common Object File Format", defines it. */
#include "image/format/formats.h"

enum { VERSION_2 = 0xC2, TARGET_AT = 20, ENTRY_AT = 16 };
enum { TARGET_ARM = 0x97, TARGET_C54X = 0x98, TARGET_C28X = 0x9D, TARGET_MSP430 = 0xA0 };
enum { FILE_EXECUTABLE = 0x2 };
enum { NAME_BYTES = 8, SECTION_BYTES = 48, SYMBOL_BYTES = 18 };
enum { FLAG_DUMMY = 0x1, FLAG_COPY = 0x10, FLAG_TEXT = 0x20 };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, CLASS_LABEL = 6 };

typedef struct {
    Object *object;
    Cursor file, strings;
    gboolean has_underscores; /* before every name from C */
} Coff;

static gboolean has_byte_order(Cursor file, gboolean big_endian)
{
    file.big_endian = big_endian;
    Cursor target = cursor_slice(file, TARGET_AT, 2);
    guint64 id = cursor_fixed(&target, 2);
    return cursor_fixed(&file, 2) == VERSION_2 && id >= TARGET_ARM && id <= TARGET_MSP430 + 1;
}

gboolean coff_recognise(Cursor file)
{
    return has_byte_order(file, FALSE) || has_byte_order(file, TRUE);
}

/* A name of up to eight characters is in place. A longer one is in the table of strings. */
static const char *read_name(const Coff *coff, Cursor *in)
{
    Cursor field = cursor_split(in, NAME_BYTES);
    const char *text = (const char *)field.at;
    if (text && cursor_fixed(&field, 4) != 0)
        return g_string_chunk_insert_len(coff->object->strings, text,
                                         (gssize)strnlen(text, NAME_BYTES));
    const char *name = cursor_string_at(coff->strings, cursor_fixed(&field, 4));
    return name ? name : "";
}

static gboolean read_section(const Coff *coff, Cursor in)
{
    Section section = {.name = read_name(coff, &in)};
    section.load_address = cursor_fixed(&in, 4);
    section.start = cursor_fixed(&in, 4);
    guint64 size = cursor_fixed(&in, 4);
    guint64 offset = cursor_fixed(&in, 4);
    cursor_take(&in, 16); /* relocations and line numbers */
    guint64 flags = cursor_fixed(&in, 4);
    section.end = section.start + size;
    section.loaded = !(flags & (FLAG_DUMMY | FLAG_COPY));
    section.holds_code = (flags & FLAG_TEXT) != 0;
    /* The sizes of DWARF sections count bytes, even where the target's count words. */
    guint unit = g_str_has_prefix(section.name, ".debug_") ? 1 : coff->object->unit_bytes;
    if (offset && (section.loaded || unit == 1))
        section.bytes = cursor_slice(coff->file, offset, size * unit);
    g_array_append_val(coff->object->sections, section);
    return !in.overrun && !section.bytes.overrun;
}

static void read_symbol(const Coff *coff, Cursor *in)
{
    GArray *sections = coff->object->sections;
    RawSymbol symbol = {.name = read_name(coff, in)};
    symbol.address = cursor_fixed(in, 4);
    guint64 number = cursor_fixed(in, 2);
    cursor_take(in, 2);
    guint64 class = cursor_fixed(in, 1);
    guint64 auxiliaries = cursor_fixed(in, 1); /* a section's own symbol has one */
    cursor_take(in, auxiliaries * SYMBOL_BYTES);
    if (number == 0 || number > sections->len ||
        !g_array_index(sections, Section, number - 1).holds_code ||
        (class != CLASS_EXTERNAL &&
         (auxiliaries || (class != CLASS_STATIC && class != CLASS_LABEL))))
        return;

    gboolean is_from_c = coff->has_underscores && symbol.name[0] == '_';
    symbol.name += is_from_c;
    symbol.binding = class == CLASS_EXTERNAL ? BINDING_GLOBAL : BINDING_LOCAL;
    symbol.kind = class == CLASS_EXTERNAL || is_from_c || !coff->has_underscores ? SYMBOL_FUNCTION
                                                                                 : SYMBOL_UNTYPED;
    if (coff->object->machine == MACHINE_ARM)
        symbol.address &= ~(guint64)1;
    g_array_append_val(coff->object->symbols, symbol);
}

gboolean coff_read(Object *object, Cursor file, GError **error)
{
    file.big_endian = object->big_endian = !has_byte_order(file, FALSE);
    Cursor in = file;
    cursor_take(&in, 2);
    guint64 section_count = cursor_fixed(&in, 2);
    cursor_take(&in, 4);
    guint64 symbols_at = cursor_fixed(&in, 4);
    guint64 symbol_bytes = cursor_fixed(&in, 4) * SYMBOL_BYTES;
    guint64 optional_bytes = cursor_fixed(&in, 2);
    guint64 flags = cursor_fixed(&in, 2);
    guint64 target = cursor_fixed(&in, 2);
    Cursor entry = cursor_slice(cursor_split(&in, optional_bytes), ENTRY_AT, 4);
    if (!(flags & FILE_EXECUTABLE))
        return fail_as_unlinked(object, error);
    object->entry = entry.overrun ? NO_ADDRESS : cursor_fixed(&entry, 4);
    object->machine = target == TARGET_C28X  ? MACHINE_C28X
                      : target == TARGET_ARM ? MACHINE_ARM
                                             : MACHINE_UNKNOWN;
    object->unit_bytes = target == TARGET_C28X || target == TARGET_C54X ? 2 : 1;

    Cursor symbols = cursor_slice(file, symbols_at, symbol_bytes);
    Cursor size = cursor_slice(file, symbols_at + symbol_bytes, 4);
    Coff coff = {object, file,
                 cursor_slice(file, symbols_at + symbol_bytes, cursor_fixed(&size, 4)),
                 .has_underscores = target != TARGET_MSP430};
    if (symbols.overrun || (symbol_bytes && coff.strings.overrun))
        return fail_as_damaged(object, "its symbols are not all in the file", error);
    for (guint64 i = 0; i < section_count; i++)
        if (!read_section(&coff, cursor_split(&in, SECTION_BYTES)))
            return fail_as_damaged(object, "its sections are not all in the file", error);
    while (cursor_left(&symbols))
        read_symbol(&coff, &symbols);
    return TRUE;
}
