#include "unwind/thumb_state.h"

/* The Arm procedure call standard lets a callee change r0 to r3, r12 and LR. */
enum { CHANGED_BY_CALLS = 0xF | 1 << 12 | 1 << THUMB_LR, FIRST_CALLEE_SAVED = 4 };

static const Value unknown = {VALUE_UNKNOWN, 0};

static gboolean same(Value a, Value b)
{
    return a.kind == b.kind && a.number == b.number;
}

static Value plus(Value value, guint32 amount)
{
    if (value.kind == VALUE_CONSTANT || value.kind == VALUE_STACK)
        return (Value){value.kind, (gint32)((guint32)value.number + amount)};
    return amount == 0 ? value : unknown;
}

ThumbState thumb_state_on_entry(void)
{
    return (ThumbState){.registers = {[THUMB_FP] = {VALUE_CALLERS_FP, 0},
                                      [THUMB_SP] = {VALUE_STACK, 0},
                                      [THUMB_LR] = {VALUE_RETURN_ADDRESS, 0}}};
}

static Value result_of(const ThumbState *state, const ThumbInstruction *instruction,
                       const Image *image)
{
    Value rn = state->registers[instruction->rn];
    Value rm = state->registers[instruction->rm];
    guint32 operand = (guint32)instruction->value;
    switch (instruction->kind) {
    case THUMB_CONSTANT:
        return (Value){VALUE_CONSTANT, instruction->value};
    case THUMB_LITERAL: {
        Cursor pool = image_bytes_at(image, instruction->target);
        Value value = {VALUE_CONSTANT, (gint32)cursor_fixed(&pool, 4)};
        return pool.overrun ? unknown : value;
    }
    case THUMB_ADD:
        return plus(rn, operand);
    case THUMB_ADD_REGISTER:
        if (rm.kind == VALUE_CONSTANT)
            return plus(rn, operand * (guint32)rm.number);
        return rn.kind == VALUE_CONSTANT && operand == 1 ? plus(rm, (guint32)rn.number) : unknown;
    case THUMB_MULTIPLY:
        return rn.kind == VALUE_CONSTANT
                   ? (Value){VALUE_CONSTANT, (gint32)((guint32)rn.number * operand)}
                   : unknown;
    case THUMB_ALIGN_8: /* in the prologue of an `interrupt` function, whose stack is aligned */
        return same(rn, (Value){VALUE_STACK, 0}) ? rn : unknown;
    default:
        return unknown;
    }
}

static void store(ThumbState *state, const ThumbInstruction *instruction, Value address)
{
    gint32 saved_slot = 0;
    for (guint i = 0; i < instruction->register_count; i++, address = plus(address, 4)) {
        if (address.kind != VALUE_STACK || address.number >= 0)
            return;
        ValueKind kind = state->registers[instruction->registers[i]].kind;
        if (!saved_slot && instruction->registers[i] >= FIRST_CALLEE_SAVED)
            saved_slot = address.number;
        if (kind == VALUE_RETURN_ADDRESS && !state->return_slot) {
            state->return_slot = address.number;
            state->saved_slot = saved_slot;
        } else if (kind != VALUE_RETURN_ADDRESS && state->return_slot == address.number) {
            state->return_slot = 0;
        }
        if (kind == VALUE_CALLERS_FP && !state->fp_slot)
            state->fp_slot = address.number;
    }
}

static gboolean load(ThumbState *state, const ThumbInstruction *instruction, Value address)
{
    gboolean jumps = FALSE;
    for (guint i = 0; i < instruction->register_count; i++, address = plus(address, 4)) {
        Value value = unknown;
        if (address.kind == VALUE_STACK && address.number < 0)
            value.kind = address.number == state->return_slot ? VALUE_RETURN_ADDRESS
                         : address.number == state->fp_slot   ? VALUE_CALLERS_FP
                                                              : VALUE_UNKNOWN;
        state->registers[instruction->registers[i]] = value;
        jumps |= instruction->registers[i] == THUMB_PC;
    }
    return jumps;
}

gboolean thumb_state_execute(ThumbState *state, const ThumbInstruction *instruction,
                             const Image *image)
{
    Value *registers = state->registers;
    Value base = registers[instruction->rn];
    guint clobbers = instruction->clobbers;
    gboolean jumps = FALSE;
    switch (instruction->kind) {
    case THUMB_CONSTANT:
    case THUMB_LITERAL:
    case THUMB_ADD:
    case THUMB_ADD_REGISTER:
    case THUMB_MULTIPLY:
    case THUMB_ALIGN_8:
        registers[instruction->rd] = result_of(state, instruction, image);
        jumps = instruction->rd == THUMB_PC;
        break;
    case THUMB_STORE:
        store(state, instruction, plus(base, (guint32)instruction->value));
        break;
    case THUMB_LOAD:
        jumps = load(state, instruction, plus(base, (guint32)instruction->value));
        break;
    case THUMB_CALL:
    case THUMB_CALL_REGISTER:
        clobbers = CHANGED_BY_CALLS;
        break;
    case THUMB_JUMP_REGISTER:
        registers[THUMB_PC] = base;
        jumps = TRUE;
        break;
    default:
        break;
    }
    if (instruction->writeback)
        registers[instruction->rn] = plus(base, (guint32)instruction->writeback);
    for (guint i = 0; i < THUMB_PC; i++)
        if (clobbers >> i & 1)
            registers[i] = unknown;

    /* An interrupt overwrites whatever lies below the stack pointer. */
    Value sp = registers[THUMB_SP];
    if (sp.kind == VALUE_STACK && state->return_slot < sp.number)
        state->return_slot = 0;
    if (sp.kind == VALUE_STACK && state->fp_slot < sp.number)
        state->fp_slot = 0;
    return jumps;
}

static gboolean can_return(const ThumbState *state)
{
    for (guint i = 0; i < THUMB_PC; i++)
        if (state->registers[i].kind == VALUE_RETURN_ADDRESS)
            return TRUE;
    return state->return_slot != 0;
}

gboolean thumb_states_agree(const ThumbState *a, const ThumbState *b)
{
    Value a_sp = a->registers[THUMB_SP];
    Value b_sp = b->registers[THUMB_SP];
    gboolean same_fp = a->registers[THUMB_FP].kind == VALUE_STACK &&
                       same(a->registers[THUMB_FP], b->registers[THUMB_FP]);
    gboolean same_sp = a_sp.kind != VALUE_STACK || b_sp.kind != VALUE_STACK || same(a_sp, b_sp);
    return (same_sp || same_fp) && a->return_slot == b->return_slot &&
           can_return(a) == can_return(b);
}

static gboolean join_slot(gint32 *slot, gint32 other)
{
    gboolean changes = *slot && *slot != other;
    if (changes)
        *slot = 0;
    return changes;
}

gboolean thumb_state_join(ThumbState *state, const ThumbState *other)
{
    gboolean changed = join_slot(&state->return_slot, other->return_slot);
    changed |= join_slot(&state->fp_slot, other->fp_slot);
    changed |= join_slot(&state->saved_slot, other->saved_slot);
    for (guint i = 0; i < THUMB_PC; i++) {
        if (state->registers[i].kind != VALUE_UNKNOWN &&
            !same(state->registers[i], other->registers[i])) {
            state->registers[i] = unknown;
            changed = TRUE;
        }
    }
    return changed;
}

gboolean thumb_state_is_frameless(const ThumbState *state)
{
    return same(state->registers[THUMB_SP], (Value){VALUE_STACK, 0});
}

static gint32 depth_of(Value value)
{
    return value.kind == VALUE_STACK ? (gint32)(0 - (guint32)value.number) : DEPTH_UNKNOWN;
}

static Kept kept(gint32 slot, gboolean in_register)
{
    if (slot)
        return (Kept){KEPT_ON_STACK, depth_of((Value){VALUE_STACK, slot})};
    return (Kept){in_register ? KEPT_IN_REGISTER : KEPT_NOWHERE, 0};
}

FrameShape thumb_state_shape(const ThumbState *state)
{
    const Value *registers = state->registers;
    return (FrameShape){
        .known = TRUE,
        .sp_depth = depth_of(registers[THUMB_SP]),
        .fp_depth = depth_of(registers[THUMB_FP]),
        .return_address =
            kept(state->return_slot, registers[THUMB_LR].kind == VALUE_RETURN_ADDRESS),
        .saved_depth = depth_of((Value){VALUE_STACK, state->saved_slot}),
        .callers_fp = kept(state->fp_slot, registers[THUMB_FP].kind == VALUE_CALLERS_FP),
    };
}
