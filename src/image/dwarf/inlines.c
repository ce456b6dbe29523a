#include "image/dwarf/inlines.h"

#include "image/dwarf/scopes.h"

typedef struct {
    guint64 start, end;
    const InlinedCall *call;
} CallRange;

/* A static C++ function has only its plain name in DWARF, which is somewhere inside its symbol's.
 */
static gboolean is_named(const Function *function, const char *name)
{
    gboolean is_mangled = g_str_has_prefix(function->name, "_Z");
    return name && (strcmp(function->name, name) == 0 || strcmp(function->symbol, name) == 0 ||
                    (is_mangled && strstr(function->name, name)));
}

/* A linker that removes a function leaves its DWARF behind at 0, or at its offset in its section.
 * Many can lie at 0, so there the size and the name must fit too. */
static gboolean is_live(Inlines *self, const Scope *scope)
{
    Span range = g_array_index(scope->ranges, Span, 0);
    guint64 start = object_run_address(self->object, range.start);
    const Function *function = symbols_function_at(self->symbols, start);
    self->has_functions = TRUE;
    if (!function || function->start != start)
        return FALSE;
    if (range.start != 0)
        return TRUE;
    gboolean fits = !function->is_sized || function->end - start == range.end;
    if (!fits || !is_named(function, scope->name))
        return FALSE;
    self->has_function_at_0 = TRUE;
    self->line_at_0 = scope->line;
    return TRUE;
}

/* A real function's scope is stood for by the Inlines itself. */
static gpointer add_scope(const Scope *scope, gpointer context)
{
    Inlines *self = context;
    if (!scope->is_inlined)
        return is_live(self, scope) ? self : NULL;
    const InlinedCall *outer = scope->outer == self ? NULL : scope->outer;
    InlinedCall *call = g_new(InlinedCall, 1);
    *call =
        (InlinedCall){scope->name, scope->file, scope->line, outer ? outer->depth + 1 : 0, outer};
    g_ptr_array_add(self->calls, call);
    for (guint i = 0; i < scope->ranges->len; i++) {
        Span range = g_array_index(scope->ranges, Span, i);
        guint64 start = object_run_address(self->object, range.start);
        CallRange entry = {start, start + (range.end - range.start), call};
        g_array_append_val(self->ranges.elements, entry);
    }
    return call;
}

Inlines *inlines_new(Units *units, const GPtrArray *members, const Object *object,
                     const Symbols *symbols)
{
    Inlines *self = g_new(Inlines, 1);
    *self = (Inlines){.object = object,
                      .symbols = symbols,
                      .ranges = spans_new(sizeof(CallRange)),
                      .calls = g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < members->len; i++)
        scopes_walk(units, members->pdata[i], add_scope, self);
    spans_finish(&self->ranges);
    return self;
}

void inlines_free(Inlines *self)
{
    spans_clear(&self->ranges);
    g_ptr_array_unref(self->calls);
    g_free(self);
}

const InlinedCall *inlines_find(const Inlines *self, guint64 address)
{
    const InlinedCall *innermost = NULL;
    for (const CallRange *range = spans_find(&self->ranges, address); range;
         range = spans_find_next(&self->ranges, range, address))
        if (!innermost || range->call->depth > innermost->depth)
            innermost = range->call;
    return innermost;
}
