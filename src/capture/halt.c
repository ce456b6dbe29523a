/* The `halt` method: stops the core for each sample. */
#include "capture/halt.h"

#include "capture/halt_xtensa.h"
#include "util/error.h"

enum { USUAL_HZ = 50, WORD = 4, PAGE_BYTES = 1024, MAIN_TOP_TICKS = TICKS_A_SECOND / 4 };

typedef struct {
    guint32 main_top;
    guint64 stale_at;
} Lane;

typedef struct {
    Live live;
    Lane *lanes; /* for each core */
    GArray *clues;
    Spans variables;
    guint64 halts, halted_ticks, longest_halt;
    gboolean has_ended;
} Halter;

/* NULL where only a server can halt it. */
static const HaltDriver *driver_of(const Core *core)
{
    static const HaltDriver *const drivers[CPU_COUNT] = {[CPU_CORTEX_M] = &cortex_m_halting};
    return drivers[core->kind->cpu];
}

/* A stack that is not known to end goes on to the limit, but RAM may not, and most ends of that are
 * whole pages. Where most stacks' tops are known, the rest get one page. */
void stop_plan_stack(const Live *live, const Core *core, Stop *stop, guint32 sp)
{
    const LiveRequest *request = live->request;
    guint32 top = stack_top_by_symbol(stop->variables, sp);
    gboolean is_main = sp <= stop->main_top && (top == 0 || top >= stop->main_top);
    top = is_main ? stop->main_top : top;
    sp -= stop->halted.windows.count ? WINDOWS_SPILL_BYTES : 0;
    guint32 bytes = top ? top - sp : stop->finds_tops ? PAGE_BYTES - sp % PAGE_BYTES : 0 - sp;
    stop->snapshot = (Snapshot){.cpu = core->kind->cpu,
                                .sp = sp,
                                .count = MIN(bytes, request->stack_bytes) / WORD,
                                .reaches_top = top && bytes <= request->stack_bytes};
    for (guint left = stop->snapshot.count, count = 0; left; left -= count, sp += count * WORD) {
        count = top ? left : MIN(left, (PAGE_BYTES - sp % PAGE_BYTES + WORD - 1) / WORD);
        batch_add(stop->stack, ACCESS_READ, core_place(core, sp), count);
    }
}

/* A server's reads before the one that faults are sound. */
static Snapshot snapshot_of(const Stop *stop, RegisterRole frame)
{
    Snapshot snapshot = stop->snapshot;
    if (stop->stack->fault) {
        snapshot.count = stop->finds_tops ? 0 : MIN(snapshot.count, stop->stack->words->len);
        snapshot.reaches_top = FALSE;
    }
    snapshot.link = (guint32)stop->halted.registers[ROLE_LINK];
    snapshot.frame_pointer = (guint32)stop->halted.registers[frame];
    snapshot.words = batch_words(stop->stack);
    return snapshot;
}

static gboolean lose(Halter *self, guint64 time, GError **error)
{
    self->live.faults++;
    return live_emit(&self->live, &(Event){EVENT_LOSS, .loss = {time, LOST_ON_LINK, 1}}, error);
}

static gboolean emit_stop(Halter *self, const Core *core, const Stop *stop, Sample sample,
                          GError **error)
{
    Live *live = &self->live;
    const guint64 *registers = stop->halted.registers;
    sample.pc = registers[ROLE_PC];
    RegisterRole frame = ROLE_FRAME;
    cpu_read_status(core->kind->cpu, registers[ROLE_STATUS], &sample.how.context.interrupt, &frame);
    sample.how.context.task = sample.how.context.interrupt ? 0 : stop->context.task;
    Evidence evidence;
    if (live->request->stacks) {
        Snapshot snapshot = snapshot_of(stop, frame);
        const Images *images = live->request->images;
        evidence = stop->halted.windows.count
                       ? windows_evidence(&stop->halted, &snapshot, images, self->clues)
                       : snapshot_evidence(&snapshot, images, self->clues);
        sample.evidence = &evidence;
    }
    live->faults += stop->stack->fault && (stop->finds_tops || !stop->stack->words->len);
    return (!live->tasks ||
            tasks_introduce(live->tasks, core, sample.how.context.task, live->sink, error)) &&
           live_emit(live, &(Event){EVENT_SAMPLE, .sample = sample}, error);
}

/* What can be seen without halting. A bootloader's main stack is another than its application's, so
 * its top is read again and again. */
static gboolean look(const Live *live, const Core *core, Lane *lane, Stop *stop,
                     gboolean *has_fault, GError **error)
{
    const HaltDriver *driver = driver_of(core);
    if (!driver)
        return TRUE;
    if (live->request->stacks && live_now(live) >= lane->stale_at) {
        lane->stale_at = live_now(live) + MAIN_TOP_TICKS;
        if (!driver->find_main_top(core, &lane->main_top, error))
            return FALSE;
    }
    stop->finds_tops = TRUE;
    stop->main_top = lane->main_top;
    return core->port->needs_halt || driver->look(core, stop, has_fault, error);
}

static gboolean stop_and_go(Halter *self, const Core *core, Stop *stop, GError **error)
{
    if (!(core->port->control ? stop_through_server : driver_of(core)->stop)(&self->live, core,
                                                                             stop, error)) {
        g_prefix_error(error, "%s", core->port->is_broken ? "the core may be left halted: " : "");
        return FALSE;
    }
    self->halts += stop->ticks ? 1 : 0;
    self->halted_ticks += stop->ticks;
    self->longest_halt = MAX(self->longest_halt, stop->ticks);
    self->has_ended = stop->halted.has_ended;
    return TRUE;
}

static gboolean take_sample(Halter *self, const Core *core, Lane *lane, GError **error)
{
    Live *live = &self->live;
    g_autoptr(Batch) stack = batch_new();
    Stop stop = {.variables = &self->variables, .stack = stack};
    gboolean has_fault = FALSE;
    if (!look(live, core, lane, &stop, &has_fault, error))
        return FALSE;
    Sample sample = {{.weight = 1, .core = core->number, .timing = TIME_EXACT}, live_now(live)};
    if (has_fault)
        return lose(self, sample.time, error) && live_recover(live, error);
    /* A halt would wake a core that sleeps, and resuming would start one that something else has
     * halted. */
    gboolean is_left_alone = stop.status.is_halted || stop.status.is_asleep;
    if ((!is_left_alone && !stop_and_go(self, core, &stop, error)) ||
        !live_account(live, live_now(live), stop.ticks / live->cores->len, 0, error))
        return FALSE;
    if (stop.status.was_reset) {
        *lane = (Lane){0};
        if (!live_note_reset(live, sample.time, error))
            return FALSE;
    }
    if (is_left_alone || stop.halted.was_stopped) {
        sample.how.state = stop.status.is_asleep ? STATE_ASLEEP : STATE_HALTED;
        return live_emit(live, &(Event){EVENT_SAMPLE, .sample = sample}, error);
    }
    return self->has_ended ||
           (stop.halted.has_registers ? emit_stop(self, core, &stop, sample, error)
                                      : lose(self, sample.time, error));
}

gboolean halt_check(const Core *core, gboolean stacks, GError **error)
{
    const RunControl *control = core->port->control;
    if (driver_of(core) || (control && (!stacks || control->gives_stacks)))
        return TRUE;
    if (control)
        return fail(error, "-g: mcuperf unwinds 32-bit Arm, RISC-V and Xtensa, and the server's "
                           "registers are of none of those.\nLeave -g out.");
    return fail(error, "--method halt is for Cortex-M only, unless a GDB server does the halting.\n"
                       "Leave it out to sample the PC without halting.");
}

static gboolean check_core(Live *live, Core *core, GError **error)
{
    return halt_check(core, live->request->stacks, error) &&
           (core->port->control || driver_of(core)->prepare(core, error));
}

static gboolean sample_all(Halter *self, guint32 rate_hz, GError **error)
{
    Live *live = &self->live;
    Pace pace = {TICKS_A_SECOND / rate_hz};
    for (gboolean goes_on = TRUE; goes_on && !self->has_ended;) {
        if (!live_await(live, &pace, &goes_on, error))
            return FALSE;
        for (guint i = 0; goes_on && i < live->cores->len; i++)
            if (!take_sample(self, live->cores->pdata[i], &self->lanes[i], error))
                return FALSE;
    }
    return !self->has_ended || live_notice(live, error, "the program has ended.");
}

gboolean halt_capture_run(Target *target, const LiveRequest *request, EventSink *sink,
                          GError **error)
{
    g_autoptr(GArray) clues = g_array_new(FALSE, FALSE, sizeof(Clue));
    g_autofree Lane *lanes = g_new0(Lane, target->cores->len);
    Halter self = {.lanes = lanes,
                   .clues = clues,
                   request->stacks ? variables_of(request->images) : spans_new(sizeof(Span))};
    Live *live = &self.live;
    RunControl *control = target->port->control;
    MethodEvent method = {method_name(METHOD_HALT),
                          .rate_hz = request->rate_hz ? request->rate_hz : USUAL_HZ,
                          .stratified = TRUE, .is_biased = control && control->is_biased};
    gboolean done = live_open(live, target, request, sink, check_core, error);
    const Core *first = done ? live->cores->pdata[0] : NULL;
    method.lacks_contexts =
        first && !request->tasks &&
        !cpu_read_status(first->kind->cpu, 0, &(guint32){0}, &(RegisterRole){0});
    done = done && live_start(live, method, error);
    if (done) {
        if (control)
            control->halted_us = 0;
        done = sample_all(&self, method.rate_hz, error);
        done &= live_finish(live, live_now(live), done ? error : NULL);
    }
    if (done && self.halts)
        done = live_notice(live, error, "a halt took up to %.2f ms, and %.2f ms on average.",
                           (double)self.longest_halt / 1e6,
                           (double)self.halted_ticks / (double)self.halts / 1e6);
    live_clear(live);
    spans_clear(&self.variables);
    return done;
}
