#include "unwind/thumb_flow.h"

#include "unwind/thumb_state.h"

/* Larger than any real function; it bounds the memory that a damaged symbol can ask for. */
enum { MAX_FUNCTION_BYTES = 1 << 20 };

typedef struct {
    guint32 address;
    ThumbState state;
    /* The call that this path has just come back from, if it has done nothing since. Nothing marks
     * the calls that never return, so such a path gives way to any that contradicts it. */
    guint32 after_call;
    /* Inside an IT block: Arm's ITSTATE, and whether the condition in its odd form holds. */
    guint it_state;
    gboolean odd_holds;
} Path;

typedef struct {
    gboolean reached;
    gboolean followed;      /* paths have gone on from here in this state */
    gboolean never_returns; /* said of the call that ends here */
    guint32 after_call;     /* as in the first path to come here */
    ThumbState state;
} Point;

typedef enum { GOING, RESTART, CONTRADICTED } Progress;

typedef struct {
    const Image *image;
    const Function *function;
    ThumbFlow *flow;
    Point *points;              /* one for each halfword */
    GArray *certain, *doubtful; /* Paths still to follow */
    Progress progress;
    /* What holds at every jump within the function whose target is computed. */
    gboolean has_table;
    ThumbState at_tables;
} Survey;

static gboolean is_inside(const Survey *self, guint32 address)
{
    return address >= self->function->start && address < self->function->end;
}

static Point *point_at(const Survey *self, guint32 address)
{
    return &self->points[(address - self->function->start) / 2];
}

static ThumbInstruction decode_at(const Survey *self, guint32 address)
{
    return thumb_decode(image_bytes_at(self->image, address), address);
}

static void branch(Survey *self, const ThumbState *state, guint32 target)
{
    if (!is_inside(self, target)) {
        g_array_append_val(self->flow->exits, target);
        return;
    }
    Path path = {.address = target, .state = *state};
    path.state.registers[THUMB_PC].kind = VALUE_UNKNOWN;
    g_array_append_val(self->certain, path);
}

static void jump_through_table(Survey *self, const ThumbState *state)
{
    if (self->has_table)
        thumb_state_join(&self->at_tables, state);
    else
        self->at_tables = *state;
    self->has_table = TRUE;
}

static void jump_to_loaded_pc(Survey *self, const ThumbState *state)
{
    Value pc = state->registers[THUMB_PC];
    gboolean frameless = thumb_state_is_frameless(state);
    if (pc.kind == VALUE_CONSTANT) {
        branch(self, state, (guint32)pc.number & ~1U);
    } else if (pc.kind == VALUE_RETURN_ADDRESS) {
        if (!frameless && state->registers[THUMB_SP].kind == VALUE_STACK)
            self->progress = CONTRADICTED;
    } else if (state->return_slot ||
               (!frameless && state->registers[THUMB_SP].kind == VALUE_STACK)) {
        jump_through_table(self, state);
    } else {
        self->flow->has_blind_exit = TRUE;
    }
}

/* GCC's Thumb-1 switch calls a helper, which reads a table behind the call and returns to a case.
 */
static gboolean is_switch_helper(const Survey *self, guint32 address)
{
    const Function *callee = symbols_function_at(self->image->symbols, address);
    return callee && g_str_has_prefix(callee->name, "__gnu_thumb1_case_");
}

static void call(Survey *self, const ThumbInstruction *instruction, Path *path)
{
    if (instruction->kind == THUMB_CALL) {
        if (is_switch_helper(self, instruction->target)) {
            jump_through_table(self, &path->state);
            return;
        }
        /* Thumb-1 has no other long jump. */
        if (is_inside(self, instruction->target) && instruction->target != self->function->start)
            branch(self, &path->state, instruction->target);
    }
    path->after_call = path->address;
    if (is_inside(self, path->address) && !point_at(self, path->address)->never_returns)
        g_array_append_val(self->doubtful, *path);
}

/* Records that `path` comes to its address. Returns whether there is anything new to follow. */
static gboolean arrive(Survey *self, Path *path)
{
    Point *point = point_at(self, path->address);
    if (!point->reached) {
        point->reached = TRUE;
        point->after_call = path->after_call;
        point->state = path->state;
    } else if (path->it_state || thumb_states_agree(&point->state, &path->state)) {
        if (thumb_state_join(&point->state, &path->state))
            point->followed = FALSE;
    } else {
        if (!path->after_call && point->after_call) {
            point_at(self, point->after_call)->never_returns = TRUE;
            self->progress = RESTART;
        } else if (!path->after_call) {
            self->progress = CONTRADICTED;
        }
        return FALSE;
    }
    /* The two ways through an IT block stay apart, since they can have different frames. */
    if (path->it_state)
        return TRUE;
    gboolean is_new = !point->followed;
    point->followed = TRUE;
    path->state = point->state;
    return is_new;
}

/* Moves the path over one instruction. Returns FALSE if it does not go straight on. */
static gboolean step(Survey *self, Path *path)
{
    ThumbInstruction instruction = decode_at(self, path->address);
    gboolean skipped = path->it_state && (gboolean)(path->it_state >> 4 & 1) != path->odd_holds;
    path->it_state =
        path->it_state & 7 ? (path->it_state & 0xE0) | (path->it_state << 1 & 0x1F) : 0;
    path->address += instruction.size;
    if (instruction.kind != THUMB_NOP)
        path->after_call = 0;
    if (skipped)
        return TRUE;
    if (thumb_state_execute(&path->state, &instruction, self->image)) {
        jump_to_loaded_pc(self, &path->state);
        return FALSE;
    }
    switch (instruction.kind) {
    case THUMB_IF_THEN:
        path->it_state = (guint)instruction.value;
        path->odd_holds = TRUE;
        g_array_append_val(self->certain, *path);
        path->odd_holds = FALSE;
        return TRUE;
    case THUMB_BRANCH:
    case THUMB_BRANCH_IF:
        branch(self, &path->state, instruction.target);
        return instruction.kind == THUMB_BRANCH_IF;
    case THUMB_CALL:
    case THUMB_CALL_REGISTER:
        call(self, &instruction, path);
        return FALSE;
    case THUMB_JUMP_TABLE:
        jump_through_table(self, &path->state);
        return FALSE;
    default:
        return instruction.kind != THUMB_TRAP;
    }
}

static void follow(Survey *self, Path path)
{
    do {
        if (!is_inside(self, path.address)) {
            if (!path.after_call) /* assembly can run on into the next function */
                g_array_append_val(self->flow->exits, path.address);
            return;
        }
    } while (!symbols_mark_data(self->image->symbols, path.address) && arrive(self, &path) &&
             step(self, &path));
}

static void follow_all(Survey *self)
{
    while (self->progress == GOING && (self->certain->len || self->doubtful->len)) {
        GArray *paths = self->certain->len ? self->certain : self->doubtful;
        Path path = g_array_index(paths, Path, paths->len - 1);
        g_array_set_size(paths, paths->len - 1);
        follow(self, path);
    }
}

/* Code that nothing else leads to is a target of the computed jumps, so no table has to be read. */
static void follow_tables(Survey *self)
{
    guint32 address = (guint32)self->function->start;
    while (is_inside(self, address) && self->has_table && self->progress == GOING) {
        if (symbols_mark_data(self->image->symbols, address)) {
            address += 2;
            continue;
        }
        ThumbInstruction instruction = decode_at(self, address);
        if (!point_at(self, address)->reached && instruction.kind != THUMB_NOP) {
            ThumbState state = self->at_tables;
            for (guint i = 0; i < THUMB_PC; i++)
                if (state.registers[i].kind == VALUE_CONSTANT)
                    state.registers[i] = (Value){VALUE_UNKNOWN, 0};
            /* Jumps with different frames leave nothing to go by. */
            if (thumb_state_shape(&state).return_address.kind == KEPT_NOWHERE)
                return;
            branch(self, &state, address);
            follow_all(self);
        }
        address += instruction.size;
    }
}

static void survey(Survey *self, gsize count)
{
    for (gsize i = 0; i < count; i++)
        self->points[i] = (Point){.never_returns = self->points[i].never_returns};
    g_array_set_size(self->certain, 0);
    g_array_set_size(self->doubtful, 0);
    g_array_set_size(self->flow->exits, 0);
    self->flow->has_blind_exit = self->has_table = FALSE;
    self->progress = GOING;

    ThumbState entry = thumb_state_on_entry();
    branch(self, &entry, (guint32)self->function->start);
    follow_all(self);
    follow_tables(self);
}

ThumbFlow *thumb_flow_new(const Image *image, const Function *function)
{
    ThumbFlow *flow = g_new0(ThumbFlow, 1);
    flow->exits = g_array_new(FALSE, FALSE, sizeof(guint32));
    flow->has_blind_exit = TRUE;
    if (function->end - function->start > MAX_FUNCTION_BYTES || function->end > G_MAXUINT32)
        return flow;

    gsize count = (function->end - function->start + 1) / 2;
    g_autofree Point *points = g_new0(Point, count);
    g_autoptr(GArray) certain = g_array_new(FALSE, FALSE, sizeof(Path));
    g_autoptr(GArray) doubtful = g_array_new(FALSE, FALSE, sizeof(Path));
    Survey self = {image, function, flow, points, certain, doubtful, .progress = RESTART};
    while (self.progress == RESTART)
        survey(&self, count);
    if (self.progress == CONTRADICTED) {
        flow->has_blind_exit = TRUE;
        return flow;
    }

    flow->shapes = g_new0(FrameShape, count);
    const Function *last = function;
    for (gsize i = 0; i < count; i++) {
        if (!points[i].reached)
            continue;
        flow->shapes[i] = thumb_state_shape(&points[i].state);
        /* In assembly one function can lie within another, as libgcc's addition does within its
         * subtraction. */
        guint32 address = (guint32)(function->start + 2 * i);
        const Function *here = symbols_function_at(image->symbols, address);
        if (here != last)
            g_array_append_val(flow->exits, address);
        last = here;
    }
    return flow;
}

void thumb_flow_free(ThumbFlow *flow)
{
    g_free(flow->shapes);
    g_array_unref(flow->exits);
    g_free(flow);
}
