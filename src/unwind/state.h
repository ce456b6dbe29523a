/* What is known of the registers and the stack at one instruction of a function. */
#pragma once

#include "image/image.h"
#include "unwind/architecture.h"
#include "unwind/frame.h"

typedef enum {
    HELD_UNKNOWN,
    HELD_CONSTANT,
    HELD_STACK, /* the frame's address plus `number` */
    HELD_RETURN_ADDRESS,
    HELD_CALLERS_FP,
} HeldKind;

typedef struct {
    HeldKind kind;
    gint32 number;
} Held;

typedef struct {
    const Architecture *architecture;
    /* The PC's is unknown, except straight after an instruction has loaded it. */
    Held registers[MAX_REGISTERS];
    /* Where the two are saved, from the frame's address; 0 if they are not. */
    gint32 return_slot, fp_slot;
    gint32
        saved_slot; /* the lowest callee-saved register that was pushed with the return address */
} FrameState;

FrameState state_on_entry(const Architecture *architecture);

static inline Held state_sp(const FrameState *state)
{
    return state->registers[state->architecture->sp];
}

/* Applies the instruction to registers and stack. Returns whether it loaded the PC. */
gboolean state_execute(FrameState *state, const Instruction *instruction, const Image *image);

/* Whether two paths can meet in these states, as they would in compiled code. */
gboolean states_agree(const FrameState *a, const FrameState *b);

/* Whether the return address is still somewhere. */
gboolean state_can_return(const FrameState *state);

/* Keeps in `state` only what holds in `other` too. Returns whether that changed it. */
gboolean state_join(FrameState *state, const FrameState *other);

/* Whether the function has taken nothing from the stack, or has given it all back. */
gboolean state_is_frameless(const FrameState *state);

FrameShape state_shape(const FrameState *state);
