#include "capture/tasks.h"

#include "image/dwarf/layout.h"
#include "util/error.h"

enum { WORD = 4, MOST_NAME_BYTES = 32 };

struct Tasks {
    guint32 current;  /* the address of the first core's pointer; 0 if there is no kernel */
    guint32 per_core; /* from there to the next core's */
    guint cores;      /* that have one */
    gboolean has_names;
    guint32 name_offset;
    GHashTable *known;
    guint64 last;
};

static gboolean find_name(Tasks *self, Object *file, const char *type, const char *member)
{
    Layout layout;
    self->has_names = dwarf_find_layout(file, type, member, &layout);
    self->name_offset = (guint32)layout.offset;
    return TRUE;
}

static gboolean find_freertos(Tasks *self, Object *file)
{
    const RawSymbol *current = object_find_symbol(file, "pxCurrentTCBs");
    current = current ? current : object_find_symbol(file, "pxCurrentTCB");
    if (!current)
        return FALSE;
    self->current = (guint32)current->address;
    self->per_core = WORD;
    self->cores = (guint)MAX(current->size / WORD, 1);
    return find_name(self, file, "tskTaskControlBlock", "pcTaskName");
}

static gboolean find_zephyr(Tasks *self, Object *file)
{
    const RawSymbol *kernel = object_find_symbol(file, "_kernel");
    Layout cpus;
    Layout current;
    if (!kernel || !dwarf_find_layout(file, "z_kernel", "cpus", &cpus) ||
        !dwarf_find_layout(file, "_cpu", "current", &current))
        return FALSE;
    self->current = (guint32)(kernel->address + cpus.offset + current.offset);
    self->per_core = (guint32)current.whole_size;
    self->cores = (guint)MAX(cpus.room / MAX(current.whole_size, 1), 1);
    return find_name(self, file, "k_thread", "name");
}

Tasks *tasks_new(const Images *images, const Core *core, GError **error)
{
    if (!core->kind->has_live_memory) {
        (void)fail(error, "--tasks: the memory of this chip cannot be read while it runs.\n"
                          "Only the agent, inside the firmware, can tell its tasks.");
        return NULL;
    }
    Tasks *self = g_new0(Tasks, 1);
    self->known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < images->all->len; i++) {
        Object *file = ((const Image *)images->all->pdata[i])->names;
        if (find_freertos(self, file) || find_zephyr(self, file))
            break;
    }
    if (self->current || core->exception.address)
        return self;
    (void)fail(error, "--tasks: the images have neither FreeRTOS's pxCurrentTCB, nor Zephyr's "
                      "_kernel with its DWARF.");
    tasks_free(self);
    return NULL;
}

void tasks_free(Tasks *self)
{
    g_hash_table_unref(self->known);
    g_free(self);
}

const char *tasks_lack(const Tasks *self)
{
    if (!self->current)
        return "the images have neither FreeRTOS nor Zephyr, so only interrupts are told apart.";
    return self->has_names
               ? NULL
               : "DWARF does not say where a task's name is, so tasks go by their addresses.\n"
                 "Build the kernel with -g; Zephyr also needs CONFIG_THREAD_NAME.";
}

static gboolean has_task(const Tasks *self, const Core *core)
{
    return self->current && core->number < self->cores;
}

Places tasks_places(const Tasks *self, const Core *core)
{
    Places places = {0};
    if (has_task(self, core))
        places.places[places.count++] =
            (Place){core->base.bus, self->current + core->number * self->per_core};
    if (core->exception.address)
        places.places[places.count++] = core->exception;
    return places;
}

Context tasks_context(const Tasks *self, const Core *core, const guint32 *words)
{
    Context context = {.task = has_task(self, core) ? *words++ : 0};
    context.interrupt = core->exception.address ? *words & core->exception_mask : 0;
    context.task = context.interrupt ? 0 : context.task;
    return context;
}

gboolean tasks_introduce(Tasks *self, const Core *core, guint64 task, EventSink *sink,
                         GError **error)
{
    if (task == self->last || !task || task == TASK_CHANGING || !self->has_names)
        return TRUE;
    self->last = task;
    if (!g_hash_table_add(self->known, GUINT_TO_POINTER((guint)task)))
        return TRUE;
    guint32 address = (guint32)task + self->name_offset;
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, (Place){core->base.bus, address - address % WORD},
              MOST_NAME_BYTES / WORD + 1);
    if (!port_run(core->port, batch, 1, error))
        return FALSE;
    if (batch->fault)
        return TRUE;
    char name[MOST_NAME_BYTES + 1] = {0};
    for (guint i = 0, at = address % WORD; i < MOST_NAME_BYTES; i++, at++)
        name[i] = (char)(batch_words(batch)[at / WORD] >> 8 * (at % WORD));
    return !name[0] || sink->take(sink, &(Event){EVENT_TASK, .task = {task, name}}, error);
}

void tasks_forget(Tasks *self)
{
    g_hash_table_remove_all(self->known);
    self->last = 0;
}
