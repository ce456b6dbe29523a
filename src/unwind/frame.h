/* The shape of a function's stack frame at one instruction.
 *
 * Depths are bytes below the frame's address, which is the stack pointer on entry. */
#pragma once

#include <glib.h>

enum { DEPTH_UNKNOWN = G_MININT32 };

typedef enum { KEPT_NOWHERE, KEPT_IN_REGISTER, KEPT_ON_STACK } KeptKind;

/* Where something of the caller's is. */
typedef struct {
    KeptKind kind;
    gint32 depth; /* if it is on the stack */
} Kept;

typedef struct {
    gboolean known;
    gboolean is_root;      /* nothing calls it */
    gboolean is_handler;   /* only an interrupt does */
    gboolean is_millicode; /* the link register is its caller's */
    gint32 sp_depth;       /* unknown after alloca() or a variable-length array */
    gint32 fp_depth;       /* known while the frame pointer's register points into this frame */
    Kept return_address, callers_fp;
    gint32 saved_depth; /* the caller's registers fill the frame from its return address to here */
} FrameShape;
