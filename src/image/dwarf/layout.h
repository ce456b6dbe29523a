/* Where a member lies in a structure, which for a kernel's depends on its settings. */
#pragma once

#include "image/object.h"

typedef struct {
    guint64 offset;
    guint64 room;       /* from there to the next member, or to the end */
    guint64 whole_size; /* of the structure */
} Layout;

/* Takes the first structure named `type` that has the member. Returns FALSE, and gives zeroes, if
 * none has. */
gboolean dwarf_find_layout(Object *object, const char *type, const char *member, Layout *layout);
