/* DWARF's sections, and the forms in which values are stored in them. */
#pragma once

#include "image/object.h"

typedef struct {
    Cursor info, abbrev, line, str, line_str, str_offsets, addr, ranges, rnglists;
} DwarfSections;

/* Returns FALSE if one of them could not be unpacked. The others are still there. */
gboolean dwarf_sections_read(DwarfSections *sections, Object *object);

/* What it takes to read the values of one unit. */
typedef struct {
    const DwarfSections *sections;
    guint version, address_bytes, offset_bytes;
    guint64 unit_offset;
    guint64 str_offsets_base, addr_base, rnglists_base;
} Encoding;

typedef enum {
    VALUE_NONE, /* it is absent, or of a form that we have no use for */
    VALUE_NUMBER,
    VALUE_ADDRESS,
    VALUE_ADDRESS_INDEX,
    VALUE_REFERENCE, /* an offset in .debug_info */
    VALUE_RANGES_INDEX,
    VALUE_BLOCK,
    VALUE_TEXT,
    VALUE_STR_OFFSET,
    VALUE_STR_INDEX,
    VALUE_LINE_STR_OFFSET,
} ValueClass;

typedef struct {
    ValueClass class;
    union {
        guint64 number;
        const char *text;
        const guint8 *block;
    };
} DwarfValue;

/* Overruns `in` if the form is unknown. */
DwarfValue dwarf_read_value(const Encoding *encoding, Cursor *in, guint64 form);

/* Returns NULL if it is no string. */
const char *dwarf_text(const Encoding *encoding, DwarfValue value);

/* Returns NO_ADDRESS if it is no address. */
guint64 dwarf_address(const Encoding *encoding, DwarfValue value);

/* The largest number of so many bytes. */
static inline guint64 all_ones(guint bytes)
{
    return bytes < 8 ? ((guint64)1 << 8 * bytes) - 1 : G_MAXUINT64;
}

/* Passes over a length and that many bytes, and returns a cursor on them. The length also says
 * whether offsets in them have 4 bytes or 8. */
Cursor dwarf_split_by_length(Cursor *in, guint *offset_bytes);
