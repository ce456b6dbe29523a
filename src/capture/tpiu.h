/* The frames in which a TPIU's formatter mixes several streams of trace: CoreSight Architecture
 * Specification (IHI 0029), "Trace Formatter". */
#pragma once

#include "util/cursor.h"

enum { TPIU_FRAME_BYTES = 16, TPIU_MOST_STREAMS = 3, TPIU_NO_STREAM = TPIU_MOST_STREAMS };

/* Streams are counted in the order in which their IDs first came. */
typedef struct {
    guint wanted;
    guint current; /* TPIU_NO_STREAM in padding, and where it is not known */
    guint8 ids[TPIU_MOST_STREAMS];
    guint id_count;
    gboolean knows_all; /* any other ID is malformed */
    guint openings;     /* frames that began with the wanted stream's ID */
} Tpiu;

typedef enum { TPIU_SHORT, TPIU_MALFORMED, TPIU_SOUND } TpiuResult;

/* Passes over a frame or a sync word, unless it is short. Puts the wanted stream's bytes, fewer
 * than TPIU_FRAME_BYTES, at `out + *count`, and adds to `count`. */
TpiuResult tpiu_read(Tpiu *tpiu, Cursor *bytes, guint8 *out, guint *count);
