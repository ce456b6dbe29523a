/* Source lines and inlined calls, from DWARF.
 *
 * A linker that removes a function leaves its DWARF behind at address 0, on top of real code where
 * flash starts there. All that is dropped here, and a function that really lies at 0 is kept.
 */
#pragma once

#include "image/dwarf.h"
#include "image/symbols.h"

/* One level of the source at an address. Strings belong to the image. */
typedef struct {
    const char *function; /* NULL if unknown */
    const char *file;     /* NULL if unknown */
    guint line;
} Location;

typedef struct Source Source;

/* Reads every unit. `dwarf` may be NULL. `object` and `symbols` must outlive the result. */
Source *source_new(const Object *object, const Symbols *symbols, Dwarf *dwarf);
void source_free(Source *source);

/* Appends the Locations at `address`, at least one: the innermost inlined function first, and the
 * real function last. Each but the first has the line of the call that was inlined. */
void source_locate(const Source *source, guint64 address, GArray *locations);

/* How many units had DWARF that could not be read. */
guint source_bad_units(const Source *source);
