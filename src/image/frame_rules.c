#include "image/frame_rules.h"

#include "util/search.h"

typedef struct {
    guint64 start, end;
    Dwarf_Fde description;
} Entry;

struct FrameRules {
    Dwarf *dwarf;
    Dwarf_Cie *commons;
    Dwarf_Fde *descriptions;
    Dwarf_Signed common_count, description_count;
    GArray *entries; /* Entry, the live ones, by address */
};

/* The rules of removed functions lie at 0. One that has the size of the function that is really
 * there is that function's, unless another has that size too. */
static void add_live_entries(FrameRules *self, const Symbols *symbols)
{
    const Function *at_0 = symbols_function_at(symbols, 0);
    Entry entry_at_0 = {0};
    guint matches = 0;
    for (Dwarf_Signed i = 0; i < self->description_count; i++) {
        Dwarf_Addr start = 0;
        Dwarf_Unsigned size = 0;
        if (dwarf_get_fde_range(self->descriptions[i], &start, &size, NULL, NULL, NULL, NULL, NULL,
                                &self->dwarf->error) != DW_DLV_OK)
            continue;
        Entry entry = {start, start + size, self->descriptions[i]};
        if (start != 0 && size != 0) {
            g_array_append_val(self->entries, entry);
        } else if (at_0 && at_0->end == entry.end) {
            entry_at_0 = entry;
            matches++;
        }
    }
    if (matches == 1)
        g_array_append_val(self->entries, entry_at_0);
    g_array_sort(self->entries, compare_by_address);
}

FrameRules *frame_rules_new(const Symbols *symbols, Dwarf *dwarf)
{
    FrameRules *self = g_new0(FrameRules, 1);
    self->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    if (dwarf &&
        dwarf_get_fde_list(dwarf->debug, &self->commons, &self->common_count, &self->descriptions,
                           &self->description_count, &dwarf->error) == DW_DLV_OK) {
        self->dwarf = dwarf;
        add_live_entries(self, symbols);
    }
    return self;
}

void frame_rules_free(FrameRules *self)
{
    if (self->dwarf)
        dwarf_fde_cie_list_dealloc(self->dwarf->debug, self->commons, self->common_count,
                                   self->descriptions, self->description_count);
    g_array_unref(self->entries);
    g_free(self);
}

/* One column of the table, as libdwarf returns it. */
typedef struct {
    Dwarf_Small type;
    Dwarf_Signed has_offset, base, offset;
    Dwarf_Ptr block;
    Dwarf_Addr row, next_row;
    Dwarf_Bool more;
} Cell;

static Saved saved_register(Dwarf *dwarf, Dwarf_Fde description, guint number, guint64 address)
{
    Cell cell = {0};
    if (dwarf_get_fde_info_for_reg3_b(description, (Dwarf_Half)number, address, &cell.type,
                                      &cell.has_offset, &cell.base, &cell.offset, &cell.block,
                                      &cell.row, &cell.more, &cell.next_row,
                                      &dwarf->error) != DW_DLV_OK ||
        cell.type != DW_EXPR_OFFSET)
        return (Saved){SAVED_OTHERWISE, 0};
    if (cell.has_offset)
        return (Saved){SAVED_ON_STACK, cell.offset};
    if (cell.base == DW_FRAME_SAME_VAL || cell.base == number)
        return (Saved){SAVED_IN_PLACE, 0};
    return (Saved){cell.base == DW_FRAME_UNDEFINED_VAL ? SAVED_NOWHERE : SAVED_OTHERWISE, 0};
}

gboolean frame_rules_at(const FrameRules *self, guint64 address, FrameRegisters registers,
                        FrameRule *rule)
{
    const Entry *entry = last_up_to(self->entries, address);
    Cell cell = {0};
    if (!entry || address >= entry->end ||
        dwarf_get_fde_info_for_cfa_reg3_b(
            entry->description, address, &cell.type, &cell.has_offset, &cell.base, &cell.offset,
            &cell.block, &cell.row, &cell.more, &cell.next_row, &self->dwarf->error) != DW_DLV_OK ||
        cell.type != DW_EXPR_OFFSET)
        return FALSE;
    *rule = (FrameRule){
        (guint)cell.base, cell.offset,
        saved_register(self->dwarf, entry->description, registers.return_address, address),
        saved_register(self->dwarf, entry->description, registers.frame_pointer, address)};
    return TRUE;
}
