/* Makes the long names of C++ and Rust fit a column, keeping what tells most. */
#pragma once

#include <glib.h>

/* Until `name` has at most `width` characters, an ellipsis takes the place of: template arguments
 * and parameters, the innermost first; then scopes, the outermost first; then its middle. `name` is
 * UTF-8. The caller frees the result. */
char *text_shorten(const char *name, glong width);

/* Whether `shortened` is `name`, or could have been made of it. */
gboolean text_shortens_to(const char *name, const char *shortened);
