/* Gives each task that an agent introduces one number and one name, whichever core or stream it is
 * met in, and in whatever order. */
#pragma once

#include "extra/events_wire.h"
#include "recording/event.h"
#include "util/cursor.h"

typedef struct AgentTasks AgentTasks;

/* What one stream has introduced since its last restatement. All zeroes is nothing. */
typedef struct {
    guint32 tasks[WIRE_MAX_TASK_SLOTS];
} TaskSlots;

/* `sink` must outlive the result. */
AgentTasks *agent_tasks_new(EventSink *sink);
void agent_tasks_free(AgentTasks *tasks);

/* Fills the slot that `introduction` names, and yields the task's name if that is news. */
gboolean agent_tasks_introduce(AgentTasks *tasks, TaskSlots *slots, Cursor introduction,
                               GError **error);

/* Gives TASK_UNKNOWN if none has been introduced there. */
static inline guint64 task_in_slot(const TaskSlots *slots, guint64 slot)
{
    return slot < WIRE_MAX_TASK_SLOTS && slots->tasks[slot] ? slots->tasks[slot] : TASK_UNKNOWN;
}
