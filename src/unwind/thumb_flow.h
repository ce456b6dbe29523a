/* Finds the frame at each instruction of a Thumb function, by following every path through it.
 *
 * Frame rules alone are not enough. Clang's, and GCC's for Thumb-1, leave out epilogues; and a rule
 * that is based on the frame pointer does not say how far below it the stack pointer is.
 */
#pragma once

#include "image/image.h"
#include "unwind/frame.h"

typedef struct {
    /* One for each halfword; not known where no path leads. NULL if the paths contradict one
     * another, as they can in assembly. */
    FrameShape *shapes;
    GArray *exits;           /* guint32: addresses in other functions that it goes on to */
    gboolean has_blind_exit; /* it may also jump through a pointer */
} ThumbFlow;

ThumbFlow *thumb_flow_new(const Image *image, const Function *function);
void thumb_flow_free(ThumbFlow *flow);
