#include "image/format/elf_file.h"

#include "image/format/formats.h"

enum { CLASS_32 = 1, CLASS_64 = 2, DATA_LITTLE_ENDIAN = 1, DATA_BIG_ENDIAN = 2, IDENT_BYTES = 16 };
enum { INDEX_ELSEWHERE = 0xFFFF };

typedef struct {
    guint at, bytes;
} Slot;

static Slot slot_of(const ElfFile *elf, ElfField field)
{
    /* In files of 32 bits, and of 64. */
    static const Slot slots[][2] = {
        [E_TYPE] = {{16, 2}, {16, 2}},  [E_MACHINE] = {{18, 2}, {18, 2}},
        [E_ENTRY] = {{24, 4}, {24, 8}}, [E_PHOFF] = {{28, 4}, {32, 8}},
        [E_SHOFF] = {{32, 4}, {40, 8}}, [E_PHENTSIZE] = {{42, 2}, {54, 2}},
        [E_PHNUM] = {{44, 2}, {56, 2}}, [E_SHENTSIZE] = {{46, 2}, {58, 2}},
        [E_SHNUM] = {{48, 2}, {60, 2}}, [E_SHSTRNDX] = {{50, 2}, {62, 2}},
        [P_TYPE] = {{0, 4}, {0, 4}},    [P_OFFSET] = {{4, 4}, {8, 8}},
        [P_VADDR] = {{8, 4}, {16, 8}},  [P_PADDR] = {{12, 4}, {24, 8}},
        [P_MEMSZ] = {{20, 4}, {40, 8}}, [SH_NAME] = {{0, 4}, {0, 4}},
        [SH_TYPE] = {{4, 4}, {4, 4}},   [SH_FLAGS] = {{8, 4}, {8, 8}},
        [SH_ADDR] = {{12, 4}, {16, 8}}, [SH_OFFSET] = {{16, 4}, {24, 8}},
        [SH_SIZE] = {{20, 4}, {32, 8}}, [SH_LINK] = {{24, 4}, {40, 4}},
        [ST_NAME] = {{0, 4}, {0, 4}},   [ST_VALUE] = {{4, 4}, {8, 8}},
        [ST_SIZE] = {{8, 4}, {16, 8}},  [ST_INFO] = {{12, 1}, {4, 1}},
        [ST_SHNDX] = {{14, 2}, {6, 2}},
    };
    return slots[field][elf->word == 8];
}

static guint end_of(const ElfFile *elf, ElfField field)
{
    return slot_of(elf, field).at + slot_of(elf, field).bytes;
}

guint64 elf_get(const ElfFile *elf, guint64 base, ElfField field)
{
    Slot slot = slot_of(elf, field);
    Cursor in = cursor_slice(elf->file, base + slot.at, slot.bytes);
    return cursor_fixed(&in, slot.bytes);
}

void elf_set(const ElfFile *elf, GString *copy, guint64 base, ElfField field, guint64 value)
{
    Slot slot = slot_of(elf, field);
    for (guint i = 0; i < slot.bytes && base + slot.at + i < copy->len; i++)
        copy->str[base + slot.at + i] =
            (char)(value >> 8 * (elf->file.big_endian ? slot.bytes - 1 - i : i));
}

gboolean elf_recognise(Cursor file)
{
    const guint8 *magic = cursor_take(&file, 4);
    return magic && memcmp(magic, "\177ELF", 4) == 0;
}

gboolean elf_file_open(ElfFile *elf, Cursor file)
{
    Cursor in = file;
    const guint8 *ident = cursor_take(&in, IDENT_BYTES);
    if (!ident || !elf_recognise(file) || (ident[4] != CLASS_32 && ident[4] != CLASS_64) ||
        (ident[5] != DATA_LITTLE_ENDIAN && ident[5] != DATA_BIG_ENDIAN))
        return FALSE;
    *elf = (ElfFile){file, ident[4] == CLASS_64 ? 8 : 4};
    elf->file.big_endian = ident[5] == DATA_BIG_ENDIAN;
    elf->symbol_bytes = MAX(end_of(elf, ST_SIZE), end_of(elf, ST_SHNDX));
    elf->section_count = elf_get(elf, 0, E_SHNUM);
    elf->names = elf_get(elf, 0, E_SHSTRNDX);

    /* Numbers too large for the header are in section 0. */
    guint64 first = elf_get(elf, 0, E_SHOFF);
    if (elf->section_count == 0 && first)
        elf->section_count = elf_get(elf, first, SH_SIZE);
    if (elf->names == INDEX_ELSEWHERE)
        elf->names = elf_get(elf, first, SH_LINK);
    return cursor_left(&file) >= end_of(elf, E_SHSTRNDX);
}

/* `last` is the last field that is used of such an entry. */
static guint64 entry_of(const ElfFile *elf, ElfField table, ElfField size, ElfField last,
                        guint64 index)
{
    guint64 bytes = elf_get(elf, 0, size);
    guint64 at = elf_get(elf, 0, table) + index * bytes;
    return bytes >= end_of(elf, last) && !cursor_slice(elf->file, at, bytes).overrun ? at : 0;
}

guint64 elf_segment(const ElfFile *elf, guint64 index)
{
    return index < elf_get(elf, 0, E_PHNUM) ? entry_of(elf, E_PHOFF, E_PHENTSIZE, P_MEMSZ, index)
                                            : 0;
}

guint64 elf_section(const ElfFile *elf, guint64 index)
{
    return index < elf->section_count ? entry_of(elf, E_SHOFF, E_SHENTSIZE, SH_LINK, index) : 0;
}

Cursor elf_section_bytes(const ElfFile *elf, guint64 header)
{
    if (!header)
        return (Cursor){.overrun = TRUE};
    return cursor_slice(elf->file, elf_get(elf, header, SH_OFFSET), elf_get(elf, header, SH_SIZE));
}

guint64 elf_find_section(const ElfFile *elf, guint64 type)
{
    guint64 header = 0;
    for (guint64 i = 1; (header = elf_section(elf, i)); i++)
        if (elf_get(elf, header, SH_TYPE) == type)
            break;
    return header;
}
