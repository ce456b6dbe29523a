#include "image/dwarf/layout.h"

#include "image/dwarf/constants.h"
#include "image/dwarf/units.h"

static gboolean has_name(const Unit *unit, const Entry *entry, const char *name)
{
    return g_strcmp0(dwarf_text(&unit->encoding, entry_field(entry, FIELD_NAME)), name) == 0;
}

/* Before DWARF 3 it is an expression that adds a constant. */
static guint64 offset_of(const Unit *unit, const Entry *entry)
{
    DwarfValue value = entry_field(entry, FIELD_MEMBER_LOCATION);
    if (value.class != VALUE_BLOCK)
        return entry_number(entry, FIELD_MEMBER_LOCATION);
    Cursor expression = {value.block, unit->entries.end};
    return cursor_fixed(&expression, 1) == DW_OP_plus_uconst ? cursor_varint(&expression) : 0;
}

/* `in` is at the structure's first child. */
static gboolean find_member(Units *units, const Unit *unit, Cursor in, const char *member,
                            Layout *layout)
{
    gboolean found = FALSE;
    Entry entry;
    for (guint depth = 1; depth && units_read_entry(units, unit, &in, &entry);) {
        if (depth == 1 && entry.tag == DW_TAG_member && found) {
            layout->room = offset_of(unit, &entry) - layout->offset;
            break;
        }
        if (depth == 1 && entry.tag == DW_TAG_member && has_name(unit, &entry, member)) {
            layout->offset = offset_of(unit, &entry);
            layout->room = layout->whole_size - layout->offset;
            found = TRUE;
        }
        depth = entry.tag == 0 ? depth - 1 : depth + (entry.has_children ? 1 : 0);
    }
    return found;
}

gboolean dwarf_find_layout(Object *object, const char *type, const char *member, Layout *layout)
{
    Units *units = units_new(object);
    gboolean found = FALSE;
    for (guint i = 0; !found && i < units->all->len; i++) {
        const Unit *unit = &g_array_index(units->all, Unit, i);
        Entry entry;
        for (Cursor in = unit->entries;
             !found && cursor_left(&in) && units_read_entry(units, unit, &in, &entry);) {
            if (entry.tag != DW_TAG_structure_type || !entry.has_children ||
                !has_name(unit, &entry, type))
                continue;
            layout->whole_size = entry_number(&entry, FIELD_BYTE_SIZE);
            found = find_member(units, unit, in, member, layout);
        }
    }
    units_free(units);
    if (!found)
        *layout = (Layout){0};
    return found;
}
