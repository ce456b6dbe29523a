/* Has a server halt the core, read its registers and resume it. */
#include "capture/halt.h"

static gboolean read_memory(const Live *live, const Core *core, Stop *stop, GError **error)
{
    if (live->request->stacks && stop->halted.registers[ROLE_STACK])
        stop_plan_stack(live, core, stop, (guint32)stop->halted.registers[ROLE_STACK]);
    if (!port_run(core->port, stop->stack, 0, error))
        return FALSE;
    if (!live->tasks)
        return TRUE;
    g_autoptr(Batch) batch = batch_new();
    Places context = tasks_places(live->tasks, core);
    batch_add_places(batch, &context);
    if (!port_run(core->port, batch, 0, error))
        return FALSE;
    stop->halted.has_registers = !batch->fault;
    if (!batch->fault)
        stop->context = tasks_context(live->tasks, core, batch_words(batch));
    return TRUE;
}

gboolean stop_through_server(const Live *live, const Core *core, Stop *stop, GError **error)
{
    RunControl *control = core->port->control;
    if (!control->halt(core->port, &stop->halted, error) ||
        (stop->halted.has_registers && !read_memory(live, core, stop, error)) ||
        !control->resume(core->port, error))
        return FALSE;
    stop->ticks = control->halted_us * TICKS_A_MICROSECOND;
    control->halted_us = 0;
    return TRUE;
}
