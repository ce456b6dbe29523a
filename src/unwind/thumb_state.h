/* What is known of the registers and the stack at one instruction of a Thumb function. */
#pragma once

#include "image/image.h"
#include "unwind/frame.h"
#include "unwind/thumb_decode.h"

typedef enum {
    VALUE_UNKNOWN,
    VALUE_CONSTANT,
    VALUE_STACK, /* the frame's address plus `number` */
    VALUE_RETURN_ADDRESS,
    VALUE_CALLERS_FP,
} ValueKind;

typedef struct {
    ValueKind kind;
    gint32 number;
} Value;

typedef struct {
    /* The PC's is unknown, except straight after an instruction has loaded it. */
    Value registers[16];
    /* Where the two are saved, from the frame's address; 0 if they are not. */
    gint32 return_slot, fp_slot;
    gint32 saved_slot; /* the lowest of r4 and up that was pushed with the return address */
} ThumbState;

ThumbState thumb_state_on_entry(void);

/* Applies the instruction to registers and stack. Returns whether it loaded the PC. */
gboolean thumb_state_execute(ThumbState *state, const ThumbInstruction *instruction,
                             const Image *image);

/* Whether two paths can meet in these states, as they would in compiled code. */
gboolean thumb_states_agree(const ThumbState *a, const ThumbState *b);

/* Keeps in `state` only what holds in `other` too. Returns whether that changed it. */
gboolean thumb_state_join(ThumbState *state, const ThumbState *other);

/* Whether the function has taken nothing from the stack, or has given it all back. */
gboolean thumb_state_is_frameless(const ThumbState *state);

FrameShape thumb_state_shape(const ThumbState *state);
