#include "image/dwarf/scopes.h"

#include "image/dwarf/constants.h"

void scopes_walk(Units *units, Unit *unit, ScopeVisitor visit, gpointer context)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GPtrArray) outers = g_ptr_array_new(); /* one for each entry that is open */
    Cursor in = unit->entries;
    Entry entry;
    do {
        if (!units_read_entry(units, unit, &in, &entry)) {
            unit->is_damaged = TRUE;
            return;
        }
        if (entry.tag == 0) {
            g_ptr_array_set_size(outers, (gint)outers->len - 1);
            continue;
        }
        gpointer outer = outers->len ? outers->pdata[outers->len - 1] : NULL;
        gboolean is_inlined = entry.tag == DW_TAG_inlined_subroutine;
        if (entry.tag == DW_TAG_subprogram || (is_inlined && outer)) {
            unit->is_damaged |= !unit_read_ranges(unit, &entry, ranges);
            Scope scope = {
                is_inlined,
                ranges,
                NULL,
                (guint)entry_number(&entry, FIELD_CALL_FILE),
                (guint)entry_number(&entry, is_inlined ? FIELD_CALL_LINE : FIELD_DECL_LINE),
                outer};
            if (ranges->len) {
                scope.name = units_name_of(units, unit, &entry);
                outer = visit(&scope, context);
            } else if (!is_inlined) {
                outer = NULL;
            }
        }
        if (entry.has_children)
            g_ptr_array_add(outers, outer);
    } while (outers->len && cursor_left(&in));
}
