/* The rows of one sequence, for look-up. */
#pragma once

#include "image/dwarf/line_table.h"

typedef struct LineRows LineRows;

/* `program` starts with a whole sequence. */
LineRows *line_rows_new(const LineTable *table, Cursor program);
void line_rows_free(LineRows *rows);

/* `linked` is within the sequence's span. */
const LineRow *line_rows_at(const LineRows *rows, guint64 linked);
