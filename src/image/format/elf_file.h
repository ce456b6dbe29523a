/* Where an ELF file keeps each field of its headers, by the System V gABI: for reading one, and for
 * changing a copy. */
#pragma once

#include "util/cursor.h"

/* Of the file's header, a segment's, a section's and a symbol, by the gABI's names. */
/* clang-format off */
typedef enum {
    E_TYPE, E_MACHINE, E_ENTRY, E_PHOFF, E_SHOFF, E_PHENTSIZE, E_PHNUM, E_SHENTSIZE,
    E_SHNUM, E_SHSTRNDX,
    P_TYPE, P_OFFSET, P_VADDR, P_PADDR, P_MEMSZ,
    SH_NAME, SH_TYPE, SH_FLAGS, SH_ADDR, SH_OFFSET, SH_SIZE, SH_LINK,
    ST_NAME, ST_VALUE, ST_SIZE, ST_INFO, ST_SHNDX,
} ElfField;
/* clang-format on */

enum {
    SECTION_SYMBOLS = 2,
    FLAG_EXECUTE = 0x4,
    TYPE_FUNCTION = 2,
    TYPE_BITS = 0xF,
    BIND_SHIFT = 4
};
enum { BIND_LOCAL = 0, BIND_GLOBAL = 1, BIND_WEAK = 2 };

typedef struct {
    Cursor file;
    guint word; /* bytes in an address or an offset */
    guint symbol_bytes;
    guint64 section_count;
    guint64 names; /* the index of the section that has the sections' names */
} ElfFile;

/* Returns FALSE unless `file` starts with a whole ELF header. */
gboolean elf_file_open(ElfFile *elf, Cursor file);

/* These two give where a header is in the file, or 0 if there is no such, or it is not all there.
 */
guint64 elf_segment(const ElfFile *elf, guint64 index);
guint64 elf_section(const ElfFile *elf, guint64 index);

/* Of the header or the symbol at `base`. It is 0 if it lies outside the file. */
guint64 elf_get(const ElfFile *elf, guint64 base, ElfField field);

/* Changes it in a copy of the file, which may have grown. */
void elf_set(const ElfFile *elf, GString *copy, guint64 base, ElfField field, guint64 value);

/* Takes what elf_section() gave. Is overrun if that is 0, or the bytes are not all in the file. */
Cursor elf_section_bytes(const ElfFile *elf, guint64 header);

/* The header of the first section of that type, or 0. */
guint64 elf_find_section(const ElfFile *elf, guint64 type);
