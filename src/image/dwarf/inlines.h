/* The calls that were inlined into the live functions of some units. */
#pragma once

#include "image/dwarf/units.h"
#include "image/symbols.h"

typedef struct InlinedCall {
    const char *name; /* mangled; NULL if unknown */
    guint file, line; /* of the call */
    guint depth;
    const struct InlinedCall *outer; /* NULL if the call is in the real function itself */
} InlinedCall;

typedef struct {
    gboolean has_functions; /* live or not; units of assembly can have none */
    gboolean has_function_at_0;
    guint line_at_0; /* where that one is declared */

    /* Private. */
    const Object *object;
    const Symbols *symbols;
    Spans ranges;
    GPtrArray *calls;
} Inlines;

/* `members` has the Units. `units` and `object` must outlive the result. */
Inlines *inlines_new(Units *units, const GPtrArray *members, const Object *object,
                     const Symbols *symbols);
void inlines_free(Inlines *inlines);

/* The innermost call at run address `address`, or NULL. */
const InlinedCall *inlines_find(const Inlines *inlines, guint64 address);
