#include "capture/tasks.h"

#include "image/dwarf/layout.h"
#include "util/error.h"

enum { WORD = 4, MOST_NAME_BYTES = 32 };

struct Tasks {
    guint32 current;  /* the address of the first core's pointer; 0 if there is no kernel */
    guint32 per_core; /* from there to the next core's */
    guint cores;      /* that have one */
    guint32 name_offset, name_bytes; /* the latter is 0 if they have no names */
    GHashTable *names;               /* by task, as they were last yielded */
    GHashTable *fresh;               /* the tasks whose names have been read lately */
    guint64 last;
};

static void find_name(Tasks *self, Object *file, const char *type, const char *member)
{
    Layout layout;
    dwarf_find_layout(file, type, member, &layout);
    self->name_offset = (guint32)layout.offset;
    self->name_bytes = (guint32)MIN(layout.room, MOST_NAME_BYTES);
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
    find_name(self, file, "tskTaskControlBlock", "pcTaskName");
    return TRUE;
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
    find_name(self, file, "k_thread", "name");
    return TRUE;
}

Tasks *tasks_new(const Images *images, const Core *core, GError **error)
{
    if (!core->kind->has_live_memory || (core->chip && core->chip->hides_cache)) {
        (void)fail(error, "--tasks: the memory of this chip cannot be read while it runs.\n"
                          "Only the agent, inside the firmware, can tell its tasks.");
        return NULL;
    }
    Tasks *self = g_new0(Tasks, 1);
    self->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->fresh = g_hash_table_new(NULL, NULL);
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
    g_hash_table_unref(self->names);
    g_hash_table_unref(self->fresh);
    g_free(self);
}

const char *tasks_lack(const Tasks *self)
{
    if (!self->current)
        return "the images have neither FreeRTOS nor Zephyr, so only interrupts are told apart.";
    return self->name_bytes
               ? NULL
               : "DWARF does not say where a task's name is, so tasks go by their addresses.\n"
                 "Build the kernel with -g; Zephyr also needs CONFIG_THREAD_NAME.";
}

static gboolean has_task(const Tasks *self, const Core *core)
{
    return self->current && core->number < self->cores;
}

gboolean tasks_miss_core(const Tasks *self, const Core *core)
{
    return self->current && !has_task(self, core);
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
    if (task == self->last || !task || task == TASK_CHANGING || !self->name_bytes)
        return TRUE;
    self->last = task;
    if (!g_hash_table_add(self->fresh, GUINT_TO_POINTER((guint)task)))
        return TRUE;
    guint32 address = (guint32)task + self->name_offset;
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, (Place){core->base.bus, address - address % WORD},
              (address % WORD + self->name_bytes + WORD - 1) / WORD);
    if (!port_run(core->port, batch, 1, error))
        return FALSE;
    if (batch->fault)
        return TRUE;
    char name[MOST_NAME_BYTES + 1] = {0};
    for (guint i = 0; i < self->name_bytes; i++)
        name[i] = (char)batch_byte(batch, address % WORD + i);
    gpointer key = GUINT_TO_POINTER((guint)task);
    if (!name[0] || g_strcmp0(name, g_hash_table_lookup(self->names, key)) == 0)
        return TRUE;
    g_hash_table_insert(self->names, key, g_strdup(name));
    return sink->take(sink, &(Event){EVENT_TASK, .task = {task, name}}, error);
}

void tasks_forget(Tasks *self)
{
    g_hash_table_remove_all(self->fresh);
    self->last = 0;
}
