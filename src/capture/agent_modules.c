#include "capture/agent_modules.h"

/* The list is repeated now and then, since a damaged chunk of the recording can take it along. */
enum { REMINDERS_BETWEEN_EVENTS = 8, MOST_MODULES = 1024 };

static void module_clear(gpointer module)
{
    g_free((char *)((Module *)module)->name);
}

void agent_modules_clear(AgentModules *self)
{
    g_clear_pointer(&self->loaded, g_array_unref);
}

static gboolean emit(AgentModules *self, guint core, EventSink *sink, GError **error)
{
    self->reminders = 0;
    Event event = {EVENT_MODULES,
                   .modules = {core, self->loaded->len, (Module *)(void *)self->loaded->data}};
    return sink->take(sink, &event, error);
}

gboolean agent_modules_take_generation(AgentModules *self, guint core, guint32 generation,
                                       EventSink *sink, GError **error)
{
    gboolean is_new = generation != self->generation;
    self->generation = generation;
    if (!self->loaded || !self->loaded->len ||
        (!is_new && ++self->reminders < REMINDERS_BETWEEN_EVENTS))
        return TRUE;
    if (is_new)
        g_array_set_size(self->loaded, 0);
    return emit(self, core, sink, error);
}

gboolean agent_modules_take_module(AgentModules *self, guint core, Cursor note, EventSink *sink,
                                   GError **error)
{
    Module module = {.base = cursor_fixed(&note, 4)};
    module.size = cursor_fixed(&note, 4);
    if (!self->loaded) {
        self->loaded = g_array_new(FALSE, FALSE, sizeof(Module));
        g_array_set_clear_func(self->loaded, module_clear);
    }
    for (guint i = 0; i < self->loaded->len; i++)
        if (g_array_index(self->loaded, Module, i).base == module.base)
            return TRUE;
    if (note.overrun || self->loaded->len == MOST_MODULES)
        return TRUE;
    module.name = g_strndup((const char *)note.at, cursor_left(&note));
    g_array_append_val(self->loaded, module);
    return emit(self, core, sink, error);
}
