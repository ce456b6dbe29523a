/* What an agent says of its tasks and its modules, between its samples. */
#pragma once

#include "capture/agent_tasks.h"

typedef struct {
    guint kind; /* WIRE_NOTE_... */
    guint32 value;
    Cursor bytes;
} AgentNote;

typedef struct AgentNotes AgentNotes;

/* The arguments must outlive the result. */
AgentNotes *agent_notes_new(EventSink *sink, AgentTasks *tasks);
void agent_notes_free(AgentNotes *notes);

/* For when a core has restated, and has been reset. */
void agent_notes_restate(AgentNotes *notes, guint core);
gboolean agent_notes_reset(AgentNotes *notes, guint core, GError **error);

/* Ignores a note that is malformed, or of a kind that it does not know. */
gboolean agent_notes_take(AgentNotes *notes, guint core, const AgentNote *note, GError **error);

/* What a context on the wire stands for. */
Context agent_notes_context(const AgentNotes *notes, guint core, guint32 context);
