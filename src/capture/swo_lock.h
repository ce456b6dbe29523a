/* Finds where packets start in the bytes from an SWO pin, and whether they are in TPIU frames.
 *
 * Neither has a checksum, and sync words are rare or absent. So every way of reading is tried, and
 * earns credit for what noise seldom does, until it meets something malformed. */
#pragma once

#include "capture/itm.h"
#include "capture/tpiu.h"
#include "image/images.h"

enum { LOCK_WINDOW_BYTES = 2048, REGION_SHIFT = 24 };

/* A way of reading, and how far it has got. */
typedef struct {
    gboolean is_framed;
    Tpiu tpiu;
    guint unwanted; /* bytes of the stream before its first whole packet */
    guint8 bytes[ITM_LONGEST_PACKET + TPIU_FRAME_BYTES];
    guint used, count;
} SwoLock;

/* Tries the ways that start within a frame's length, on up to LOCK_WINDOW_BYTES. Passes over the
 * bytes before the best; or over that length, and returns FALSE, if none is convincing. Where the
 * bytes are a whole capture, it is enough that they are sound from first to last. */
gboolean swo_lock_find(SwoLock *lock, Cursor *bytes, const Images *images, gboolean is_whole);

/* As itm_read(). After a malformed packet the lock is of no more use. */
ItmPacket swo_lock_read(SwoLock *lock, Cursor *bytes);
