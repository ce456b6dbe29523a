#include "image/dwarf/functions.h"

#include "image/dwarf/scopes.h"
#include "image/names.h"

typedef struct {
    guint64 start, end;
    const char *name;
} Described;

typedef struct {
    const Object *object;
    Spans functions; /* Described */
} Finder;

static gpointer note_function(const Scope *scope, gpointer context)
{
    Finder *self = context;
    /* One at 0 may have been removed, and there is no symbol to tell by. */
    if (!scope->name || g_array_index(scope->ranges, Span, 0).start == 0)
        return NULL;
    for (guint i = 0; i < scope->ranges->len; i++) {
        Span range = g_array_index(scope->ranges, Span, i);
        guint64 start = object_run_address(self->object, range.start);
        if (self->object->machine == MACHINE_ARM)
            start &= ~(guint64)1;
        Described function = {start, start + (range.end - range.start), scope->name};
        g_array_append_val(self->functions.elements, function);
    }
    return NULL;
}

static void untype_labels(GArray *symbols, const Spans *functions)
{
    for (guint i = 0; i < symbols->len; i++) {
        RawSymbol *symbol = &g_array_index(symbols, RawSymbol, i);
        const Described *around = spans_find(functions, symbol->address);
        if (symbol->kind == SYMBOL_FUNCTION && symbol->binding == BINDING_LOCAL && !symbol->size &&
            around && around->start != symbol->address)
            symbol->kind = SYMBOL_UNTYPED;
    }
}

/* A linker can leave a removed function at its offset in its section, on top of one that has a
 * symbol. */
static void add_missing(GArray *symbols, const Spans *functions)
{
    Spans taken = spans_new(sizeof(Span));
    for (guint i = 0; i < symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(symbols, RawSymbol, i);
        Span span = {symbol->address, symbol->address + MAX(symbol->size, 1)};
        if (symbol->kind == SYMBOL_FUNCTION && !name_is_label(symbol->name))
            g_array_append_val(taken.elements, span);
    }
    spans_finish(&taken);
    for (guint i = 0; i < functions->elements->len; i++) {
        const Described *function = &g_array_index(functions->elements, Described, i);
        RawSymbol symbol = {function->start, function->end - function->start, function->name,
                            SYMBOL_FUNCTION, BINDING_LOCAL};
        if (!spans_find(&taken, function->start) &&
            count_up_to(taken.elements, function->start) ==
                count_up_to(taken.elements, function->end - 1))
            g_array_append_val(symbols, symbol);
    }
    spans_clear(&taken);
}

GArray *dwarf_complete_symbols(Object *object)
{
    gboolean has_local_functions = FALSE;
    gboolean is_from_ti = FALSE;
    for (guint i = 0; i < object->symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(object->symbols, RawSymbol, i);
        has_local_functions |= symbol->kind == SYMBOL_FUNCTION && symbol->binding == BINDING_LOCAL;
        is_from_ti |= g_str_has_prefix(symbol->name, "$C$");
    }
    if (has_local_functions && !is_from_ti)
        return g_array_ref(object->symbols);

    Finder finder = {object, spans_new(sizeof(Described))};
    Units *units = units_new(object);
    for (guint i = 0; i < units->all->len; i++)
        scopes_walk(units, &g_array_index(units->all, Unit, i), note_function, &finder);
    units_free(units);
    spans_finish(&finder.functions);

    GArray *symbols = g_array_copy(object->symbols);
    untype_labels(symbols, &finder.functions);
    add_missing(symbols, &finder.functions);
    spans_clear(&finder.functions);
    return symbols;
}
