/* Millicode: short routines that make and undo the frames of other functions, as RISC-V's
 * -msave-restore has them. One that makes a frame is called through a link of its own, so that it
 * can save the ordinary one. One that undoes a frame is jumped to, and returns for its function.
 *
 * They have no conditional branches, so we simply run them. */
#pragma once

#include "unwind/state.h"

/* Applies the whole routine that `call` leads to. Returns FALSE if it is not seen to return. */
gboolean millicode_call(FrameState *state, const Image *image, const Instruction *call);

/* Whether the call of millicode at `call` leads through `address`. If so, sets `depth` to the bytes
 * that it has taken from the stack by then. */
gboolean millicode_passes(const Architecture *architecture, const Image *image, guint32 call,
                          guint64 address, gint32 *depth);

/* Whether the code at `address` returns through the millicode link. */
gboolean millicode_starts_at(const Architecture *architecture, const Image *image, guint32 address);

/* Whether the code at `address` does nothing but undo a frame and return. If so, gives that frame
 * to `state`, which is one on entry. */
gboolean millicode_undoes_frame(FrameState *state, const Image *image, guint32 address);
