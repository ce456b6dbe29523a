#include "image/source.h"

#include "image/dwarf/inlines.h"
#include "image/dwarf/line_rows.h"

/* A line table, with the units that use it. */
typedef struct {
    GPtrArray *units;
    LineTable lines;
    GPtrArray *files; /* NULL until needed, like `inlines` */
    Inlines *inlines;
} Table;

typedef struct {
    guint64 start, end;
    guint64 shift; /* from linked addresses */
    guint first_line;
    Table *table;
    Cursor program;
    LineRows *rows; /* NULL until needed */
} Sequence;

struct Source {
    Object *object;
    const Symbols *symbols;
    Units *units;
    GPtrArray *tables;
    Spans sequences; /* the live ones */
    GStringChunk *strings;
};

static Unit *first_unit(const Table *table)
{
    return table->units->pdata[0];
}

static void table_free(gpointer data)
{
    Table *table = data;
    g_ptr_array_unref(table->units);
    g_clear_pointer(&table->files, g_ptr_array_unref);
    g_clear_pointer(&table->inlines, inlines_free);
    g_free(table);
}

static void load_table(Source *self, Table *table)
{
    if (table->files)
        return;
    table->files = g_ptr_array_new();
    first_unit(table)->is_damaged |=
        !line_table_read_files(&table->lines, self->strings, table->files);
    table->inlines = inlines_new(self->units, table->units, self->object, self->symbols);
}

/* Those that the linker placed at 0 go into `at_0`. */
static void add_sequences(Source *self, Table *table, GArray *at_0)
{
    GArray *live = self->sequences.elements;
    guint live_before = live->len;
    guint at_0_before = at_0->len;
    gboolean is_open = line_table_open(&table->lines, first_unit(table));
    Cursor rest = table->lines.program;
    LineSequence found;
    for (Cursor program = rest; is_open && line_table_run(&table->lines, &rest, &found, NULL);
         program = rest) {
        guint64 shift = object_run_address(self->object, found.span.start) - found.span.start;
        Sequence sequence = {found.span.start + shift,
                             found.span.end + shift,
                             shift,
                             found.first_line,
                             table,
                             program};
        if (sequence.start < sequence.end && object_code_at(self->object, sequence.start))
            g_array_append_val(found.origin == 0 ? at_0 : live, sequence);
    }
    if (!is_open || rest.overrun) {
        first_unit(table)->is_damaged = TRUE;
        g_array_set_size(live, live_before);
        g_array_set_size(at_0, at_0_before);
    }
}

/* A function, or the section, ends there, but for padding. */
static gboolean ends_with_a_function(const Source *self, guint64 end)
{
    enum { MOST_PADDING = 3 };
    const Function *last = symbols_function_at(self->symbols, end - 1);
    if (last)
        return last->end - end <= MOST_PADDING;
    return symbols_function_at(self->symbols, end + MOST_PADDING) ||
           !object_code_at(self->object, end + MOST_PADDING);
}

/* How badly a sequence at 0 fits the code there: 0 is best, and G_MAXUINT64 is not at all. */
static guint64 misfit_at_0(Source *self, const Sequence *sequence, guint64 room_end)
{
    const Function *function = symbols_function_at(self->symbols, sequence->start);
    if (!function || sequence->end > room_end ||
        (function->is_sized && sequence->end < function->end))
        return G_MAXUINT64;
    load_table(self, sequence->table);
    const Inlines *inlines = sequence->table->inlines;
    /* A unit that knows the function comes first. Assembly may know none. */
    if (inlines->has_function_at_0)
        return (guint64)ABS((gint64)sequence->first_line - inlines->line_at_0) << 31 |
               MIN(room_end - sequence->end, G_MAXINT32);
    gboolean starts_later = sequence->start != sequence->shift;
    gboolean may_fit =
        (!inlines->has_functions || starts_later) && ends_with_a_function(self, sequence->end);
    return may_fit ? G_MAXUINT64 - 1 : G_MAXUINT64;
}

static void add_live_sequence_at_0(Source *self, const GArray *at_0)
{
    GArray *live = self->sequences.elements;
    guint64 origin = object_run_address(self->object, 0);
    guint64 room_end = G_MAXUINT64;
    for (guint i = 0; i < live->len; i++)
        if (g_array_index(live, Sequence, i).start > origin)
            room_end = MIN(room_end, g_array_index(live, Sequence, i).start);
    const Section *section = object_code_at(self->object, origin);
    room_end = section ? MIN(room_end, section->end) : 0;

    const Sequence *best = NULL;
    guint64 least = G_MAXUINT64;
    for (guint i = 0; i < at_0->len; i++) {
        guint64 misfit = misfit_at_0(self, &g_array_index(at_0, Sequence, i), room_end);
        if (misfit <= least)
            best = misfit < least ? &g_array_index(at_0, Sequence, i) : NULL;
        least = MIN(least, misfit);
    }
    if (best)
        g_array_append_vals(live, best, 1);
}

static void find_tables(Source *self)
{
    Map by_offset = {0};
    for (guint i = 0; i < self->units->all->len; i++) {
        Unit *unit = &g_array_index(self->units->all, Unit, i);
        if (unit->line_table == NO_ADDRESS)
            continue;
        Table *table = map_get(&by_offset, unit->line_table, 0);
        if (!table) {
            table = g_new0(Table, 1);
            table->units = g_ptr_array_new();
            map_add(&by_offset, unit->line_table, 0, table);
            g_ptr_array_add(self->tables, table);
        }
        g_ptr_array_add(table->units, unit);
    }
    map_clear(&by_offset, NULL);
}

Source *source_new(Object *object, const Symbols *symbols)
{
    Source *self = g_new(Source, 1);
    *self = (Source){object,
                     symbols,
                     units_new(object),
                     g_ptr_array_new_with_free_func(table_free),
                     spans_new(sizeof(Sequence)),
                     g_string_chunk_new(4096)};
    find_tables(self);
    g_autoptr(GArray) at_0 = g_array_new(FALSE, FALSE, sizeof(Sequence));
    /* Backward, so that of two units with the same code, the first is the one that is found. */
    for (guint i = self->tables->len; i > 0; i--)
        add_sequences(self, self->tables->pdata[i - 1], at_0);
    add_live_sequence_at_0(self, at_0);
    spans_finish(&self->sequences);
    g_array_sort(object->lines, compare_by_address);
    return self;
}

void source_free(Source *self)
{
    for (guint i = 0; i < self->sequences.elements->len; i++)
        g_clear_pointer(&g_array_index(self->sequences.elements, Sequence, i).rows, line_rows_free);
    spans_clear(&self->sequences);
    g_ptr_array_unref(self->tables);
    units_free(self->units);
    g_string_chunk_free(self->strings);
    g_free(self);
}

static const LineRow *row_at(Sequence *sequence, guint64 address)
{
    if (!sequence->rows)
        sequence->rows = line_rows_new(&sequence->table->lines, sequence->program);
    return line_rows_at(sequence->rows, address - sequence->shift);
}

static Location location_in(const Table *table, guint file, guint line)
{
    if (file >= table->files->len || !table->files->pdata[file])
        return (Location){0};
    return (Location){NULL, table->files->pdata[file], first_unit(table)->directory, line};
}

/* A list's line reaches to its next, but not into another function or section. */
static Location listed_location(const Source *self, const Function *function, guint64 address)
{
    const RawLine *line = last_up_to(self->object->lines, address);
    const Section *section = line ? object_code_at(self->object, address) : NULL;
    if (!section || line->address < section->start ||
        function != symbols_function_at(self->symbols, line->address))
        return (Location){0};
    return (Location){.file = line->file, .line = line->line};
}

void source_locate(Source *self, guint64 address, GArray *locations)
{
    const Function *function = symbols_function_at(self->symbols, address);
    Sequence *sequence = spans_find(&self->sequences, address);
    Table *table = sequence ? sequence->table : NULL;
    if (table)
        load_table(self, table);
    const InlinedCall *call = table ? inlines_find(table->inlines, address) : NULL;
    g_array_set_size(locations, call ? call->depth + 2 : 1);

    Location *location = &g_array_index(locations, Location, 0);
    const LineRow *row = table ? row_at(sequence, address) : NULL;
    *location =
        row ? location_in(table, row->file, row->line) : listed_location(self, function, address);
    location->discriminator = row ? row->discriminator : 0;
    for (; call; call = call->outer) {
        location->function = call->name;
        *++location = location_in(table, call->file, call->line);
    }
    location->function = function ? function->name : NULL;
}

gboolean source_has_lines(const Source *self)
{
    return self->sequences.elements->len || self->object->lines->len;
}

guint source_bad_units(const Source *self)
{
    guint count = self->units->lost;
    for (guint i = 0; i < self->units->all->len; i++)
        count += g_array_index(self->units->all, Unit, i).is_damaged ? 1 : 0;
    return count;
}
