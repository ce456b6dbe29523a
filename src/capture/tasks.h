/* Which task runs, from a kernel's own variables: FreeRTOS's and Zephyr's. */
#pragma once

#include "target/core.h"

typedef struct Tasks Tasks;

/* `core` is any of those that are sampled. Returns NULL on failure. */
Tasks *tasks_new(const Images *images, const Core *core, GError **error);
void tasks_free(Tasks *tasks);

/* Says what cannot be had from these images, or returns NULL. */
const char *tasks_lack(const Tasks *tasks);

/* Whether there is a kernel, but it has no task for this core. */
gboolean tasks_miss_core(const Tasks *tasks, const Core *core);

/* The words that give a core's context. */
Places tasks_places(const Tasks *tasks, const Core *core);
Context tasks_context(const Tasks *tasks, const Core *core, const guint32 *words);

/* Reads the name of a task that it has not met, and yields it if it is new. */
gboolean tasks_introduce(Tasks *tasks, const Core *core, guint64 task, EventSink *sink,
                         GError **error);

/* Has every name read again, since a new task can take the place of one that has ended. */
void tasks_forget(Tasks *tasks);
