#include "image/dwarf/value.h"

#include "image/dwarf/constants.h"

#define LENGTH_OF_64_BIT_DWARF 0xFFFFFFFFU

gboolean dwarf_sections_read(DwarfSections *self, Object *object)
{
    const struct {
        const char *name;
        Cursor *bytes;
    } wanted[] = {
        {".debug_info", &self->info},         {".debug_abbrev", &self->abbrev},
        {".debug_line", &self->line},         {".debug_str", &self->str},
        {".debug_line_str", &self->line_str}, {".debug_str_offsets", &self->str_offsets},
        {".debug_addr", &self->addr},         {".debug_ranges", &self->ranges},
        {".debug_rnglists", &self->rnglists},
    };
    gboolean whole = TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(wanted); i++) {
        *wanted[i].bytes = object_read_section(object, wanted[i].name);
        whole &= !wanted[i].bytes->overrun;
    }
    return whole;
}

static DwarfValue of(ValueClass class, guint64 number)
{
    return (DwarfValue){class, {number}};
}

static DwarfValue skip(Cursor *in, guint64 size)
{
    cursor_take(in, size);
    return of(VALUE_NONE, 0);
}

static DwarfValue block(Cursor *in, guint64 size)
{
    return (DwarfValue){VALUE_BLOCK, .block = cursor_take(in, size)};
}

DwarfValue dwarf_read_value(const Encoding *encoding, Cursor *in, guint64 form)
{
    while (form == DW_FORM_indirect)
        form = cursor_varint(in);
    switch (form) {
    case DW_FORM_data1:
    case DW_FORM_flag:
        return of(VALUE_NUMBER, cursor_fixed(in, 1));
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
        return of(VALUE_NUMBER, cursor_fixed(in, 2U << (form - DW_FORM_data2)));
    case DW_FORM_udata:
    case DW_FORM_loclistx:
        return of(VALUE_NUMBER, cursor_varint(in));
    case DW_FORM_sdata:
        return of(VALUE_NUMBER, cursor_signed_varint(in));
    case DW_FORM_sec_offset:
        return of(VALUE_NUMBER, cursor_fixed(in, encoding->offset_bytes));
    case DW_FORM_rnglistx:
        return of(VALUE_RANGES_INDEX, cursor_varint(in));

    case DW_FORM_addr:
        return of(VALUE_ADDRESS, cursor_fixed(in, encoding->address_bytes));
    case DW_FORM_addrx:
        return of(VALUE_ADDRESS_INDEX, cursor_varint(in));
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
        return of(VALUE_ADDRESS_INDEX, cursor_fixed(in, (guint)(form - DW_FORM_addrx1) + 1));

    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
        return of(VALUE_REFERENCE,
                  encoding->unit_offset + cursor_fixed(in, 1U << (form - DW_FORM_ref1)));
    case DW_FORM_ref_udata:
        return of(VALUE_REFERENCE, encoding->unit_offset + cursor_varint(in));
    case DW_FORM_ref_addr:
        return of(VALUE_REFERENCE,
                  cursor_fixed(in, encoding->version == 2 ? encoding->address_bytes
                                                          : encoding->offset_bytes));

    case DW_FORM_string:
        return (DwarfValue){VALUE_TEXT, .text = cursor_string(in)};
    case DW_FORM_strp:
        return of(VALUE_STR_OFFSET, cursor_fixed(in, encoding->offset_bytes));
    case DW_FORM_line_strp:
        return of(VALUE_LINE_STR_OFFSET, cursor_fixed(in, encoding->offset_bytes));
    case DW_FORM_strx:
        return of(VALUE_STR_INDEX, cursor_varint(in));
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
        return of(VALUE_STR_INDEX, cursor_fixed(in, (guint)(form - DW_FORM_strx1) + 1));

    case DW_FORM_flag_present:
        return skip(in, 0);
    case DW_FORM_block1:
        return block(in, cursor_fixed(in, 1));
    case DW_FORM_block2:
    case DW_FORM_block4:
        return block(in, cursor_fixed(in, 2U << (form - DW_FORM_block2)));
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return block(in, cursor_varint(in));
    case DW_FORM_data16:
        return skip(in, 16);

    /* These lead into other files. */
    case DW_FORM_ref_sup4:
        return skip(in, 4);
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return skip(in, 8);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return skip(in, encoding->offset_bytes);
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return of(VALUE_NONE, cursor_varint(in));
    default:
        return skip(in, G_MAXUINT64);
    }
}

/* Returns NO_ADDRESS if the table is not that long. */
static guint64 table_entry(Cursor section, guint64 base, guint64 index, guint size)
{
    Cursor entry = cursor_slice(section, base + index * size, size);
    guint64 value = cursor_fixed(&entry, size);
    return entry.overrun ? NO_ADDRESS : value;
}

const char *dwarf_text(const Encoding *encoding, DwarfValue value)
{
    const DwarfSections *sections = encoding->sections;
    switch (value.class) {
    case VALUE_TEXT:
        return value.text;
    case VALUE_STR_OFFSET:
        return cursor_string_at(sections->str, value.number);
    case VALUE_LINE_STR_OFFSET:
        return cursor_string_at(sections->line_str, value.number);
    case VALUE_STR_INDEX:
        return cursor_string_at(sections->str,
                                table_entry(sections->str_offsets, encoding->str_offsets_base,
                                            value.number, encoding->offset_bytes));
    default:
        return NULL;
    }
}

guint64 dwarf_address(const Encoding *encoding, DwarfValue value)
{
    if (value.class == VALUE_ADDRESS_INDEX)
        return table_entry(encoding->sections->addr, encoding->addr_base, value.number,
                           encoding->address_bytes);
    return value.class == VALUE_ADDRESS ? value.number : NO_ADDRESS;
}

Cursor dwarf_split_by_length(Cursor *in, guint *offset_bytes)
{
    guint64 length = cursor_fixed(in, 4);
    *offset_bytes = length == LENGTH_OF_64_BIT_DWARF ? 8 : 4;
    return cursor_split(in, *offset_bytes == 8 ? cursor_fixed(in, 8) : length);
}
