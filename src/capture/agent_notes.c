#include "capture/agent_notes.h"

#include "capture/agent_modules.h"
#include "core/wire.h"

struct AgentNotes {
    EventSink *sink;
    AgentModules modules[WIRE_MAX_CORES];
    AgentTasks *tasks;
    TaskSlots slots[WIRE_MAX_CORES];
};

AgentNotes *agent_notes_new(EventSink *sink, AgentTasks *tasks)
{
    AgentNotes *self = g_new0(AgentNotes, 1);
    self->sink = sink;
    self->tasks = tasks;
    return self;
}

void agent_notes_free(AgentNotes *self)
{
    for (guint core = 0; core < WIRE_MAX_CORES; core++)
        agent_modules_clear(&self->modules[core]);
    g_free(self);
}

void agent_notes_restate(AgentNotes *self, guint core)
{
    self->slots[core] = (TaskSlots){0};
}

gboolean agent_notes_reset(AgentNotes *self, guint core, GError **error)
{
    return agent_modules_take_generation(&self->modules[core], core, 0, self->sink, error);
}

gboolean agent_notes_take(AgentNotes *self, guint core, const AgentNote *note, GError **error)
{
    if (note->kind == WIRE_NOTE_MODULES)
        return agent_modules_take_generation(&self->modules[core], core, note->value, self->sink,
                                             error);
    if (note->kind == WIRE_NOTE_MODULE)
        return agent_modules_take_module(&self->modules[core], core, note->bytes, self->sink,
                                         error);
    if (note->kind == WIRE_NOTE_TASK)
        return agent_tasks_introduce(self->tasks, &self->slots[core], note->bytes, error);
    return TRUE;
}

Context agent_notes_context(const AgentNotes *self, guint core, guint32 context)
{
    if (context < WIRE_CONTEXT_TASK)
        return (Context){.interrupt = context};
    return (Context){.task = task_in_slot(&self->slots[core], context - WIRE_CONTEXT_TASK)};
}
