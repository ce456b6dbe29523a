#include "image/source.h"

#include <string.h>

#include "image/line_program.h"
#include "util/search.h"

enum { MAX_NESTING = 256, MAX_NAME_HOPS = 8 };

typedef struct {
    guint64 start, end;
} Range;

typedef struct {
    Range range;
    const char *file;
    guint line;
} Line;

typedef struct Inlined {
    const char *name;
    const char *call_file;
    guint call_line;
    guint depth;
    const struct Inlined *parent;
} Inlined;

typedef struct {
    Range range;
    const Inlined *call;
} InlinedRange;

struct Source {
    const Symbols *symbols;
    GArray *lines, *ranges; /* Line and InlinedRange, by address */
    GPtrArray *calls;       /* owns each Inlined */
    GStringChunk *strings;
    guint bad_units;
};

/* One compilation unit while it is being read. */
typedef struct {
    Source *source;
    Dwarf *dwarf;
    guint version;
    guint64 base;
    GPtrArray *files; /* by the numbers that the unit uses */
    gboolean has_function_at_0;
    gboolean failed;
} Unit;

static gboolean succeeded(Unit *unit, int status)
{
    unit->failed |= status == DW_DLV_ERROR;
    return status == DW_DLV_OK;
}

/* Reads a constant, a section offset or a reference. */
static gboolean number_of(Unit *unit, Dwarf_Die die, Dwarf_Half name, guint64 *value)
{
    Dwarf_Error *error = &unit->dwarf->error;
    Dwarf_Attribute attribute = NULL;
    if (!succeeded(unit, dwarf_attr(die, name, &attribute, error)))
        return FALSE;
    Dwarf_Half form = 0;
    Dwarf_Unsigned number = 0;
    int status = dwarf_whatform(attribute, &form, error);
    if (form == DW_FORM_implicit_const)
        status = dwarf_formsdata(attribute, (Dwarf_Signed *)&number, error);
    else if (name == DW_AT_call_file || name == DW_AT_call_line)
        status = dwarf_formudata(attribute, &number, error);
    else if (status == DW_DLV_OK)
        status = dwarf_global_formref(attribute, &number, error);
    dwarf_dealloc_attribute(attribute);
    *value = number;
    return succeeded(unit, status);
}

/* Returns NULL if the entry, and those that it is an instance of, have no name. */
static const char *name_of(Unit *unit, Dwarf_Die die, guint hops)
{
    char *name = NULL;
    if (succeeded(unit, dwarf_diename(die, &name, &unit->dwarf->error)))
        return g_string_chunk_insert_const(unit->source->strings, name);
    guint64 offset = 0;
    Dwarf_Die origin = NULL;
    if (hops == MAX_NAME_HOPS ||
        !(number_of(unit, die, DW_AT_abstract_origin, &offset) ||
          number_of(unit, die, DW_AT_specification, &offset)) ||
        !succeeded(unit,
                   dwarf_offdie_b(unit->dwarf->debug, offset, TRUE, &origin, &unit->dwarf->error)))
        return NULL;
    const char *found = name_of(unit, origin, hops + 1);
    dwarf_dealloc_die(origin);
    return found;
}

static void add_range(GArray *ranges, guint64 start, guint64 end)
{
    if (start < end)
        g_array_append_vals(ranges, &(Range){start, end}, 1);
}

static void read_ranges_before_5(Unit *unit, Dwarf_Die die, guint64 offset, GArray *ranges)
{
    Dwarf_Ranges *list = NULL;
    Dwarf_Signed count = 0;
    if (!succeeded(unit, dwarf_get_ranges_b(unit->dwarf->debug, offset, die, NULL, &list, &count,
                                            NULL, &unit->dwarf->error)))
        return;
    guint64 base = unit->base;
    for (const Dwarf_Ranges *entry = list; entry < list + count; entry++) {
        if (entry->dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = entry->dwr_addr2;
        else if (entry->dwr_type == DW_RANGES_ENTRY)
            add_range(ranges, base + entry->dwr_addr1, base + entry->dwr_addr2);
    }
    dwarf_ranges_dealloc(unit->dwarf->debug, list, count);
}

static void read_ranges_from_5(Unit *unit, Dwarf_Attribute attribute, GArray *ranges)
{
    Dwarf_Error *error = &unit->dwarf->error;
    Dwarf_Half form = 0;
    Dwarf_Unsigned value = 0;
    Dwarf_Unsigned count = 0;
    Dwarf_Unsigned offset = 0;
    Dwarf_Rnglists_Head list = NULL;
    if (!succeeded(unit, dwarf_whatform(attribute, &form, error)) ||
        !succeeded(unit, form == DW_FORM_rnglistx
                             ? dwarf_formudata(attribute, &value, error)
                             : dwarf_global_formref(attribute, &value, error)) ||
        !succeeded(unit, dwarf_rnglists_get_rle_head(attribute, form, value, &list, &count, &offset,
                                                     error)))
        return;
    /* Offset pairs are added up here, since libdwarf forgets the unit's own base address. */
    guint64 base = unit->base;
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned length = 0;
        unsigned kind = 0;
        Dwarf_Unsigned raw[2] = {0};
        Dwarf_Unsigned cooked[2] = {0};
        Dwarf_Bool unavailable = FALSE;
        if (!succeeded(unit, dwarf_get_rnglists_entry_fields_a(list, i, &length, &kind, &raw[0],
                                                               &raw[1], &unavailable, &cooked[0],
                                                               &cooked[1], error)))
            break;
        if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx)
            base = cooked[0];
        else if (kind == DW_RLE_offset_pair)
            add_range(ranges, base + raw[0], base + raw[1]);
        else if (kind != DW_RLE_end_of_list && !unavailable)
            add_range(ranges, cooked[0], cooked[1]);
    }
    dwarf_dealloc_rnglists_head(list);
}

static GArray *ranges_of(Unit *unit, Dwarf_Die die)
{
    Dwarf_Error *error = &unit->dwarf->error;
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    Dwarf_Half form = 0;
    enum Dwarf_Form_Class class = DW_FORM_CLASS_UNKNOWN;
    Dwarf_Attribute attribute = NULL;
    guint64 offset = 0;
    if (succeeded(unit, dwarf_highpc_b(die, &high, &form, &class, error)) &&
        succeeded(unit, dwarf_lowpc(die, &low, error))) {
        add_range(ranges, low, class == DW_FORM_CLASS_CONSTANT ? low + high : high);
    } else if (unit->version < 5) {
        if (number_of(unit, die, DW_AT_ranges, &offset))
            read_ranges_before_5(unit, die, offset, ranges);
    } else if (succeeded(unit, dwarf_attr(die, DW_AT_ranges, &attribute, error))) {
        read_ranges_from_5(unit, attribute, ranges);
        dwarf_dealloc_attribute(attribute);
    }
    return ranges;
}

static const char *file_numbered(const Unit *unit, guint64 number)
{
    return number < unit->files->len ? unit->files->pdata[number] : NULL;
}

static gboolean is_live_function(Unit *unit, Dwarf_Die die)
{
    g_autoptr(GArray) ranges = ranges_of(unit, die);
    if (ranges->len == 0)
        return FALSE;
    Range range = g_array_index(ranges, Range, 0);
    const Function *function = symbols_function_at(unit->source->symbols, range.start);
    if (!function || range.start != 0)
        return function != NULL;
    const char *name = name_of(unit, die, 0);
    /* A C++ name is somewhere inside its symbol's. */
    gboolean live = function->end == range.end && name &&
                    (g_str_has_prefix(function->name, "_Z") ? strstr(function->name, name) != NULL
                                                            : strcmp(function->name, name) == 0);
    unit->has_function_at_0 |= live;
    return live;
}

static const Inlined *add_inlined(Unit *unit, Dwarf_Die die, const Inlined *parent)
{
    Inlined *call = g_new0(Inlined, 1);
    g_ptr_array_add(unit->source->calls, call);
    guint64 number = 0;
    call->name = name_of(unit, die, 0);
    call->call_file =
        number_of(unit, die, DW_AT_call_file, &number) ? file_numbered(unit, number) : NULL;
    call->call_line = number_of(unit, die, DW_AT_call_line, &number) ? (guint)number : 0;
    call->depth = parent ? parent->depth + 1 : 0;
    call->parent = parent;

    g_autoptr(GArray) ranges = ranges_of(unit, die);
    for (guint i = 0; i < ranges->len; i++) {
        InlinedRange entry = {g_array_index(ranges, Range, i), call};
        g_array_append_val(unit->source->ranges, entry);
    }
    return call;
}

static void read_children(Unit *unit, Dwarf_Die die, const Inlined *parent, guint nesting)
{
    Dwarf_Error *error = &unit->dwarf->error;
    Dwarf_Die child = NULL;
    gboolean more = nesting < MAX_NESTING && succeeded(unit, dwarf_child(die, &child, error));
    while (more) {
        Dwarf_Half tag = 0;
        succeeded(unit, dwarf_tag(child, &tag, error));
        if (tag == DW_TAG_inlined_subroutine)
            read_children(unit, child, add_inlined(unit, child, parent), nesting + 1);
        else if (tag == DW_TAG_subprogram && is_live_function(unit, child))
            read_children(unit, child, NULL, nesting + 1);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
                 tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
            read_children(unit, child, parent, nesting + 1);

        Dwarf_Die done = child;
        more = succeeded(unit, dwarf_siblingof_b(unit->dwarf->debug, done, TRUE, &child, error));
        dwarf_dealloc_die(done);
    }
}

static void read_files(Unit *unit, Dwarf_Die die, guint table_version)
{
    char **names = NULL;
    Dwarf_Signed count = 0;
    if (!succeeded(unit, dwarf_srcfiles(die, &names, &count, &unit->dwarf->error)))
        return;
    if (table_version < 5)
        g_ptr_array_add(unit->files, NULL); /* these count from 1 */
    for (Dwarf_Signed i = 0; i < count; i++) {
        g_autofree char *path = g_path_is_absolute(names[i])
                                    ? g_canonicalize_filename(names[i], NULL)
                                    : g_strdup(names[i]);
        g_ptr_array_add(unit->files, g_string_chunk_insert_const(unit->source->strings, path));
        dwarf_dealloc(unit->dwarf->debug, names[i], DW_DLA_STRING);
    }
    dwarf_dealloc(unit->dwarf->debug, names, DW_DLA_LIST);
}

/* Of the sequences that start at 0, returns the first row of the live one; NULL if all are dead. */
static const LineRow *live_sequence_at_0(const Unit *unit, const LineRow *rows, guint count)
{
    if (!unit->has_function_at_0)
        return NULL;
    guint64 end = symbols_function_at(unit->source->symbols, 0)->end;
    const LineRow *best = NULL;
    guint64 best_end = G_MAXUINT64;
    for (const LineRow *row = rows, *first = rows; row < rows + count; row++) {
        if (!row->ends_sequence)
            continue;
        if (first->address == 0 && row->address >= end && row->address < best_end) {
            best = first;
            best_end = row->address;
        }
        first = row + 1;
    }
    return best;
}

static void add_lines(const Unit *unit, const LineRow *rows, guint count)
{
    const LineRow *live_at_0 = live_sequence_at_0(unit, rows, count);
    const LineRow *first = rows;
    for (const LineRow *row = rows; row + 1 < rows + count; row++) {
        if (row->ends_sequence) {
            first = row + 1;
        } else if (row->address < row[1].address && (first->address != 0 || first == live_at_0)) {
            Line line = {{row->address, row[1].address}, file_numbered(unit, row->file), row->line};
            g_array_append_val(unit->source->lines, line);
        }
    }
}

static void read_unit(Unit *unit, const Object *object, Dwarf_Die die)
{
    Dwarf_Addr base = 0;
    if (succeeded(unit, dwarf_lowpc(die, &base, &unit->dwarf->error)))
        unit->base = base;

    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(LineRow));
    const Section *section = object_find_section(object, ".debug_line");
    guint64 offset = 0;
    if (section && number_of(unit, die, DW_AT_stmt_list, &offset)) {
        Cursor in = cursor_over(section->bytes, section->size);
        in.big_endian = object->big_endian;
        cursor_take(&in, offset);
        guint table_version = 0;
        if (line_program_run(in, rows, &table_version)) {
            read_files(unit, die, table_version);
        } else {
            unit->failed = TRUE;
            g_array_set_size(rows, 0);
        }
    }
    read_children(unit, die, NULL, 0);
    if (rows->len)
        add_lines(unit, &g_array_index(rows, LineRow, 0), rows->len);
}

static void read_units(Source *self, const Object *object, Dwarf *dwarf)
{
    for (gboolean more = TRUE; more;) {
        g_autoptr(GPtrArray) files = g_ptr_array_new();
        Unit unit = {.source = self, .dwarf = dwarf, .files = files};
        Dwarf_Half version = 0;
        Dwarf_Unsigned next = 0;
        Dwarf_Die die = NULL;
        more = succeeded(&unit, dwarf_next_cu_header_d(dwarf->debug, TRUE, NULL, &version, NULL,
                                                       NULL, NULL, NULL, NULL, NULL, &next, NULL,
                                                       &dwarf->error));
        unit.version = version;
        if (more &&
            succeeded(&unit, dwarf_siblingof_b(dwarf->debug, NULL, TRUE, &die, &dwarf->error))) {
            read_unit(&unit, object, die);
            dwarf_dealloc_die(die);
        }
        self->bad_units += unit.failed ? 1 : 0;
    }
}

static gint compare_inlined(gconstpointer first, gconstpointer second)
{
    const InlinedRange *a = first;
    const InlinedRange *b = second;
    gint order = compare_by_address(a, b);
    return order ? order : (gint)a->call->depth - (gint)b->call->depth;
}

Source *source_new(const Object *object, const Symbols *symbols, Dwarf *dwarf)
{
    Source *self = g_new0(Source, 1);
    self->symbols = symbols;
    self->lines = g_array_new(FALSE, FALSE, sizeof(Line));
    self->ranges = g_array_new(FALSE, FALSE, sizeof(InlinedRange));
    self->calls = g_ptr_array_new_with_free_func(g_free);
    self->strings = g_string_chunk_new(4096);
    if (dwarf && object_find_section(object, ".debug_info"))
        read_units(self, object, dwarf);
    g_array_sort(self->lines, compare_by_address);
    g_array_sort(self->ranges, compare_inlined);
    return self;
}

void source_free(Source *self)
{
    g_array_unref(self->lines);
    g_array_unref(self->ranges);
    g_ptr_array_unref(self->calls);
    g_string_chunk_free(self->strings);
    g_free(self);
}

static const Inlined *innermost_call(const Source *self, const Function *function, guint64 address)
{
    const Inlined *innermost = NULL;
    for (guint i = count_up_to(self->ranges, address); i > 0; i--) {
        const InlinedRange *entry = &g_array_index(self->ranges, InlinedRange, i - 1);
        if (entry->range.start < function->start)
            break;
        if (address < entry->range.end && (!innermost || entry->call->depth > innermost->depth))
            innermost = entry->call;
    }
    return innermost;
}

void source_locate(const Source *self, guint64 address, GArray *locations)
{
    Location location = {0};
    const Line *line = last_up_to(self->lines, address);
    if (line && address < line->range.end)
        location = (Location){.file = line->file, .line = line->line};

    const Function *function = symbols_function_at(self->symbols, address);
    for (const Inlined *call = function ? innermost_call(self, function, address) : NULL; call;
         call = call->parent) {
        location.function = call->name;
        g_array_append_val(locations, location);
        location = (Location){.file = call->call_file, .line = call->call_line};
    }
    location.function = function ? function->name : NULL;
    g_array_append_val(locations, location);
}

guint source_bad_units(const Source *self)
{
    return self->bad_units;
}
