/* The readers of each format. Each fills in an Object from its `contents`, at linked addresses. */
#pragma once

#include "image/object.h"

/* Picks one of the others. */
gboolean format_read(Object *object, GError **error);

gboolean elf_recognise(Cursor file);
gboolean elf_read(Object *object, Cursor file, GError **error);

gboolean coff_recognise(Cursor file);
gboolean coff_read(Object *object, Cursor file, GError **error);

/* Any of the symbol lists. */
gboolean listing_read(Object *object, Cursor file, GError **error);

/* Adds the functions whose names a compiler has embedded in the code of `section`. */
void embedded_names_read(Object *object, const Section *section);

/* `fault` completes "is cut short or damaged: ". */
gboolean fail_as_damaged(const Object *object, const char *fault, GError **error);

/* For a file that the linker has yet to see. */
gboolean fail_as_unlinked(const Object *object, GError **error);
