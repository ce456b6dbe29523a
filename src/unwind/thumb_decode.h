/* Decodes Thumb instructions as far as stack frames need: what each does to registers, to the
 * stack and to the flow of control. */
#pragma once

#include "util/cursor.h"

enum { THUMB_FP = 7, THUMB_SP = 13, THUMB_LR = 14, THUMB_PC = 15 };

typedef enum {
    THUMB_OTHER,         /* only `clobbers` matters */
    THUMB_NOP,           /* may be padding */
    THUMB_CONSTANT,      /* rd = value */
    THUMB_LITERAL,       /* rd = the word at `target` */
    THUMB_ADD,           /* rd = rn + value */
    THUMB_ADD_REGISTER,  /* rd = rn + value * rm */
    THUMB_MULTIPLY,      /* rd = rn * value */
    THUMB_ALIGN_8,       /* rd = rn & ~7 */
    THUMB_LOAD,          /* `registers` from rn + value upward; then rn += writeback */
    THUMB_STORE,         /* likewise */
    THUMB_IF_THEN,       /* `value` is its condition and mask */
    THUMB_BRANCH,        /* to `target` */
    THUMB_BRANCH_IF,     /* to `target`, or on */
    THUMB_CALL,          /* of `target` */
    THUMB_CALL_REGISTER, /* of rn */
    THUMB_JUMP_REGISTER, /* to rn */
    THUMB_JUMP_TABLE,    /* to somewhere in the same function */
    THUMB_TRAP,          /* does not go on */
} ThumbKind;

typedef struct {
    ThumbKind kind;
    guint size;
    guint rd, rn, rm;
    gint32 value, writeback;
    guint32 target;
    guint16 clobbers; /* a bit for each register that takes a value we do not follow */
    guint8 registers[16];
    guint register_count;
} ThumbInstruction;

/* Decodes the instruction that `code` starts with. It is a trap if the bytes run out. */
ThumbInstruction thumb_decode(Cursor code, guint32 address);
