/* Finds on this machine the source files that were compiled on another. docs/images.md states the
 * rules. */
#pragma once

#include "image/source.h"

typedef struct SourceFinder SourceFinder;

/* `maps` has strings FROM=TO and ends with NULL, or is NULL. With `search`, files are also sought
 * from the current directory. Returns NULL on failure. */
SourceFinder *source_finder_new(char *const *maps, gboolean search, GError **error);
void source_finder_free(SourceFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFinder, source_finder_free)

/* The path of the location's file here; or else the recorded one, mapped and tidied. It belongs to
 * the finder. The location has a file. */
const char *source_finder_path(SourceFinder *finder, const Location *location);
