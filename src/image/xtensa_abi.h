/* Which of Xtensa's two ways of calling an image uses. Its header does not say. */
#pragma once

#include "image/image.h"

/* Whether the instruction at `address` is an ENTRY. `image` may be NULL. */
gboolean xtensa_is_at_entry(const Image *image, guint64 address);

gboolean xtensa_is_windowed(const Image *image);
