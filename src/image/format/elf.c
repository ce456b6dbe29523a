/* Reads ELF files, as the System V gABI and "ELF for the Arm Architecture" define them. */
#include "image/format/elf_file.h"
#include "image/format/formats.h"
#include "util/error.h"

enum { TYPE_RELOCATABLE = 1, TYPE_SHARED = 3, TYPE_CORE = 4, SEGMENT_LOAD = 1 };
enum { SECTION_NO_BYTES = 8, SECTION_DYNAMIC_SYMBOLS = 11 };
enum { SECTION_LARGE_INDEXES = 18 };
enum { INDEX_RESERVED = 0xFF00, INDEX_ABSOLUTE = 0xFFF1 };
enum { FLAG_ALLOC = 0x2, FLAG_TLS = 0x400, FLAG_COMPRESSED = 0x800 };
enum { COMPRESSED_WITH_ZLIB = 1, COMPRESSED_WITH_ZSTD = 2 };
enum { TYPE_NONE = 0, TYPE_OBJECT = 1, TYPE_INDIRECT_FUNCTION = 10 };

static const char *string_at(Cursor strings, guint64 offset)
{
    const char *text = cursor_string_at(strings, offset);
    return text ? text : "";
}

static gboolean is_loaded(const ElfFile *elf, guint64 segment)
{
    return elf_get(elf, segment, P_TYPE) == SEGMENT_LOAD;
}

static guint64 load_address_of(const Object *object, const ElfFile *elf, guint64 section)
{
    guint64 address = elf_get(elf, section, SH_ADDR);
    guint64 found = address;
    for (guint64 i = 0, segment = 0; (segment = elf_segment(elf, i)); i++) {
        guint64 into = address - elf_get(elf, segment, P_VADDR);
        if (!is_loaded(elf, segment) || into >= elf_get(elf, segment, P_MEMSZ) / object->unit_bytes)
            continue;
        found = elf_get(elf, segment, P_PADDR) + into;
        /* Overlays share their addresses, but not their places in the file. */
        if (elf_get(elf, segment, P_OFFSET) + into * object->unit_bytes ==
            elf_get(elf, section, SH_OFFSET))
            break;
    }
    return found;
}

static void read_packing(Object *object, const ElfFile *elf, guint64 flags, Section *section)
{
    Cursor *in = &section->bytes;
    if (flags & FLAG_COMPRESSED) {
        guint64 method = cursor_fixed(in, 4);
        cursor_take(in, elf->word - 4);
        section->unpacked_size = cursor_fixed(in, elf->word);
        cursor_take(in, elf->word);
        section->packing = method == COMPRESSED_WITH_ZLIB   ? PACKED_ZLIB
                           : method == COMPRESSED_WITH_ZSTD ? PACKED_ZSTD
                                                            : PACKED_OTHERWISE;
    } else if (g_str_has_prefix(section->name, ".zdebug_")) { /* GNU's older way */
        Cursor size = cursor_slice(cursor_split(in, 12), strlen("ZLIB"), 8);
        size.big_endian = TRUE;
        section->unpacked_size = cursor_fixed(&size, 8);
        section->packing = PACKED_ZLIB;
        char *name = g_string_chunk_insert(object->strings, section->name + 1);
        name[0] = '.';
        section->name = name;
    }
}

static gboolean read_sections(Object *object, const ElfFile *elf)
{
    Cursor names = elf_section_bytes(elf, elf_section(elf, elf->names));
    for (guint64 i = 0; i < elf->section_count; i++) {
        guint64 header = elf_section(elf, i);
        if (names.overrun || !header)
            return FALSE;
        guint64 start = elf_get(elf, header, SH_ADDR);
        guint64 size = elf_get(elf, header, SH_SIZE);
        guint64 flags = elf_get(elf, header, SH_FLAGS);
        Section section = {.start = start,
                           .end = start + size / object->unit_bytes,
                           .name = string_at(names, elf_get(elf, header, SH_NAME)),
                           .loaded = (flags & (FLAG_ALLOC | FLAG_TLS)) == FLAG_ALLOC,
                           .holds_code = (flags & FLAG_EXECUTE) != 0};
        section.load_address = section.loaded ? load_address_of(object, elf, header) : start;
        if (elf_get(elf, header, SH_TYPE) != SECTION_NO_BYTES && size && i > 0) {
            section.bytes = elf_section_bytes(elf, header);
            if (section.bytes.overrun)
                return FALSE;
            read_packing(object, elf, flags, &section);
        }
        g_array_append_val(object->sections, section);
    }
    return TRUE;
}

/* These machines say in the lowest bit which of two instruction sets a function uses. */
static guint64 code_address(const Object *object, guint64 value)
{
    return object->machine == MACHINE_ARM || object->machine == MACHINE_MIPS ? value & ~(guint64)1
                                                                             : value;
}

static void read_symbol(Object *object, const ElfFile *elf, guint64 at, Cursor names,
                        guint64 large_index)
{
    guint info = (guint)elf_get(elf, at, ST_INFO);
    guint type = (info & TYPE_BITS) == TYPE_INDIRECT_FUNCTION ? TYPE_FUNCTION : info & TYPE_BITS;
    RawSymbol symbol = {elf_get(elf, at, ST_VALUE), elf_get(elf, at, ST_SIZE),
                        string_at(names, elf_get(elf, at, ST_NAME))};
    if (type > TYPE_FUNCTION || !symbol.name[0])
        return;
    const char *version = strchr(symbol.name + 1, '@'); /* as in memcpy@@GLIBC_2.14 */
    if (version && type == TYPE_FUNCTION)
        symbol.name =
            g_string_chunk_insert_len(object->strings, symbol.name, version - symbol.name);
    symbol.binding = info >> BIND_SHIFT == BIND_LOCAL  ? BINDING_LOCAL
                     : info >> BIND_SHIFT == BIND_WEAK ? BINDING_WEAK
                                                       : BINDING_GLOBAL;
    symbol.kind = type == TYPE_FUNCTION ? SYMBOL_FUNCTION
                  : type == TYPE_OBJECT ? SYMBOL_DATA
                                        : SYMBOL_UNTYPED;
    if (type == TYPE_FUNCTION && object->machine == MACHINE_ARM)
        symbol.instruction_set = symbol.address & 1 ? 't' : 'a';
    if (type == TYPE_FUNCTION)
        symbol.address = code_address(object, symbol.address);

    GArray *sections = object->sections;
    guint64 index = elf_get(elf, at, ST_SHNDX);
    if (index == INDEX_ABSOLUTE) {
        symbol.kind = SYMBOL_ABSOLUTE;
    } else {
        index = index >= INDEX_RESERVED ? large_index : index;
        if (index >= sections->len || !g_array_index(sections, Section, index).loaded)
            return;
        symbol.section = (guint)index;
        /* A function can be put in .data, to be copied to RAM with it. */
        g_array_index(sections, Section, index).holds_code |= type == TYPE_FUNCTION;
    }
    g_array_append_val(object->symbols, symbol);
}

static gboolean read_symbols(Object *object, const ElfFile *elf)
{
    Cursor large_indexes = elf_section_bytes(elf, elf_find_section(elf, SECTION_LARGE_INDEXES));
    guint64 table = elf_find_section(elf, SECTION_SYMBOLS);
    table = table ? table : elf_find_section(elf, SECTION_DYNAMIC_SYMBOLS);
    if (!table)
        return TRUE;
    Cursor names = elf_section_bytes(elf, elf_section(elf, elf_get(elf, table, SH_LINK)));
    Cursor all = elf_section_bytes(elf, table);
    guint64 at = elf_get(elf, table, SH_OFFSET);
    for (; cursor_take(&all, elf->symbol_bytes); at += elf->symbol_bytes)
        read_symbol(object, elf, at, names, cursor_fixed(&large_indexes, 4));
    return !names.overrun;
}

/* A module that is loaded as an object file has every section at 0, and DWARF that still waits for
 * its relocations. Its symbols are enough if all its code is in one section. */
static gboolean keep_only_the_code(Object *object, GError **error)
{
    guint count = 0;
    for (guint i = 0; i < object->sections->len; i++) {
        Section *section = &g_array_index(object->sections, Section, i);
        if (section->loaded && section->holds_code && section->end)
            count++;
        else
            *section = (Section){.name = ""};
    }
    object->entry = NO_ADDRESS;
    object->is_unlinked = TRUE;
    return count == 1 || fail(error,
                              "%s is an object file with %u sections of code, and one address "
                              "cannot place them.\nLink it, at any address, and pass that file.",
                              object->path, count);
}

/* A shared object is placed by its first segment, which starts before any section. */
static guint64 first_segment_address(const ElfFile *elf)
{
    for (guint64 i = 0, segment = 0; (segment = elf_segment(elf, i)); i++)
        if (is_loaded(elf, segment))
            return elf_get(elf, segment, P_VADDR);
    return NO_ADDRESS;
}

gboolean elf_read(Object *object, Cursor file, GError **error)
{
    ElfFile elf;
    if (!elf_file_open(&elf, file))
        return fail_as_damaged(object, "its ELF header is not whole", error);
    object->address_bytes = elf.word;
    object->big_endian = elf.file.big_endian;
    object->machine = (Machine)elf_get(&elf, 0, E_MACHINE);
    object->unit_bytes = object->machine == MACHINE_C28X ? 2 : 1;
    object->entry = code_address(object, elf_get(&elf, 0, E_ENTRY));
    guint64 type = elf_get(&elf, 0, E_TYPE);
    if (type == TYPE_CORE)
        return fail(error, "%s is a core dump.\nPass the firmware that it came from.",
                    object->path);
    if (type == TYPE_RELOCATABLE && !object->placement.is_set)
        return fail_as_unlinked(object, error);
    if (!read_sections(object, &elf))
        return fail_as_damaged(object, "its sections are not all in the file", error);
    if (type == TYPE_RELOCATABLE && !keep_only_the_code(object, error))
        return FALSE;
    if (type == TYPE_SHARED)
        object->base = first_segment_address(&elf);
    if (!read_symbols(object, &elf))
        return fail_as_damaged(object, "the names of its symbols are not in the file", error);

    gboolean is_stripped = object->symbols->len == 0;
    for (guint i = 0; is_stripped && i < object->sections->len; i++)
        if (g_array_index(object->sections, Section, i).holds_code)
            embedded_names_read(object, &g_array_index(object->sections, Section, i));
    return TRUE;
}
