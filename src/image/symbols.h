/* Which function an address is in, from the symbol table. */
#pragma once

#include "image/object.h"

typedef struct {
    guint64 start, end;
    const char *name;     /* without the suffix of a compiler's clone, such as .isra.0 */
    const char *symbol;   /* with any such suffix */
    gboolean has_homonym; /* another function, which is no clone of it, has this name too */
} Function;

typedef struct Symbols Symbols;

/* `object` must outlive the result. */
Symbols *symbols_new(const Object *object);
void symbols_free(Symbols *symbols);

gboolean symbols_are_empty(const Symbols *symbols);

/* Returns NULL if no function covers `address`. Where they nest, it is the innermost. */
const Function *symbols_function_at(const Symbols *symbols, guint64 address);

/* Whether the assembler marked `address` as data among code: a literal pool or a jump table. */
gboolean symbols_mark_data(const Symbols *symbols, guint64 address);
