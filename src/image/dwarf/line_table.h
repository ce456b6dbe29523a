/* A unit's table in .debug_line: its file names, and the program that gives its rows (DWARF 2 to 5,
 * section 6.2). */
#pragma once

#include "image/dwarf/units.h"

typedef struct {
    guint64 address; /* as linked */
    guint32 file, line, discriminator;
} LineRow;

typedef struct {
    Cursor program;

    /* Private. */
    Encoding encoding;
    const char *directory;
    Cursor names;
    guint instruction_bytes;
    gint line_base;
    guint line_range, first_special;
    const guint8 *operand_counts; /* of the standard opcodes, from 1 */
} LineTable;

/* Reads the header. Returns FALSE if it is malformed. */
gboolean line_table_open(LineTable *table, const Unit *unit);

/* Appends each file's whole path, or NULL, at the index that rows and entries use for it. The paths
 * go into `strings`. Returns FALSE if they are malformed. */
gboolean line_table_read_files(const LineTable *table, GStringChunk *strings, GPtrArray *paths);

/* A run of rows for code that the linker keeps or removes as one. */
typedef struct {
    guint64 origin; /* the address that the linker filled in */
    Span span;      /* from the first row to the end */
    guint first_line;
} LineSequence;

/* Runs the sequence that `program` starts with, and passes over it. Unless `rows` is NULL, it gets
 * the last LineRow of each address, and one for the end. Returns FALSE if there is no whole
 * sequence, and overruns `program` if that is for damage. */
gboolean line_table_run(const LineTable *table, Cursor *program, LineSequence *sequence,
                        GArray *rows);
