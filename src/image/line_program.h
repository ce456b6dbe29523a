/* Runs the line-number programs of .debug_line (DWARF 2 to 5, section 6.2).
 *
 * libdwarf supplies the file names but not the rows. The version in Debian 12 starts DWARF 5
 * programs at file 0 instead of 1, which cannot be undone where Clang also selects file 0, and it
 * reports each row that begins an epilogue as the end of a sequence.
 */
#pragma once

#include "util/cursor.h"

typedef struct {
    guint64 address;
    guint32 file, line;
    gboolean ends_sequence;
} LineRow;

/* Appends the rows of the program that `in` starts with, and gives the table's version. Returns
 * FALSE if it is malformed. */
gboolean line_program_run(Cursor in, GArray *rows, guint *version);
