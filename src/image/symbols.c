#include "image/symbols.h"

#include <string.h>

#include "util/search.h"

typedef struct {
    guint64 address;
    gboolean is_data;
} Mark;

struct Symbols {
    GArray *functions; /* Function */
    GArray *reach;     /* guint64: the highest end among the functions up to each */
    GArray *marks;     /* Mark */
    GStringChunk *names;
};

/* By address, and then the best name first. docs/report.md states this order. */
static gint compare_symbols(gconstpointer first, gconstpointer second)
{
    const RawSymbol *a = first;
    const RawSymbol *b = second;
    const gint64 differences[] = {
        compare_by_address(a, b),
        b->is_function - a->is_function,
        (a->size == 0) - (b->size == 0),
        (gint64)a->binding - b->binding,
        (gint64)strspn(a->name, "_") - (gint64)strspn(b->name, "_"),
        (gint64)strlen(a->name) - (gint64)strlen(b->name),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return strcmp(a->name, b->name);
}

static gsize length_without_clone_suffix(const char *name)
{
    static const char *const suffixes[] = {"isra", "part", "constprop", "cold", "lto_priv", "llvm"};
    for (const char *dot = strchr(name + 1, '.'); dot; dot = strchr(dot + 1, '.')) {
        gsize length = strcspn(dot + 1, ".");
        if (g_ascii_isdigit(dot[1]))
            return (gsize)(dot - name);
        for (gsize i = 0; i < G_N_ELEMENTS(suffixes); i++)
            if (length == strlen(suffixes[i]) && strncmp(dot + 1, suffixes[i], length) == 0)
                return (gsize)(dot - name);
    }
    return strlen(name);
}

/* "ELF for the Arm Architecture" names them $a, $t and $d, with an optional dotted suffix. */
static gboolean is_mapping_symbol(const char *name)
{
    return name[0] == '$' && name[1] && strchr("atdx", name[1]) && (!name[2] || name[2] == '.');
}

static void add_function(Symbols *self, const Object *object, const RawSymbol *symbol)
{
    const Section *section = object_section_at(object, symbol->address);
    if (!section)
        return;
    Function *last = last_up_to(self->functions, symbol->address);
    if (last && last->start == symbol->address)
        return;
    g_autofree char *name = g_strndup(symbol->name, length_without_clone_suffix(symbol->name));
    guint64 room = section->address + section->size - symbol->address;
    Function function = {.start = symbol->address,
                         .end = symbol->size ? symbol->address + MIN(symbol->size, room) : 0,
                         .name = g_string_chunk_insert_const(self->names, name),
                         .symbol = symbol->name};
    g_array_append_val(self->functions, function);
}

/* Assembly functions often have no size. They extend to the next one. */
static void finish_functions(Symbols *self, const Object *object)
{
    guint64 reach = 0;
    for (guint i = 0; i < self->functions->len; i++) {
        Function *function = &g_array_index(self->functions, Function, i);
        if (function->end == 0) {
            const Section *section = object_section_at(object, function->start);
            function->end = section->address + section->size;
            if (i + 1 < self->functions->len)
                function->end = MIN(function->end, function[1].start);
        }
        reach = MAX(reach, function->end);
        g_array_append_val(self->reach, reach);
    }
}

/* Two functions of one name have the same symbol, unless link-time optimisation renamed them. */
static void mark_homonyms(Symbols *self)
{
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < self->functions->len; i++) {
        const Function *function = &g_array_index(self->functions, Function, i);
        const char *suffix = function->symbol + strlen(function->name);
        if (!g_hash_table_add(symbols, (gpointer)function->symbol) || strstr(suffix, ".lto_priv") ||
            (suffix[0] && g_ascii_isdigit(suffix[1])))
            g_hash_table_add(shared, (gpointer)function->name);
    }
    for (guint i = 0; i < self->functions->len; i++) {
        Function *function = &g_array_index(self->functions, Function, i);
        function->has_homonym = g_hash_table_contains(shared, function->name);
    }
}

Symbols *symbols_new(const Object *object)
{
    Symbols *self = g_new0(Symbols, 1);
    self->functions = g_array_new(FALSE, FALSE, sizeof(Function));
    self->reach = g_array_new(FALSE, FALSE, sizeof(guint64));
    self->marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    self->names = g_string_chunk_new(4096);

    g_autoptr(GArray) sorted = g_array_copy(object->symbols);
    g_array_sort(sorted, compare_symbols);
    for (guint i = 0; i < sorted->len; i++) {
        const RawSymbol *symbol = &g_array_index(sorted, RawSymbol, i);
        if (is_mapping_symbol(symbol->name)) {
            Mark mark = {symbol->address, symbol->name[1] == 'd'};
            g_array_append_val(self->marks, mark);
        } else if (symbol->is_function && symbol->name[0]) {
            add_function(self, object, symbol);
        }
    }
    finish_functions(self, object);
    mark_homonyms(self);
    return self;
}

void symbols_free(Symbols *self)
{
    g_array_unref(self->functions);
    g_array_unref(self->reach);
    g_array_unref(self->marks);
    g_string_chunk_free(self->names);
    g_free(self);
}

gboolean symbols_are_empty(const Symbols *self)
{
    return self->functions->len == 0;
}

const Function *symbols_function_at(const Symbols *self, guint64 address)
{
    for (guint i = count_up_to(self->functions, address);
         i > 0 && address < g_array_index(self->reach, guint64, i - 1); i--) {
        const Function *function = &g_array_index(self->functions, Function, i - 1);
        if (address < function->end)
            return function;
    }
    return NULL;
}

gboolean symbols_mark_data(const Symbols *self, guint64 address)
{
    const Mark *mark = last_up_to(self->marks, address);
    return mark && mark->is_data;
}
