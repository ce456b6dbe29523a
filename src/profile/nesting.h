/* Which handlers are running on a core, one upon another, by a kernel's hooks. Those miss some
 * starts and ends. */
#pragma once

#include "chip/cpu.h"

enum { HOOKED_CORES = 32, MOST_NESTED = 32 };

typedef struct {
    guint64 interrupts[MOST_NESTED]; /* the outermost first */
    guint depth;
} Nesting;

/* How many are still running when `interrupt` begins. One that begins again had an end that was not
 * reported; but one of unknown number can interrupt another such. */
static inline guint nesting_depth_under(const Nesting *self, guint64 interrupt)
{
    for (guint i = 0; i < self->depth && interrupt != CPU_SOME_INTERRUPT; i++)
        if (self->interrupts[i] == interrupt)
            return i;
    return self->depth;
}

/* Returns FALSE if it is too deep, and then counts as part of the one that it interrupts. */
static inline gboolean nesting_enter(Nesting *self, guint64 interrupt)
{
    self->depth = nesting_depth_under(self, interrupt);
    if (self->depth == MOST_NESTED)
        return FALSE;
    self->interrupts[self->depth++] = interrupt;
    return TRUE;
}

/* Whether an end of `interrupt` is that of the innermost. FreeRTOS reports the end of any handler
 * that may have woken a task, but not its start. */
static inline gboolean nesting_ends_with(const Nesting *self, guint64 interrupt)
{
    return self->depth && self->interrupts[self->depth - 1] == interrupt;
}
