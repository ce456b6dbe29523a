/* The other end of agent/extra/modules.c: which modules one core has said are loaded. */
#pragma once

#include "recording/event.h"
#include "util/cursor.h"

/* All 0 to begin with. */
typedef struct {
    guint32 generation;
    guint reminders; /* of the generation, since the last event */
    GArray *loaded;  /* Module, or NULL */
} AgentModules;

void agent_modules_clear(AgentModules *modules);

/* Each yields an event if what is loaded has changed. */
gboolean agent_modules_take_generation(AgentModules *modules, guint core, guint32 generation,
                                       EventSink *sink, GError **error);
gboolean agent_modules_take_module(AgentModules *modules, guint core, Cursor note, EventSink *sink,
                                   GError **error);
