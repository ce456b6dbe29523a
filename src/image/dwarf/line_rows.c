/* A binary search spends its time waiting for memory, so a table leads straight to a row nearby. */
#include "image/dwarf/line_rows.h"

struct LineRows {
    GArray *rows; /* by address */
    guint64 start;
    guint shift;    /* each 2^shift addresses have one entry in `nearby` */
    guint nearby[]; /* the row that the first of them is in */
};

LineRows *line_rows_new(const LineTable *table, Cursor program)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(LineRow));
    LineSequence sequence;
    line_table_run(table, &program, &sequence, rows);
    g_array_sort(rows, compare_by_address);

    guint64 size = sequence.span.end - sequence.span.start;
    guint shift = 0;
    while (size >> shift > rows->len / 2)
        shift++;
    gsize count = (size >> shift) + 1;
    LineRows *self = g_malloc(sizeof(LineRows) + count * sizeof(guint));
    *self = (LineRows){rows, sequence.span.start, shift};
    for (gsize i = 0; i < count; i++)
        self->nearby[i] = count_up_to(rows, self->start + (i << shift)) - 1;
    return self;
}

void line_rows_free(LineRows *self)
{
    g_array_unref(self->rows);
    g_free(self);
}

const LineRow *line_rows_at(const LineRows *self, guint64 linked)
{
    guint nearby = self->nearby[(linked - self->start) >> self->shift];
    const LineRow *row = &g_array_index(self->rows, LineRow, nearby);
    while (row[1].address <= linked) /* the last row is the sequence's end */
        row++;
    return row;
}
