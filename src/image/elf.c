/* Reads ELF files, as the System V gABI and "ELF for the Arm Architecture" define them. */
#include <string.h>
#include <zlib.h>

#include "image/object.h"
#include "util/cursor.h"
#include "util/error.h"

enum { CLASS_64 = 2, DATA_BIG_ENDIAN = 2, IDENT_BYTES = 16 };
enum { TYPE_RELOCATABLE = 1, MACHINE_ARM = 40, SEGMENT_LOAD = 1 };
enum { SECTION_SYMBOLS = 2, SECTION_NO_BYTES = 8 };
enum { FLAG_ALLOC = 0x2, FLAG_EXECUTE = 0x4, FLAG_TLS = 0x400, FLAG_COMPRESSED = 0x800 };
enum { COMPRESSED_WITH_ZLIB = 1, MOST_ZLIB_RATIO = 1032 };
enum { SYMBOL_LABEL = 0, SYMBOL_FUNCTION = 2, BIND_LOCAL = 0, BIND_WEAK = 2 };

typedef struct {
    guint64 offset, size, count;
} Table;

typedef struct {
    guint64 name, type, flags, address, offset, size, link;
} SectionHeader;

typedef struct {
    Object *object;
    Cursor file;
    guint word; /* bytes in an address or an offset */
    Table segments, sections;
} Elf;

static Cursor entry_of(const Elf *elf, const Table *table, guint64 index)
{
    return cursor_slice(elf->file, table->offset + index * table->size, table->size);
}

static gboolean read_section_header(const Elf *elf, guint64 index, SectionHeader *header)
{
    Cursor in = entry_of(elf, &elf->sections, index);
    header->name = cursor_fixed(&in, 4);
    header->type = cursor_fixed(&in, 4);
    header->flags = cursor_fixed(&in, elf->word);
    header->address = cursor_fixed(&in, elf->word);
    header->offset = cursor_fixed(&in, elf->word);
    header->size = cursor_fixed(&in, elf->word);
    header->link = cursor_fixed(&in, 4);
    return !in.overrun && index < elf->sections.count;
}

/* Is overrun if there is no such section, or it is not all in the file. */
static Cursor section_bytes(const Elf *elf, guint64 index)
{
    SectionHeader header;
    if (!read_section_header(elf, index, &header))
        return (Cursor){.overrun = TRUE};
    return cursor_slice(elf->file, header.offset, header.size);
}

static const char *string_at(Cursor strings, guint64 offset)
{
    cursor_take(&strings, offset);
    return cursor_left(&strings) && memchr(strings.at, 0, cursor_left(&strings))
               ? (const char *)strings.at
               : "";
}

static guint64 load_address_of(const Elf *elf, const SectionHeader *section)
{
    for (guint64 i = 0; i < elf->segments.count; i++) {
        Cursor in = entry_of(elf, &elf->segments, i);
        guint64 type = cursor_fixed(&in, 4);
        cursor_take(&in, elf->word - 4); /* ELF64 has its flags here */
        guint64 into = section->offset - cursor_fixed(&in, elf->word);
        cursor_take(&in, elf->word);
        guint64 physical = cursor_fixed(&in, elf->word);
        if (type == SEGMENT_LOAD && into < cursor_fixed(&in, elf->word))
            return physical + into;
    }
    return section->address;
}

/* A section that cannot be unpacked is left without bytes. */
static void unpack(const Elf *elf, Cursor in, Section *section)
{
    guint64 method = cursor_fixed(&in, 4);
    cursor_take(&in, elf->word - 4);
    uLongf size = cursor_fixed(&in, elf->word);
    cursor_take(&in, elf->word);
    section->bytes = NULL;
    if (in.overrun || method != COMPRESSED_WITH_ZLIB || size / MOST_ZLIB_RATIO > cursor_left(&in))
        return;
    guint8 *bytes = g_malloc(size);
    g_ptr_array_add(elf->object->owned, bytes);
    if (uncompress(bytes, &size, in.at, cursor_left(&in)) == Z_OK) {
        section->bytes = bytes;
        section->size = size;
    }
}

static gboolean read_sections(const Elf *elf, guint64 names_index)
{
    Cursor names = section_bytes(elf, names_index);
    for (guint64 i = 0; i < elf->sections.count; i++) {
        SectionHeader header;
        if (names.overrun || !read_section_header(elf, i, &header))
            return FALSE;
        Section section = {.address = header.address,
                           .size = header.size,
                           .load_address = load_address_of(elf, &header),
                           .name = string_at(names, header.name),
                           .loaded = (header.flags & (FLAG_ALLOC | FLAG_TLS)) == FLAG_ALLOC,
                           .executable = (header.flags & FLAG_EXECUTE) != 0};
        if (header.type != SECTION_NO_BYTES && header.size) {
            Cursor bytes = section_bytes(elf, i);
            if (bytes.overrun)
                return FALSE;
            section.bytes = bytes.at;
            if (header.flags & FLAG_COMPRESSED)
                unpack(elf, bytes, &section);
        }
        g_array_append_val(elf->object->sections, section);
    }
    return TRUE;
}

static void read_symbol(const Elf *elf, Cursor *in, Cursor names)
{
    RawSymbol symbol = {.name = string_at(names, cursor_fixed(in, 4))};
    if (elf->word == 4) {
        symbol.address = cursor_fixed(in, 4);
        symbol.size = cursor_fixed(in, 4);
    }
    guint info = (guint)cursor_fixed(in, 1);
    cursor_take(in, 1);
    guint64 index = cursor_fixed(in, 2);
    if (elf->word == 8) {
        symbol.address = cursor_fixed(in, 8);
        symbol.size = cursor_fixed(in, 8);
    }

    GArray *sections = elf->object->sections;
    symbol.is_function = (info & 0xF) == SYMBOL_FUNCTION;
    if (in->overrun || index >= sections->len || !g_array_index(sections, Section, index).loaded ||
        (!symbol.is_function && (info & 0xF) != SYMBOL_LABEL))
        return;
    if (symbol.is_function && elf->object->machine == MACHINE_ARM)
        symbol.address &= ~(guint64)1; /* the Thumb bit */
    symbol.binding = info >> 4 == BIND_LOCAL  ? BINDING_LOCAL
                     : info >> 4 == BIND_WEAK ? BINDING_WEAK
                                              : BINDING_GLOBAL;
    g_array_append_val(elf->object->symbols, symbol);
}

static void read_symbols(const Elf *elf)
{
    SectionHeader header;
    for (guint64 i = 0; read_section_header(elf, i, &header); i++) {
        if (header.type != SECTION_SYMBOLS)
            continue;
        Cursor names = section_bytes(elf, header.link);
        for (Cursor in = section_bytes(elf, i); cursor_left(&in);)
            read_symbol(elf, &in, names);
    }
}

static gboolean refuse_other_format(const char *name, const char *bytes, gsize size, GError **error)
{
    const char *what = "not an ELF file. If it is a raw .bin, it has no function names";
    if (size == 0)
        what = "empty";
    else if (size > 2 && bytes[0] == ':' && g_ascii_isxdigit(bytes[1]) &&
             g_ascii_isxdigit(bytes[2]))
        what = "an Intel HEX file, which has no function names";
    else if (size > 2 && bytes[0] == 'S' && g_ascii_isdigit(bytes[1]) && g_ascii_isxdigit(bytes[2]))
        what = "an S-record file, which has no function names";
    else if (size > 4 && memcmp(bytes, "UF2\n", 4) == 0)
        what = "a UF2 file, which has no function names";
    return fail(error, "%s is %s.\nPass the ELF file that the linker wrote (.elf, .axf or .out).",
                name, what);
}

static gboolean read_elf(Elf *elf, const char *name, GError **error)
{
    const guint8 *ident = elf->file.at;
    if (cursor_left(&elf->file) < IDENT_BYTES || memcmp(ident, "\177ELF", 4) != 0)
        return refuse_other_format(name, (const char *)ident, cursor_left(&elf->file), error);
    Object *object = elf->object;
    elf->word = object->address_bytes = ident[4] == CLASS_64 ? 8 : 4;
    elf->file.big_endian = object->big_endian = ident[5] == DATA_BIG_ENDIAN;

    Cursor in = elf->file;
    cursor_take(&in, IDENT_BYTES);
    guint64 type = cursor_fixed(&in, 2);
    object->machine = (guint)cursor_fixed(&in, 2);
    cursor_take(&in, 4);
    object->entry = cursor_fixed(&in, elf->word);
    if (object->machine == MACHINE_ARM)
        object->entry &= ~(guint64)1;
    elf->segments.offset = cursor_fixed(&in, elf->word);
    elf->sections.offset = cursor_fixed(&in, elf->word);
    cursor_take(&in, 6);
    elf->segments.size = cursor_fixed(&in, 2);
    elf->segments.count = cursor_fixed(&in, 2);
    elf->sections.size = cursor_fixed(&in, 2);
    elf->sections.count = cursor_fixed(&in, 2);
    guint64 names_index = cursor_fixed(&in, 2);

    if (type == TYPE_RELOCATABLE)
        return fail(error,
                    "%s is an object file, which has no final addresses.\n"
                    "Pass the linked firmware.",
                    name);
    if (in.overrun || !read_sections(elf, names_index))
        return fail(error,
                    "%s is cut short or damaged: its sections are not all in the file.\n"
                    "Build or copy it again.",
                    name);
    read_symbols(elf);
    return TRUE;
}

Object *elf_parse(const char *name, GBytes *contents, GError **error)
{
    g_autoptr(Object) object = g_new0(Object, 1);
    object->contents = g_bytes_ref(contents);
    object->sections = g_array_new(FALSE, FALSE, sizeof(Section));
    object->symbols = g_array_new(FALSE, FALSE, sizeof(RawSymbol));
    object->owned = g_ptr_array_new_with_free_func(g_free);
    Elf elf = {.object = object,
               .file = cursor_over(g_bytes_get_data(contents, NULL), g_bytes_get_size(contents))};
    return read_elf(&elf, name, error) ? g_steal_pointer(&object) : NULL;
}
