/* The `halt` method, for Cortex-M: stops the core for each sample, for one trip to the probe and
 * back.
 *
 * The stack pointer comes back while the other registers are still being read. The stack is asked
 * for at once, and the command that resumes the core goes out behind it. */
#include "capture/live.h"
#include "capture/snapshot.h"
#include "target/cortex_m.h"
#include "util/error.h"

enum { USUAL_HZ = 50, WORD = 4, RESUME_RETRIES = 16, PAGE_BYTES = 1024 };
enum { REGISTER_FP = 7, REGISTER_SP = 13, REGISTER_LR = 14, REGISTER_PC = 15, REGISTER_XPSR = 16 };

/* Each register comes as DHCSR, which says whether it was ready, and then its value. */
enum { AT_SP = 1, AT_PC = 1, AT_XPSR = 3, AT_LR = 5, AT_FP = 7 };

typedef struct {
    Live live;
    GArray *clues;
    guint64 halts, halted_ticks, longest_halt;
} Halter;

static void add_register(Batch *batch, const Core *core, guint32 number)
{
    batch_add(batch, ACCESS_WRITE, core_place(core, DCRSR), number);
    batch_add(batch, ACCESS_READ, core_place(core, DHCSR), 1);
    batch_add(batch, ACCESS_READ, core_place(core, DCRDR), 1);
}

static gboolean has_registers(const Batch *batch, guint count)
{
    const guint32 ready = DHCSR_HALTED | DHCSR_REGISTER_READY;
    for (guint i = 0; !batch->fault && i < count; i++)
        if ((batch_words(batch)[2 * i] & ready) != ready)
            return FALSE;
    return !batch->fault;
}

/* What was seen of a core just before it was halted. */
typedef struct {
    guint32 control;  /* DHCSR */
    guint32 main_top; /* of the main stack */
} Outlook;

/* A stack that is not known to end goes on to the limit, but RAM may not. Most ends are whole
 * pages. */
static Snapshot plan_stack(const Halter *self, guint32 sp, guint32 main_top)
{
    const LiveRequest *request = self->live.request;
    guint32 top = stack_top_by_symbol(request->images, sp);
    gboolean is_main = sp <= main_top && (top == 0 || top >= main_top);
    top = is_main ? main_top : top;
    guint32 bytes = top ? top - sp : PAGE_BYTES - sp % PAGE_BYTES;
    return (Snapshot){.sp = sp,
                      .count = MIN(bytes, request->stack_bytes) / WORD,
                      .reaches_top = top && bytes <= request->stack_bytes};
}

static gboolean resume(const Core *core, guint32 running, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_WRITE, core_place(core, DHCSR), running);
    return port_recover(core->port, error) && port_run(core->port, batch, RESUME_RETRIES, error) &&
           (!batch->fault || fail(error, "core %u may be left halted: %s.\nReset the board.",
                                  core->number, fault_text(batch->fault)));
}

typedef struct {
    Batch *stop, *registers, *stack;
    Snapshot snapshot;
} Halt;

static void halt_clear(Halt *halt)
{
    batch_free(halt->stop);
    batch_free(halt->registers);
    batch_free(halt->stack);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Halt, halt_clear)

/* Whatever fault comes, the core runs again when this returns. */
static gboolean stop_and_go(Halter *self, const Core *core, Outlook outlook, Halt *halt,
                            GError **error)
{
    DebugPort *port = core->port;
    gboolean stacks = self->live.request->stacks;
    guint32 running = DHCSR_KEY | DHCSR_ENABLE | (outlook.control & DHCSR_MASK_INTERRUPTS);
    batch_add(halt->stop, ACCESS_WRITE, core_place(core, DHCSR), running | DHCSR_HALT);
    add_register(halt->stop, core, REGISTER_SP);
    const guint32 numbers[] = {REGISTER_PC, REGISTER_XPSR, REGISTER_LR, REGISTER_FP};
    for (guint i = 0; i < (stacks ? 4 : 2); i++)
        add_register(halt->registers, core, numbers[i]);
    if (self->live.tasks) {
        Places context = tasks_places(self->live.tasks, core);
        batch_add_places(halt->registers, &context);
    }
    if (!port_submit(port, halt->stop, error) || !port_submit(port, halt->registers, error) ||
        (stacks && !port_wait(port, halt->stop, error)))
        return FALSE;
    if (stacks && has_registers(halt->stop, 1))
        halt->snapshot = plan_stack(self, batch_words(halt->stop)[AT_SP], outlook.main_top);
    batch_add(halt->stack, ACCESS_READ, core_place(core, halt->snapshot.sp), halt->snapshot.count);
    batch_add(halt->stack, ACCESS_WRITE, core_place(core, DHCSR), running);
    return port_submit(port, halt->stack, error) && port_wait(port, halt->stack, error) &&
           (!halt->stack->fault || resume(core, running, error));
}

static gboolean emit_halt(Halter *self, const Core *core, Halt *halt, Event *event, GError **error)
{
    Live *live = &self->live;
    guint count = live->request->stacks ? 4 : 2;
    const guint32 *registers = batch_words(halt->registers);
    if (!has_registers(halt->stop, 1) || !has_registers(halt->registers, count)) {
        live->faults++;
        return live_emit(live, &(Event){EVENT_LOSS, .loss = {event->sample.time, LOST_ON_LINK, 1}},
                         error);
    }
    Sample *sample = &event->sample;
    sample->pc = registers[AT_PC];
    if (live->tasks)
        sample->how.context = tasks_context(live->tasks, core, registers + 2 * count);
    sample->how.context.interrupt = registers[AT_XPSR] & EXCEPTION_NUMBER_BITS;
    sample->how.context.task = sample->how.context.interrupt ? 0 : sample->how.context.task;
    Evidence evidence;
    if (live->request->stacks) {
        Snapshot snapshot = halt->stack->fault ? (Snapshot){halt->snapshot.sp} : halt->snapshot;
        snapshot.link = registers[AT_LR];
        snapshot.frame_pointer = registers[AT_FP];
        snapshot.words = batch_words(halt->stack);
        evidence = snapshot_evidence(&snapshot, live->request->images, self->clues);
        sample->evidence = &evidence;
    }
    live->faults += halt->stack->fault ? 1 : 0;
    gboolean emitted = (!live->tasks || tasks_introduce(live->tasks, core, sample->how.context.task,
                                                        live->sink, error)) &&
                       live_emit(live, event, error);
    sample->evidence = NULL;
    return emitted;
}

/* The vector table starts with the top of the main stack, which is 0 if that cannot be read. */
static gboolean find_main_top(const Core *core, guint32 *top, GError **error)
{
    guint32 table = 0;
    return port_peek(core->port, core_place(core, VTOR), &table, error) &&
           port_peek(core->port, core_place(core, table), top, error);
}

static gboolean look(const Live *live, const Core *core, Outlook *outlook, gboolean *has_fault,
                     GError **error)
{
    g_autoptr(Batch) state = batch_new();
    batch_add(state, ACCESS_READ, core_place(core, DHCSR), 1);
    if ((live->request->stacks && !find_main_top(core, &outlook->main_top, error)) ||
        !port_run(core->port, state, 0, error))
        return FALSE;
    *has_fault = state->fault != FAULT_NONE;
    outlook->control = *has_fault ? 0 : batch_words(state)[0];
    return TRUE;
}

static gboolean take_sample(Halter *self, const Core *core, GError **error)
{
    Live *live = &self->live;
    Outlook outlook = {0};
    gboolean has_fault = FALSE;
    if (!look(live, core, &outlook, &has_fault, error))
        return FALSE;
    Event event = {
        EVENT_SAMPLE,
        .sample = {{.weight = 1, .core = core->number, .timing = TIME_EXACT}, live_now(live)}};
    if (has_fault) {
        live->faults++;
        return live_emit(live, &(Event){EVENT_LOSS, .loss = {event.sample.time, LOST_ON_LINK, 1}},
                         error) &&
               live_recover(live, error);
    }
    if (outlook.control & DHCSR_WAS_RESET && !live_note_reset(live, event.sample.time, error))
        return FALSE;
    /* A halt would wake a core that sleeps, and resuming would start one that something else has
     * halted. */
    if (outlook.control & (DHCSR_HALTED | DHCSR_ASLEEP)) {
        event.sample.how.state = outlook.control & DHCSR_HALTED ? STATE_HALTED : STATE_ASLEEP;
        return live_emit(live, &event, error) && live_account(live, event.sample.time, 0, 0, error);
    }
    g_auto(Halt) halt = {batch_new(), batch_new(), batch_new()};
    if (!stop_and_go(self, core, outlook, &halt, error)) {
        g_prefix_error(error, "%s", core->port->is_broken ? "the core may be left halted: " : "");
        return FALSE;
    }
    guint64 halted = live_now(live) - event.sample.time;
    self->halts++;
    self->halted_ticks += halted;
    self->longest_halt = MAX(self->longest_halt, halted);
    return emit_halt(self, core, &halt, &event, error) &&
           live_account(live, live_now(live), halted / live->cores->len, 0, error);
}

/* Halting needs the core's debug logic on, and leaves a mark in DFSR. */
static gboolean check_core(Live *live, Core *core, GError **error)
{
    (void)live;
    if (core->kind != &cortex_m_kind)
        return fail(
            error,
            "--method halt is for Cortex-M only.\nLeave it out to sample the PC without halting.");
    guint32 control = 0;
    guint32 causes = 0;
    if (!core_read(core, DHCSR, &control, error) || !core_read(core, DFSR, &causes, error))
        return FALSE;
    if (!(causes & DFSR_HALTED))
        changes_note(core->changes, core_place(core, DFSR), DFSR_HALTED);
    return control & DHCSR_ENABLE ||
           changes_write(core->changes, core_place(core, DHCSR), DHCSR_KEY | DHCSR_ENABLE,
                         core_place(core, DHCSR), DHCSR_KEY, error);
}

static gboolean sample_all(Halter *self, guint32 rate_hz, GError **error)
{
    Live *live = &self->live;
    Pace pace = {TICKS_A_SECOND / rate_hz};
    for (gboolean goes_on = TRUE; goes_on;) {
        if (!live_await(live, &pace, &goes_on, error))
            return FALSE;
        for (guint i = 0; goes_on && i < live->cores->len; i++)
            if (!take_sample(self, live->cores->pdata[i], error))
                return FALSE;
    }
    return TRUE;
}

gboolean halt_capture_run(Target *target, const LiveRequest *request, EventSink *sink,
                          GError **error)
{
    g_autoptr(GArray) clues = g_array_new(FALSE, FALSE, sizeof(Clue));
    Halter self = {.clues = clues};
    Live *live = &self.live;
    MethodEvent method = {"halt", .rate_hz = request->rate_hz ? request->rate_hz : USUAL_HZ,
                          .stratified = TRUE};
    gboolean done = live_open(live, target, request, sink, check_core, error) &&
                    live_start(live, method, error);
    if (done) {
        done = sample_all(&self, method.rate_hz, error);
        done &= live_finish(live, live_now(live), done ? error : NULL);
    }
    if (done && self.halts)
        done = live_notice(live, error, "a halt took up to %.2f ms, and %.2f ms on average.",
                           (double)self.longest_halt / 1e6,
                           (double)self.halted_ticks / (double)self.halts / 1e6);
    live_clear(live);
    return done;
}
