/* The samples of one core within a batch: which words are read, and what they say.
 *
 * A slice comes in turns, between which other cores have theirs. The core's status is read before
 * the last sample. With tasks, its context is read before and after each. */
#pragma once

#include "capture/tasks.h"
#include "util/map.h"

typedef struct {
    Reading reading;
    Context context;
} Observation;

typedef struct {
    Core *core;
    const Images *images;
    const Tasks *tasks;   /* or NULL */
    GArray *observations; /* of the last slice that was read */
    CoreStatus status;    /* and its status */

    /* Private. */
    gboolean is_whole, was_halted;
    Map sleeps; /* by PC */
} Slicer;

Slicer slicer_new(Core *core, const Images *images, const Tasks *tasks);
void slicer_clear(Slicer *slicer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slicer, slicer_clear)

/* `count` is at least 1. */
void slice_add_turn(const Slicer *slicer, Batch *batch, guint count, gboolean is_last);

/* Takes the words of such a turn, and returns where they end. */
const guint32 *slice_read_turn(Slicer *slicer, const guint32 *words, guint count, gboolean is_last);
