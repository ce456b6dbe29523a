/* From a sample's evidence to its call stack. A caller is given only where it is certain. */
#pragma once

#include "image/images.h"
#include "recording/event.h"

typedef struct {
    guint64 address;        /* the PC, or a call */
    gboolean function_only; /* the function is certain, but not the place in it */
} StackFrame;

typedef enum {
    STACK_COMPLETE,  /* it ends at the reset handler, an interrupt handler or a stack's top */
    STACK_UNREAD,    /* the agent did not send the rest */
    STACK_AMBIGUOUS, /* a frame of variable size has more than one possible caller */
    STACK_BROKEN,    /* a frame is not understood, or its caller is in no known code */
    STACK_END_COUNT,
} StackEnd;

typedef struct Unwinder Unwinder;

/* `images` must outlive the result. */
Unwinder *unwinder_new(CpuFamily cpu, const Images *images);
void unwinder_free(Unwinder *unwinder);

/* Fills `frames` with StackFrames, the innermost first. `sample` has evidence. */
StackEnd unwind(Unwinder *unwinder, const Sample *sample, GArray *frames);
