/* Halts a Cortex-M through its own debug registers, for two trips to the probe and back.
 *
 * The stack pointer comes back while the other registers are still being read. The stack is asked
 * for at once, and the command that resumes the core goes out behind it. */
#include "capture/halt.h"
#include "target/cortex_m.h"
#include "util/error.h"

enum { RESUME_RETRIES = 16 };

/* DCRSR's numbers. */
static const guint32 selectors[ROLE_COUNT] = {
    [ROLE_PC] = 15, [ROLE_STATUS] = 16, [ROLE_LINK] = 14, [ROLE_FRAME] = 7, [ROLE_STACK] = 13};

/* Each comes as DHCSR, which says whether it was ready, and then its value. */
static void add_registers(Batch *batch, const Core *core, RegisterRole first, RegisterRole end)
{
    for (RegisterRole role = first; role < end; role++) {
        batch_add(batch, ACCESS_WRITE, core_place(core, DCRSR), selectors[role]);
        batch_add(batch, ACCESS_READ, core_place(core, DHCSR), 1);
        batch_add(batch, ACCESS_READ, core_place(core, DCRDR), 1);
    }
}

static gboolean take_registers(const Batch *batch, RegisterRole first, RegisterRole end, Stop *stop)
{
    const guint32 ready = DHCSR_HALTED | DHCSR_REGISTER_READY;
    const guint32 *words = batch_words(batch);
    for (RegisterRole role = first; !batch->fault && role < end; role++, words += 2) {
        stop->status.was_reset |= (words[0] & DHCSR_WAS_RESET) != 0;
        if ((words[0] & ready) != ready)
            return FALSE;
        stop->halted.registers[role] = words[1];
    }
    return !batch->fault;
}

static gboolean insist_on_resuming(const Core *core, guint32 running, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_WRITE, core_place(core, DHCSR), running);
    return port_recover(core->port, error) && port_run(core->port, batch, RESUME_RETRIES, error) &&
           (!batch->fault || fail(error, "core %u may be left halted: %s.\nReset the board.",
                                  core->number, fault_text(batch->fault)));
}

static gboolean stop_and_go(const Live *live, const Core *core, Stop *stop, GError **error)
{
    DebugPort *port = core->port;
    gboolean stacks = live->request->stacks;
    RegisterRole others = stacks ? ROLE_STACK : ROLE_LINK;
    guint32 running = DHCSR_KEY | DHCSR_ENABLE | stop->notes;
    Places context = live->tasks ? tasks_places(live->tasks, core) : (Places){0};
    g_autoptr(Batch) first = batch_new();
    g_autoptr(Batch) second = batch_new();
    batch_add(first, ACCESS_WRITE, core_place(core, DHCSR), running | DHCSR_HALT);
    add_registers(first, core, stacks ? ROLE_STACK : ROLE_STACK + 1, ROLE_STACK + 1);
    add_registers(second, core, ROLE_PC, others);
    batch_add_places(second, &context);

    guint64 began = live_now(live);
    if (!port_submit(port, first, error) || !port_submit(port, second, error) ||
        (stacks && !port_wait(port, first, error)))
        return FALSE;
    gboolean has_stack = stacks && take_registers(first, ROLE_STACK, ROLE_STACK + 1, stop);
    if (has_stack) {
        stop_plan_stack(live, core, stop, (guint32)stop->halted.registers[ROLE_STACK]);
        batch_add(stop->stack, ACCESS_READ, core_place(core, DHCSR), 1);
    }
    batch_add(stop->stack, ACCESS_WRITE, core_place(core, DHCSR), running);
    if (!port_submit(port, stop->stack, error) || !port_wait(port, stop->stack, error) ||
        (stop->stack->fault && !insist_on_resuming(core, running, error)))
        return FALSE;
    stop->ticks = live_now(live) - began;

    /* A reset lets the core go, and it then overwrites its stack. */
    if (has_stack && !stop->stack->fault) {
        guint32 last = batch_words(stop->stack)[stop->snapshot.count];
        has_stack = (last & DHCSR_HALTED) != 0;
        stop->status.was_reset |= (last & DHCSR_WAS_RESET) != 0;
    }
    stop->halted.has_registers =
        has_stack == stacks && take_registers(second, ROLE_PC, others, stop);
    if (stop->halted.has_registers && live->tasks)
        stop->context = tasks_context(live->tasks, core, batch_words(second) + 2 * others);
    return TRUE;
}

/* Halting needs the core's debug logic on, and leaves a mark in DFSR. */
static gboolean prepare(Core *core, GError **error)
{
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

static gboolean look(const Core *core, Stop *stop, gboolean *has_fault, GError **error)
{
    g_autoptr(Batch) state = batch_new();
    batch_add(state, ACCESS_READ, core_place(core, DHCSR), 1);
    if (!port_run(core->port, state, 0, error))
        return FALSE;
    *has_fault = state->fault != FAULT_NONE;
    guint32 control = *has_fault ? 0 : cortex_m_control(batch_words(state)[0]);
    stop->status = cortex_m_status(control);
    stop->notes = control & DHCSR_MASK_INTERRUPTS;
    return TRUE;
}

/* The vector table starts with it. */
static gboolean find_main_top(const Core *core, guint32 *top, GError **error)
{
    guint32 table = 0;
    return port_peek(core->port, core_place(core, VTOR), &table, error) &&
           port_peek(core->port, core_place(core, table), top, error);
}

const HaltDriver cortex_m_halting = {prepare, look, find_main_top, stop_and_go};
