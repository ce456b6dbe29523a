/* The terminal that standard output may be. */
#pragma once

#include <glib.h>

/* Its width; or $COLUMNS, or a usual width, if there is no terminal. */
glong terminal_columns(void);
