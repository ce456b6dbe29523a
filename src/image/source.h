/* Source lines and inlined calls.
 *
 * The line programs say which unit has which code, since .debug_aranges is absent or wrong in many
 * files. Rows, file names and inlined calls are read when an address first needs them.
 *
 * A linker that removes a function leaves its DWARF behind at address 0, on top of real code where
 * flash starts there. All that is dropped here, and a function that really lies at 0 is kept.
 */
#pragma once

#include "image/symbols.h"

/* One level of the source at an address. Strings belong to the image. */
typedef struct {
    const char *function;  /* mangled; NULL if unknown */
    const char *file;      /* as the compiler recorded it; NULL if unknown */
    const char *directory; /* where the compiler ran; NULL if unknown */
    guint line;            /* 0 for code that belongs to no one line */
    guint discriminator;   /* tells apart the blocks of one line */
} Location;

typedef struct Source Source;

/* `object` and `symbols` must outlive the result. */
Source *source_new(Object *object, const Symbols *symbols);
void source_free(Source *source);

/* Replaces `locations` with those at `address`, at least one: the innermost inlined function first,
 * and the real function last. Each but the first has the line of the call that was inlined. */
void source_locate(Source *source, guint64 address, GArray *locations);

gboolean source_has_lines(const Source *source);

/* How many units have so far turned out to have DWARF that cannot be read. */
guint source_bad_units(const Source *source);
