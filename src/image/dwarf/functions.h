/* Completes a symbol table from DWARF, where the table alone would mislead. */
#pragma once

#include "image/object.h"

/* Returns the object's RawSymbols, for the caller to unref, with two repairs:
 * - Where local symbols were stripped, the static functions that DWARF knows are added.
 * - TI's assembler types every label as a function. Those inside a function lose that type. */
GArray *dwarf_complete_symbols(Object *object);
