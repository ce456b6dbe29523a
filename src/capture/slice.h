/* A run of samples of one core within a batch: which words are read, and what they say.
 *
 * The core's status is read before its last sample. With tasks, its context is read before and
 * after each. */
#pragma once

#include "capture/tasks.h"
#include "util/map.h"

typedef struct {
    Core *core;
    const Images *images;
    const Tasks *tasks; /* or NULL */

    /* Private. */
    gboolean was_halted;
    Map sleeps; /* by PC */
} Slicer;

void slicer_clear(Slicer *slicer);

/* `count` is at least 1. */
void slice_add(const Slicer *slicer, Batch *batch, guint count);

typedef struct {
    Reading reading;
    Context context;
} Observation;

/* Gives `count` Observations, and moves `words` on past the slice. */
CoreStatus slice_read(Slicer *slicer, const guint32 **words, guint count,
                      Observation *observations);
