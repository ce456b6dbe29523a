#include "unwind/state.h"

static const Held unknown = {HELD_UNKNOWN, 0};

static gboolean same(Held a, Held b)
{
    return a.kind == b.kind && a.number == b.number;
}

static Held plus(Held value, guint32 amount)
{
    if (value.kind == HELD_CONSTANT || value.kind == HELD_STACK)
        return (Held){value.kind, (gint32)((guint32)value.number + amount)};
    return amount == 0 ? value : unknown;
}

FrameState state_on_entry(const Architecture *architecture)
{
    FrameState state = {architecture};
    state.registers[architecture->fp].kind = HELD_CALLERS_FP;
    state.registers[architecture->sp].kind = HELD_STACK;
    state.registers[architecture->link].kind = HELD_RETURN_ADDRESS;
    return state;
}

static Held result_of(const FrameState *state, const Instruction *instruction, const Image *image)
{
    Held rn = state->registers[instruction->rn];
    Held rm = state->registers[instruction->rm];
    guint32 operand = (guint32)instruction->value;
    switch (instruction->kind) {
    case OP_CONSTANT:
        return (Held){HELD_CONSTANT, instruction->value};
    case OP_LITERAL: {
        Cursor pool = image_bytes_at(image, instruction->target);
        Held value = {HELD_CONSTANT, (gint32)cursor_fixed(&pool, 4)};
        return pool.overrun ? unknown : value;
    }
    case OP_ADD:
        return plus(rn, operand);
    case OP_ADD_REGISTER:
        if (rm.kind == HELD_CONSTANT)
            return plus(rn, operand * (guint32)rm.number);
        return rn.kind == HELD_CONSTANT && operand == 1 ? plus(rm, (guint32)rn.number) : unknown;
    case OP_MULTIPLY:
        return rn.kind == HELD_CONSTANT
                   ? (Held){HELD_CONSTANT, (gint32)((guint32)rn.number * operand)}
                   : unknown;
    case OP_ALIGN_8: /* in the prologue of an `interrupt` function, whose stack is aligned */
        return same(rn, (Held){HELD_STACK, 0}) ? rn : unknown;
    default:
        return unknown;
    }
}

static void store(FrameState *state, const Instruction *instruction, Held address)
{
    gint32 saved_slot = 0;
    for (guint i = 0; i < instruction->register_count; i++, address = plus(address, 4)) {
        if (address.kind != HELD_STACK || address.number >= 0)
            return;
        HeldKind kind = state->registers[instruction->registers[i]].kind;
        if (!saved_slot &&
            (kind == HELD_RETURN_ADDRESS ||
             !(state->architecture->changed_by_calls >> instruction->registers[i] & 1)))
            saved_slot = address.number;
        if (kind == HELD_RETURN_ADDRESS && !state->return_slot) {
            state->return_slot = address.number;
            state->saved_slot = saved_slot;
        } else if (kind != HELD_RETURN_ADDRESS && state->return_slot == address.number) {
            state->return_slot = 0;
        }
        if (kind == HELD_CALLERS_FP && !state->fp_slot)
            state->fp_slot = address.number;
    }
}

static gboolean load(FrameState *state, const Instruction *instruction, Held address)
{
    gboolean jumps = FALSE;
    gboolean loads_sp = FALSE;
    for (guint i = 0; i < instruction->register_count; i++, address = plus(address, 4)) {
        Held value = unknown;
        if (address.kind == HELD_STACK && address.number < 0)
            value.kind = address.number == state->return_slot ? HELD_RETURN_ADDRESS
                         : address.number == state->fp_slot   ? HELD_CALLERS_FP
                                                              : HELD_UNKNOWN;
        state->registers[instruction->registers[i]] = value;
        jumps |= instruction->registers[i] == state->architecture->pc;
        /* An APCS frame has the caller's stack pointer just below the return address. */
        if (loads_sp && value.kind == HELD_RETURN_ADDRESS)
            state->registers[state->architecture->sp] = (Held){HELD_STACK, 0};
        loads_sp = instruction->registers[i] == state->architecture->sp;
    }
    return jumps;
}

gboolean state_execute(FrameState *state, const Instruction *instruction, const Image *image)
{
    Held *registers = state->registers;
    Held base = registers[instruction->rn];
    guint clobbers = instruction->clobbers;
    gboolean jumps = FALSE;
    switch (instruction->kind) {
    case OP_CONSTANT:
    case OP_LITERAL:
    case OP_ADD:
    case OP_ADD_REGISTER:
    case OP_MULTIPLY:
    case OP_ALIGN_8:
        registers[instruction->rd] = result_of(state, instruction, image);
        jumps = instruction->rd == state->architecture->pc;
        break;
    case OP_STORE:
        store(state, instruction, plus(base, (guint32)instruction->value));
        break;
    case OP_LOAD:
        jumps = load(state, instruction, plus(base, (guint32)instruction->value));
        break;
    case OP_CALL:
    case OP_CALL_REGISTER:
        clobbers = clobbers ? clobbers : state->architecture->changed_by_calls;
        break;
    case OP_JUMP_REGISTER:
        registers[state->architecture->pc] = base;
        jumps = TRUE;
        break;
    default:
        break;
    }
    if (instruction->writeback)
        registers[instruction->rn] = plus(base, (guint32)instruction->writeback);
    for (guint i = 0; i < state->architecture->pc; i++)
        if (clobbers >> i & 1)
            registers[i] = unknown;

    /* An interrupt overwrites whatever lies below the stack pointer. */
    Held sp = state_sp(state);
    if (sp.kind == HELD_STACK && state->return_slot < sp.number)
        state->return_slot = 0;
    if (sp.kind == HELD_STACK && state->fp_slot < sp.number)
        state->fp_slot = 0;
    return jumps;
}

gboolean state_can_return(const FrameState *state)
{
    for (guint i = 0; i < state->architecture->pc; i++)
        if (state->registers[i].kind == HELD_RETURN_ADDRESS)
            return TRUE;
    return state->return_slot != 0;
}

gboolean states_agree(const FrameState *a, const FrameState *b)
{
    guint fp = a->architecture->fp;
    Held a_sp = state_sp(a);
    Held b_sp = state_sp(b);
    gboolean same_fp =
        a->registers[fp].kind == HELD_STACK && same(a->registers[fp], b->registers[fp]);
    gboolean same_sp = a_sp.kind != HELD_STACK || b_sp.kind != HELD_STACK || same(a_sp, b_sp);
    return (same_sp || same_fp) && a->return_slot == b->return_slot;
}

static gboolean join_slot(gint32 *slot, gint32 other)
{
    gboolean changes = *slot && *slot != other;
    if (changes)
        *slot = 0;
    return changes;
}

gboolean state_join(FrameState *state, const FrameState *other)
{
    gboolean changed = join_slot(&state->return_slot, other->return_slot);
    changed |= join_slot(&state->fp_slot, other->fp_slot);
    changed |= join_slot(&state->saved_slot, other->saved_slot);
    for (guint i = 0; i < state->architecture->pc; i++) {
        if (state->registers[i].kind != HELD_UNKNOWN &&
            !same(state->registers[i], other->registers[i])) {
            state->registers[i] = unknown;
            changed = TRUE;
        }
    }
    return changed;
}

gboolean state_is_frameless(const FrameState *state)
{
    return same(state_sp(state), (Held){HELD_STACK, 0});
}

static gint32 depth_of(Held value)
{
    return value.kind == HELD_STACK ? (gint32)(0 - (guint32)value.number) : DEPTH_UNKNOWN;
}

static Kept kept(gint32 slot, gboolean in_register)
{
    if (slot)
        return (Kept){KEPT_ON_STACK, depth_of((Held){HELD_STACK, slot})};
    return (Kept){in_register ? KEPT_IN_REGISTER : KEPT_NOWHERE, 0};
}

FrameShape state_shape(const FrameState *state)
{
    const Held *registers = state->registers;
    return (FrameShape){
        .known = TRUE,
        .sp_depth = depth_of(state_sp(state)),
        .fp_depth = depth_of(registers[state->architecture->fp]),
        .return_address = kept(state->return_slot,
                               registers[state->architecture->link].kind == HELD_RETURN_ADDRESS),
        .saved_depth = depth_of((Held){HELD_STACK, state->saved_slot}),
        .callers_fp =
            kept(state->fp_slot, registers[state->architecture->fp].kind == HELD_CALLERS_FP),
    };
}
