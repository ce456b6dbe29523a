/* Walks the functions of a unit, and the calls that were inlined into them. */
#pragma once

#include "image/dwarf/units.h"

typedef struct {
    gboolean is_inlined;
    const GArray *ranges; /* Spans at linked addresses; at least one */
    const char *name;     /* NULL if it has none */
    guint file, line;     /* of the call if it is inlined; else `line` is where it is declared */
    gpointer outer;       /* what was returned for the function or call that an inlined one is in */
} Scope;

/* Returns NULL to leave out the calls that were inlined into this one. */
typedef gpointer (*ScopeVisitor)(const Scope *scope, gpointer context);

/* Stops at any damage, and marks the unit. */
void scopes_walk(Units *units, Unit *unit, ScopeVisitor visit, gpointer context);
