/* The line that opens the dump of a buffer that was too small for its run. */
#pragma once

#include <glib.h>

typedef enum { KEPT_ALL, KEPT_FIRST, KEPT_LATEST } DumpKept;

/* Gives KEPT_ALL if `line` is no such notice. Otherwise sets `message` to what the user should be
 * told, which the caller frees. */
DumpKept dump_notice_read(const GString *line, char **message);
