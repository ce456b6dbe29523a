/* Finds the frame at each instruction of a function, by following every path through it.
 *
 * Frame rules alone are not enough. Clang's, and GCC's for Thumb-1, leave out epilogues; and a rule
 * that is based on the frame pointer does not say how far below it the stack pointer is.
 */
#pragma once

#include "image/image.h"
#include "unwind/architecture.h"
#include "unwind/frame.h"

/* A way on into another function. */
typedef struct {
    guint32 address;
    gboolean with_frame; /* it has left something on the stack */
} Exit;

typedef struct {
    /* One for each step of the architecture; not known where no path leads. NULL if the paths
     * contradict one another, as they can in assembly. */
    FrameShape *shapes;
    GArray *exits;
    GArray *prologues;       /* the addresses of calls of millicode that saves its return address */
    gboolean has_blind_exit; /* it may also jump through a pointer */
    gboolean returns;        /* to a caller, on some path of its own */
    gboolean is_handler;     /* it returns from an interrupt, so no call leads to it */
    gboolean moves_stack;    /* it returns with another stack pointer than it was called with */
    gboolean is_millicode;   /* it returns through the millicode link */
    gboolean undoes_frame;   /* it is millicode that functions end by jumping to */
} Flow;

Flow *flow_new(const Architecture *architecture, const Image *image, const Function *function);
void flow_free(Flow *flow);
