#include "capture/agent_notes.h"

#include "core/wire.h"

struct AgentNotes {
    EventSink *sink;
};

AgentNotes *agent_notes_new(EventSink *sink)
{
    AgentNotes *self = g_new0(AgentNotes, 1);
    self->sink = sink;
    return self;
}

void agent_notes_free(AgentNotes *self)
{
    g_free(self);
}

void agent_notes_restate(AgentNotes *self, guint core)
{
    (void)self;
    (void)core;
}

void agent_notes_reset(AgentNotes *self, guint core)
{
    (void)self;
    (void)core;
}

gboolean agent_notes_take(AgentNotes *self, guint core, const AgentNote *note, GError **error)
{
    (void)self;
    (void)core;
    (void)note;
    (void)error;
    return TRUE;
}

Context agent_notes_context(const AgentNotes *self, guint core, guint32 context)
{
    (void)self;
    (void)core;
    return context < WIRE_CONTEXT_TASK ? (Context){.interrupt = context}
                                       : (Context){.task = TASK_UNKNOWN};
}
