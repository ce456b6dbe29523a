#include "unwind/flow.h"

#include "unwind/millicode.h"

/* Larger than any real function; it bounds the memory that a damaged symbol can ask for. */
enum { MAX_FUNCTION_BYTES = 1 << 20 };

typedef struct {
    guint32 address;
    FrameState state;
    /* The call that this path has just come back from, if it has done nothing since. Nothing marks
     * the calls that never return, so such a path gives way to any that contradicts it. */
    guint32 after_call;
    /* Behind a guard: how many instructions it has left, and a bit for each that does not run. */
    guint guarded, skipped;
} Path;

typedef struct {
    gboolean reached;
    gboolean followed;      /* paths have gone on from here in this state */
    gboolean never_returns; /* said of the call that ends here */
    gboolean is_data;       /* an instruction reads it */
    gboolean may_be_table;  /* nothing says where exactly a table of cases ends */
    gboolean is_within;     /* two instructions that were decoded as one */
    gboolean is_pointed_at; /* known only where the architecture pads with zeroes */
    guint32 after_call;     /* as in the first path to come here */
    FrameState state;
} Point;

typedef enum { GOING, RESTART, CONTRADICTED } Progress;

typedef struct {
    const Architecture *architecture;
    const Image *image;
    const Function *function;
    Flow *flow;
    Point *points;              /* one for each step */
    GArray *certain, *doubtful; /* Paths still to follow */
    Progress progress;
    gboolean looks_into_callees;
    /* What holds at every jump within the function whose target is computed. */
    gboolean has_table;
    FrameState at_tables;
    gboolean has_frameless_jump; /* which may be one of those, or else a tail call */
    guint32 last_pointer;        /* that the search for cases has come to */
} Survey;

static gboolean is_inside(const Survey *self, guint32 address)
{
    return address >= self->function->start && address < self->function->end;
}

static Point *point_at(const Survey *self, guint32 address)
{
    return &self->points[(address - self->function->start) / self->architecture->step];
}

/* With Arm's -pg, a function pushes its link register and calls this, which pops it. */
static gboolean pops_for_caller(const Function *function)
{
    return function && strstr(function->name, "__gnu_mcount_nc");
}

static Instruction decode_at(const Survey *self, guint32 address)
{
    const Architecture *architecture = self->architecture;
    Instruction instruction = architecture_decode(architecture, self->image, address);
    if (instruction.kind != OP_CALL ||
        !pops_for_caller(symbols_function_at(self->image->symbols, instruction.target)))
        return instruction;
    return (Instruction){OP_LOAD,
                         instruction.size,
                         .rn = architecture->sp,
                         .writeback = 4,
                         .registers = {(guint8)architecture->link},
                         .register_count = 1};
}

/* The paths are still followed to their ends, which can show the function to be a handler. */
static void contradict(Survey *self, gboolean moves_stack)
{
    if (self->progress == GOING)
        self->flow->moves_stack = moves_stack;
    self->progress = CONTRADICTED;
}

static gboolean is_data(const Survey *self, guint32 address)
{
    return point_at(self, address)->is_data || symbols_mark_data(self->image->symbols, address);
}

/* A raw image, or a stripped library, has no symbols that mark its data. */
static void note_data(Survey *self, const Instruction *instruction)
{
    gboolean is_table = instruction->kind == OP_JUMP_TABLE || instruction->kind == OP_JUMP_REGISTER;
    for (guint32 i = 0; i < instruction->data_bytes && is_inside(self, instruction->target + i);
         i++) {
        Point *point = point_at(self, instruction->target + i);
        *(is_table ? &point->may_be_table : &point->is_data) = TRUE;
    }
}

/* Handlers in assembly often share the code that restores the registers. */
static gboolean ends_handler(const Survey *self, guint32 address)
{
    enum { MOST_INSTRUCTIONS = 128 };
    for (guint count = 0; count < MOST_INSTRUCTIONS; count++) {
        Instruction next = decode_at(self, address);
        if ((next.kind >= OP_GUARD && next.kind != OP_BRANCH_IF) ||
            instruction_writes_pc(&next, self->architecture->pc))
            return next.kind == OP_LEAVE_HANDLER;
        address += next.size;
    }
    return FALSE;
}

static void leave(Survey *self, const FrameState *state, guint32 target)
{
    self->flow->is_handler |= !state_is_frameless(state) && ends_handler(self, target);
    Exit exit = {target, state_sp(state).kind == HELD_STACK && !state_is_frameless(state)};
    g_array_append_val(self->flow->exits, exit);
}

static void branch(Survey *self, const FrameState *state, guint32 target)
{
    if (!is_inside(self, target)) {
        leave(self, state, target);
        return;
    }
    Path path = {.address = target, .state = *state};
    path.state.registers[self->architecture->pc].kind = HELD_UNKNOWN;
    g_array_append_val(self->certain, path);
}

static void jump_through_table(Survey *self, const FrameState *state)
{
    if (self->has_table)
        state_join(&self->at_tables, state);
    else
        self->at_tables = *state;
    self->has_table = TRUE;
}

static void jump_to_loaded_pc(Survey *self, const FrameState *state)
{
    Held pc = state->registers[self->architecture->pc];
    gboolean frameless = state_is_frameless(state);
    if (pc.kind == HELD_CONSTANT) {
        branch(self, state,
               (guint32)object_run_address(
                   self->image->names, (guint32)pc.number & ~self->architecture->pointer_flags));
    } else if (pc.kind == HELD_RETURN_ADDRESS) {
        self->flow->returns = TRUE;
        if (!frameless && state_sp(state).kind == HELD_STACK)
            contradict(self, TRUE);
    } else if (state->return_slot || (!frameless && state_sp(state).kind == HELD_STACK)) {
        jump_through_table(self, state);
    } else {
        self->flow->has_blind_exit = self->has_frameless_jump = TRUE;
    }
}

static gboolean is_switch_helper(const Survey *self, guint32 address)
{
    const Function *callee = symbols_function_at(self->image->symbols, address);
    return callee && architecture_is_switch_helper(self->architecture, callee->name);
}

static Flow *find_flow(const Architecture *architecture, const Image *image,
                       const Function *function, gboolean looks_into_callees);

/* Compilers and people share the making and the undoing of frames in small helpers. */
static gboolean moves_stack(const Survey *self, guint32 address)
{
    enum { MOST_HELPER_BYTES = 64 };
    const Function *callee = symbols_function_at(self->image->symbols, address);
    if (!self->looks_into_callees || !callee || callee->start != address ||
        callee->end - address > MOST_HELPER_BYTES)
        return FALSE;
    Flow *flow = find_flow(self->architecture, self->image, callee, FALSE);
    gboolean moves = flow->moves_stack;
    flow_free(flow);
    return moves;
}

static void call(Survey *self, const Instruction *instruction, Path *path)
{
    if (instruction->kind == OP_CALL) {
        if (is_switch_helper(self, instruction->target)) {
            jump_through_table(self, &path->state);
            return;
        }
        if (moves_stack(self, instruction->target))
            path->state.registers[self->architecture->sp] = (Held){HELD_UNKNOWN, 0};
        /* Thumb-1 has no other long jump. */
        if (is_inside(self, instruction->target) && instruction->target != self->function->start)
            branch(self, &path->state, instruction->target);
    }
    path->after_call = path->address;
    if (is_inside(self, path->address) && !point_at(self, path->address)->never_returns)
        g_array_append_val(self->doubtful, *path);
}

/* Returns whether the path goes on behind the call. */
static gboolean call_millicode(Survey *self, const Instruction *instruction, Path *path)
{
    gboolean was_saved = path->state.return_slot != 0;
    if (!millicode_call(&path->state, self->image, instruction)) {
        self->flow->has_blind_exit = TRUE;
        return FALSE;
    }
    guint32 address = path->address - instruction->size;
    if (!was_saved && path->state.return_slot)
        g_array_append_val(self->flow->prologues, address);
    return TRUE;
}

/* A task's endless loop need not keep its return address, so it can meet its own start without it.
 */
static gboolean can_meet(const Point *point, const Path *path)
{
    return states_agree(&point->state, &path->state) &&
           (state_can_return(&point->state) == state_can_return(&path->state) ||
            !(path->after_call || point->after_call));
}

/* Records that `path` comes to its address. Returns whether there is anything new to follow. */
static gboolean arrive(Survey *self, Path *path)
{
    Point *point = point_at(self, path->address);
    if (!point->reached) {
        point->reached = TRUE;
        point->after_call = path->after_call;
        point->state = path->state;
    } else if (path->guarded || can_meet(point, path)) {
        if (state_join(&point->state, &path->state))
            point->followed = FALSE;
    } else {
        if (!path->after_call && point->after_call && self->progress == GOING) {
            point_at(self, point->after_call)->never_returns = TRUE;
            self->progress = RESTART;
        } else if (!path->after_call) {
            contradict(self, FALSE);
        }
        return FALSE;
    }
    /* The two ways past a guard stay apart, since they can have different frames. */
    if (path->guarded)
        return TRUE;
    gboolean is_new = !point->followed;
    point->followed = TRUE;
    path->state = point->state;
    return is_new;
}

/* Moves the path over one instruction. Returns FALSE if it does not go straight on. */
static gboolean step(Survey *self, Path *path)
{
    Instruction instruction = decode_at(self, path->address);
    note_data(self, &instruction);
    for (guint32 at = instruction.second; at && is_inside(self, path->address + at);
         at -= self->architecture->step)
        point_at(self, path->address + at)->is_within = TRUE;
    if (!path->guarded && instruction.skipped_if_not) {
        Path other = {path->address + instruction.size, path->state, 0, instruction.guarded - 1,
                      instruction.skipped_if_not >> 1};
        g_array_append_val(self->certain, other);
        path->guarded = instruction.guarded;
        path->skipped = instruction.skipped_if_run;
    }
    gboolean skipped = path->guarded && path->skipped & 1;
    path->guarded -= path->guarded ? 1 : 0;
    path->skipped >>= 1;
    path->address += instruction.size;
    if (instruction.kind != OP_NOP)
        path->after_call = 0;
    if (skipped)
        return TRUE;
    gboolean jumps = state_execute(&path->state, &instruction, self->image);
    /* Code that gives back more than it took was entered with a frame. */
    if (state_sp(&path->state).kind == HELD_STACK && state_sp(&path->state).number > 0) {
        if (!pops_for_caller(self->function))
            contradict(self, state_can_return(&path->state));
        return FALSE;
    }
    if (jumps) {
        jump_to_loaded_pc(self, &path->state);
        return FALSE;
    }
    switch (instruction.kind) {
    case OP_GUARD:
        path->guarded = instruction.guarded;
        path->skipped = ~(guint)instruction.value;
        g_array_append_val(self->certain, *path);
        path->skipped = ~path->skipped;
        return TRUE;
    case OP_BRANCH:
    case OP_BRANCH_IF:
        branch(self, &path->state, instruction.target);
        return instruction.kind == OP_BRANCH_IF;
    case OP_CALL:
    case OP_CALL_REGISTER:
        call(self, &instruction, path);
        return FALSE;
    case OP_CALL_MILLICODE:
        return call_millicode(self, &instruction, path);
    case OP_JUMP_TABLE:
        jump_through_table(self, &path->state);
        return FALSE;
    case OP_LEAVE_HANDLER:
        self->flow->is_handler = TRUE;
        return FALSE;
    default:
        return instruction.kind != OP_TRAP;
    }
}

static void follow(Survey *self, Path path)
{
    do {
        if (!is_inside(self, path.address)) {
            if (!path.after_call) /* assembly can run on into the next function */
                leave(self, &path.state, path.address);
            return;
        }
    } while (!is_data(self, path.address) && arrive(self, &path) && step(self, &path));
}

static void follow_all(Survey *self)
{
    while (self->progress != RESTART && (self->certain->len || self->doubtful->len)) {
        GArray *paths = self->certain->len ? self->certain : self->doubtful;
        Path path = g_array_index(paths, Path, paths->len - 1);
        g_array_set_size(paths, paths->len - 1);
        follow(self, path);
    }
}

/* A table has several in a row. One alone may be a number that looks like an address. */
static void note_case(guint32 linked, gpointer context)
{
    Survey *self = context;
    guint32 address = (guint32)object_run_address(self->image->names, linked);
    if (is_inside(self, address) && is_inside(self, self->last_pointer))
        point_at(self, address)->is_pointed_at = point_at(self, self->last_pointer)->is_pointed_at =
            TRUE;
    self->last_pointer = address;
}

static gboolean may_be_case(const Survey *self, guint32 address)
{
    const Point *point = point_at(self, address);
    if (self->architecture->pads_with_zeroes)
        return point->is_pointed_at;
    return !is_data(self, address) && (!point->may_be_table || point->reached);
}

/* Code that nothing else leads to is a target of the computed jumps, so no table has to be read. */
static void follow_tables(Survey *self)
{
    GArray *sections = self->image->code->sections;
    for (guint i = 0; self->has_table && self->architecture->pads_with_zeroes && i < sections->len;
         i++)
        if (g_array_index(sections, Section, i).loaded)
            self->architecture->find_pointers(&g_array_index(sections, Section, i), note_case,
                                              self);

    guint32 address = (guint32)self->function->start;
    while (is_inside(self, address) && self->has_table && self->progress == GOING) {
        if (!may_be_case(self, address)) {
            address += self->architecture->step;
            continue;
        }
        Instruction instruction = decode_at(self, address);
        if (!point_at(self, address)->reached &&
            (instruction.kind != OP_NOP || point_at(self, address)->is_pointed_at)) {
            FrameState state = self->at_tables;
            for (guint i = 0; i < self->architecture->pc; i++)
                if (state.registers[i].kind == HELD_CONSTANT)
                    state.registers[i] = (Held){HELD_UNKNOWN, 0};
            /* Jumps with different frames leave nothing to go by. */
            if (state_shape(&state).return_address.kind == KEPT_NOWHERE)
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
    g_array_set_size(self->flow->prologues, 0);
    self->flow->has_blind_exit = self->flow->returns = FALSE;
    self->has_table = self->has_frameless_jump = FALSE;
    self->progress = GOING;

    FrameState entry = state_on_entry(self->architecture);
    self->flow->undoes_frame =
        millicode_undoes_frame(&entry, self->image, (guint32)self->function->start);
    branch(self, &entry, (guint32)self->function->start);
    follow_all(self);
    if (self->has_frameless_jump && !self->has_table && self->function->is_sized)
        jump_through_table(self, &entry);
    follow_tables(self);
}

static Flow *find_flow(const Architecture *architecture, const Image *image,
                       const Function *function, gboolean looks_into_callees)
{
    Flow *flow = g_new0(Flow, 1);
    flow->exits = g_array_new(FALSE, FALSE, sizeof(Exit));
    flow->prologues = g_array_new(FALSE, FALSE, sizeof(guint32));
    flow->is_millicode = millicode_starts_at(architecture, image, (guint32)function->start);
    flow->has_blind_exit = TRUE;
    if (function->end - function->start > MAX_FUNCTION_BYTES || function->end > G_MAXUINT32)
        return flow;

    gsize count = (function->end - function->start + architecture->step - 1) / architecture->step;
    g_autofree Point *points = g_new0(Point, count);
    g_autoptr(GArray) certain = g_array_new(FALSE, FALSE, sizeof(Path));
    g_autoptr(GArray) doubtful = g_array_new(FALSE, FALSE, sizeof(Path));
    architecture = architecture_at(architecture, image, function->start);
    Survey self = {architecture, image,   function,          flow, points, certain,
                   doubtful,     RESTART, looks_into_callees};
    while (self.progress == RESTART)
        survey(&self, count);
    if (self.progress == CONTRADICTED) {
        flow->has_blind_exit = TRUE;
        return flow;
    }

    flow->shapes = g_new0(FrameShape, count);
    const Function *last = function;
    for (gsize i = 0; i < count; i++) {
        if (points[i].is_within)
            flow->shapes[i] = flow->shapes[i - 1];
        if (!points[i].reached)
            continue;
        flow->shapes[i] = state_shape(&points[i].state);
        /* Thumb-1 can only return through the caller's word. */
        if (flow->shapes[i].return_address.kind == KEPT_NOWHERE && pops_for_caller(function))
            flow->shapes[i].return_address = (Kept){KEPT_ON_STACK, 0};
        /* In assembly one function can lie within another, as libgcc's addition does within its
         * subtraction. */
        guint32 address = (guint32)(function->start + architecture->step * i);
        const Function *here = symbols_function_at(image->symbols, address);
        if (here && here != last)
            g_array_append_vals(flow->exits, &(Exit){address, FALSE}, 1);
        last = here;
    }
    return flow;
}

Flow *flow_new(const Architecture *architecture, const Image *image, const Function *function)
{
    return find_flow(architecture, image, function, TRUE);
}

void flow_free(Flow *flow)
{
    g_free(flow->shapes);
    g_array_unref(flow->exits);
    g_array_unref(flow->prologues);
    g_free(flow);
}
