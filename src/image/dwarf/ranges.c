/* The addresses that an entry covers: DWARF 5, section 2.17. */
#include "image/dwarf/constants.h"
#include "image/dwarf/units.h"

static void add_range(GArray *ranges, guint64 start, guint64 end)
{
    if (start < end)
        g_array_append_vals(ranges, &(Span){start, end}, 1);
}

static gboolean read_list_before_5(const Unit *unit, guint64 offset, GArray *ranges)
{
    guint size = unit->encoding.address_bytes;
    guint64 selects_base = all_ones(size);
    Cursor in = unit->encoding.sections->ranges;
    cursor_take(&in, offset);
    for (guint64 base = unit->base;;) {
        guint64 start = cursor_fixed(&in, size);
        guint64 end = cursor_fixed(&in, size);
        if (start == 0 && end == 0)
            return !in.overrun;
        if (start == selects_base)
            base = end;
        else
            add_range(ranges, base + start, base + end);
    }
}

static guint64 read_address(const Encoding *encoding, Cursor *in, gboolean by_index)
{
    return dwarf_address(encoding,
                         dwarf_read_value(encoding, in, by_index ? DW_FORM_addrx : DW_FORM_addr));
}

static gboolean read_list_from_5(const Unit *unit, DwarfValue where, GArray *ranges)
{
    const Encoding *encoding = &unit->encoding;
    Cursor in = encoding->sections->rnglists;
    if (where.class == VALUE_RANGES_INDEX) {
        cursor_take(&in, encoding->rnglists_base);
        Cursor slot =
            cursor_slice(in, where.number * encoding->offset_bytes, encoding->offset_bytes);
        where.number = slot.overrun ? G_MAXUINT64 : cursor_fixed(&slot, encoding->offset_bytes);
    }
    cursor_take(&in, where.number);
    for (guint64 base = unit->base;;) {
        guint64 kind = cursor_fixed(&in, 1);
        guint64 start = 0;
        switch (kind) {
        case DW_RLE_end_of_list:
            return !in.overrun;
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            base = read_address(encoding, &in, kind == DW_RLE_base_addressx);
            break;
        case DW_RLE_offset_pair:
            start = base + cursor_varint(&in);
            add_range(ranges, start, base + cursor_varint(&in));
            break;
        case DW_RLE_start_end:
        case DW_RLE_startx_endx:
            start = read_address(encoding, &in, kind == DW_RLE_startx_endx);
            add_range(ranges, start, read_address(encoding, &in, kind == DW_RLE_startx_endx));
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            start = read_address(encoding, &in, kind == DW_RLE_startx_length);
            add_range(ranges, start, start + cursor_varint(&in));
            break;
        default:
            return FALSE;
        }
    }
}

gboolean unit_read_ranges(const Unit *unit, const Entry *entry, GArray *ranges)
{
    g_array_set_size(ranges, 0);
    DwarfValue list = entry_field(entry, FIELD_RANGES);
    if (list.class == VALUE_NUMBER || list.class == VALUE_RANGES_INDEX)
        return unit->encoding.version < 5 ? read_list_before_5(unit, list.number, ranges)
                                          : read_list_from_5(unit, list, ranges);
    guint64 low = dwarf_address(&unit->encoding, entry_field(entry, FIELD_LOW_PC));
    DwarfValue high = entry_field(entry, FIELD_HIGH_PC);
    guint64 end =
        high.class == VALUE_NUMBER ? low + high.number : dwarf_address(&unit->encoding, high);
    if (end != NO_ADDRESS)
        add_range(ranges, low, end);
    return TRUE;
}
