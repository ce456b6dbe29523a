#include "image/dwarf/units.h"

#include "image/dwarf/constants.h"

enum { MAX_NAME_HOPS = 8, SIGNATURE_BYTES = 8 };

typedef struct {
    guint32 form;
    Field field; /* FIELD_COUNT if we do not read it */
    guint64 constant;
} Attribute;

typedef struct {
    guint64 tag;
    gboolean has_children;
    guint count;
    Attribute attributes[];
} Abbreviation;

static Field field_of(guint64 attribute)
{
    static const struct {
        guint attribute;
        Field field;
    } fields[] = {
        {DW_AT_name, FIELD_NAME},
        {DW_AT_linkage_name, FIELD_LINKAGE_NAME},
        {DW_AT_MIPS_linkage_name, FIELD_LINKAGE_NAME},
        {DW_AT_abstract_origin, FIELD_ORIGIN},
        {DW_AT_specification, FIELD_ORIGIN},
        {DW_AT_low_pc, FIELD_LOW_PC},
        {DW_AT_high_pc, FIELD_HIGH_PC},
        {DW_AT_ranges, FIELD_RANGES},
        {DW_AT_decl_line, FIELD_DECL_LINE},
        {DW_AT_call_file, FIELD_CALL_FILE},
        {DW_AT_call_line, FIELD_CALL_LINE},
        {DW_AT_stmt_list, FIELD_STMT_LIST},
        {DW_AT_comp_dir, FIELD_COMP_DIR},
        {DW_AT_str_offsets_base, FIELD_STR_OFFSETS_BASE},
        {DW_AT_addr_base, FIELD_ADDR_BASE},
        {DW_AT_rnglists_base, FIELD_RNGLISTS_BASE},
        {DW_AT_byte_size, FIELD_BYTE_SIZE},
        {DW_AT_data_member_location, FIELD_MEMBER_LOCATION},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].attribute == attribute)
            return fields[i].field;
    return FIELD_COUNT;
}

static void read_abbreviations(Units *self, guint64 table)
{
    map_add(&self->abbreviations, table, 0, g_new0(Abbreviation, 1));
    g_autoptr(GArray) attributes = g_array_sized_new(FALSE, FALSE, sizeof(Attribute), 1);
    Cursor in = self->sections.abbrev;
    cursor_take(&in, table);
    for (guint64 code = 0; (code = cursor_varint(&in)) != 0;) {
        guint64 tag = cursor_varint(&in);
        gboolean has_children = cursor_fixed(&in, 1) != 0;
        g_array_set_size(attributes, 0);
        for (;;) {
            guint64 name = cursor_varint(&in);
            Attribute attribute = {(guint32)cursor_varint(&in), field_of(name), 0};
            if (name == 0 && attribute.form == 0)
                break;
            if (attribute.form == DW_FORM_implicit_const)
                attribute.constant = cursor_signed_varint(&in);
            g_array_append_val(attributes, attribute);
        }
        if (in.overrun || tag == 0 || map_get(&self->abbreviations, table, code))
            return;
        gsize size = attributes->len * sizeof(Attribute);
        Abbreviation *abbreviation = g_malloc(sizeof(Abbreviation) + size);
        *abbreviation = (Abbreviation){tag, has_children, attributes->len};
        memcpy(abbreviation->attributes, attributes->data, size);
        map_add(&self->abbreviations, table, code, abbreviation);
    }
}

gboolean units_read_entry(Units *self, const Unit *unit, Cursor *in, Entry *entry)
{
    const Abbreviation *abbreviation =
        map_get(&self->abbreviations, unit->abbreviations, cursor_varint(in));
    if (!abbreviation)
        return FALSE;
    entry->tag = abbreviation->tag;
    entry->has_children = abbreviation->has_children;
    entry->present = 0;
    for (guint i = 0; i < abbreviation->count; i++) {
        const Attribute *attribute = &abbreviation->attributes[i];
        entry->present |= 1U << attribute->field;
        entry->fields[attribute->field] =
            attribute->form == DW_FORM_implicit_const
                ? (DwarfValue){VALUE_NUMBER, {attribute->constant}}
                : dwarf_read_value(&unit->encoding, in, attribute->form);
    }
    return !in->overrun;
}

static gboolean read_header(const Units *self, guint64 offset, Unit *unit)
{
    *unit = (Unit){offset, {&self->sections, .unit_offset = offset}};
    Encoding *encoding = &unit->encoding;
    Cursor in = self->sections.info;
    cursor_take(&in, offset);
    in = dwarf_split_by_length(&in, &encoding->offset_bytes);
    encoding->version = (guint)cursor_fixed(&in, 2);
    if (encoding->version < 5) {
        unit->abbreviations = cursor_fixed(&in, encoding->offset_bytes);
        encoding->address_bytes = (guint)cursor_fixed(&in, 1);
    } else {
        guint64 type = cursor_fixed(&in, 1);
        encoding->address_bytes = (guint)cursor_fixed(&in, 1);
        unit->abbreviations = cursor_fixed(&in, encoding->offset_bytes);
        if (type == DW_UT_type || type == DW_UT_split_type)
            cursor_take(&in, SIGNATURE_BYTES + encoding->offset_bytes);
        else if (type == DW_UT_skeleton || type == DW_UT_split_compile)
            cursor_take(&in, SIGNATURE_BYTES);
    }
    unit->entries = in;
    return !in.overrun && encoding->version >= 2 && encoding->version <= 5 &&
           (encoding->address_bytes == 2 || encoding->address_bytes == 4 ||
            encoding->address_bytes == 8) &&
           unit->abbreviations < cursor_left(&self->sections.abbrev);
}

/* Returns FALSE unless a unit starts at `offset`. */
static gboolean read_unit(Units *self, guint64 offset, Unit *unit)
{
    if (!read_header(self, offset, unit))
        return FALSE;
    if (!map_get(&self->abbreviations, unit->abbreviations, 0))
        read_abbreviations(self, unit->abbreviations);
    Entry root;
    Cursor in = unit->entries;
    if (!units_read_entry(self, unit, &in, &root) ||
        (root.tag != DW_TAG_compile_unit && root.tag != DW_TAG_partial_unit &&
         root.tag != DW_TAG_type_unit && root.tag != DW_TAG_skeleton_unit))
        return FALSE;
    Encoding *encoding = &unit->encoding;
    encoding->str_offsets_base = entry_number(&root, FIELD_STR_OFFSETS_BASE);
    encoding->addr_base = entry_number(&root, FIELD_ADDR_BASE);
    encoding->rnglists_base = entry_number(&root, FIELD_RNGLISTS_BASE);
    guint64 low = dwarf_address(encoding, entry_field(&root, FIELD_LOW_PC));
    unit->base = low == NO_ADDRESS ? 0 : low;
    unit->directory = dwarf_text(encoding, entry_field(&root, FIELD_COMP_DIR));
    gboolean has_lines =
        root.tag != DW_TAG_type_unit && entry_field(&root, FIELD_STMT_LIST).class == VALUE_NUMBER;
    unit->line_table = has_lines ? entry_number(&root, FIELD_STMT_LIST) : NO_ADDRESS;
    return TRUE;
}

/* Where no unit starts at `offset`, either that unit is damaged or the length of the one before is.
 * So the search for the next begins at `from`, inside the one before. */
static guint64 find_next_unit(Units *self, guint64 from, guint64 offset)
{
    const Cursor *info = &self->sections.info;
    Unit unit;
    while (from < cursor_left(info) && !read_unit(self, from, &unit))
        from++;
    while (offset < from && info->at[offset] == 0) /* padding */
        offset++;
    self->lost += offset != from ? 1 : 0;
    return from;
}

Units *units_new(Object *object)
{
    Units *self = g_new0(Units, 1);
    self->all = g_array_new(FALSE, FALSE, sizeof(Unit));
    self->lost = dwarf_sections_read(&self->sections, object) ? 0 : 1;
    const Cursor *info = &self->sections.info;
    for (guint64 offset = 0, last = 0; offset < cursor_left(info);) {
        Unit unit;
        if (read_unit(self, offset, &unit)) {
            g_array_append_val(self->all, unit);
            last = offset;
            offset = (guint64)(unit.entries.end - info->at);
        } else {
            offset = find_next_unit(self, last + 1, offset);
        }
    }
    return self;
}

void units_free(Units *self)
{
    g_array_unref(self->all);
    map_clear(&self->abbreviations, g_free);
    g_free(self);
}

const char *units_name_of(Units *self, const Unit *unit, const Entry *entry)
{
    const char *name = NULL;
    Entry origin;
    for (guint hops = 0; hops < MAX_NAME_HOPS; hops++) {
        const char *linkage = dwarf_text(&unit->encoding, entry_field(entry, FIELD_LINKAGE_NAME));
        if (linkage)
            return linkage;
        name = name ? name : dwarf_text(&unit->encoding, entry_field(entry, FIELD_NAME));
        DwarfValue reference = entry_field(entry, FIELD_ORIGIN);
        unit = reference.class == VALUE_REFERENCE ? last_up_to(self->all, reference.number) : NULL;
        if (!unit)
            break;
        Cursor in = self->sections.info;
        in.end = unit->entries.end;
        cursor_take(&in, reference.number);
        if (!units_read_entry(self, unit, &in, &origin))
            break;
        entry = &origin;
    }
    return name;
}
