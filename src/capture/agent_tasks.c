#include "capture/agent_tasks.h"

#include <string.h>

#include "util/map.h"

/* No stream lags another by more of one control block's tasks. */
enum { LIVES_KEPT = 256 };

/* The number of the last ending in a control block, or the highest that it can have been. */
typedef struct {
    guint64 number;
    gboolean is_exact;
} Life;

typedef struct {
    guint32 id;
    Life life;
    const char *name; /* the firmware's, which may be empty */
} Task;

struct AgentTasks {
    EventSink *sink;
    Map blocks;            /* address -> GArray of Task, as they were met */
    GHashTable *namesakes; /* name -> how many have had it */
    GStringChunk *names;
    guint32 count;
};

AgentTasks *agent_tasks_new(EventSink *sink)
{
    AgentTasks *self = g_new0(AgentTasks, 1);
    self->sink = sink;
    self->namesakes = g_hash_table_new(g_str_hash, g_str_equal);
    self->names = g_string_chunk_new(1024);
    return self;
}

void agent_tasks_free(AgentTasks *self)
{
    map_clear(&self->blocks, (GDestroyNotify)g_array_unref);
    g_hash_table_unref(self->namesakes);
    g_string_chunk_free(self->names);
    g_free(self);
}

static gboolean can_be(const Task *task, Life life, const char *name)
{
    if (life.is_exact && task->life.is_exact)
        return life.number == task->life.number; /* it may have been renamed */
    if (*name && *task->name && strcmp(name, task->name) != 0)
        return FALSE;
    if (life.is_exact)
        return life.number <= task->life.number;
    return !task->life.is_exact || task->life.number <= life.number;
}

static guint64 earliest(const Task *task)
{
    return task->life.is_exact ? task->life.number : 0;
}

/* With no news of an ending, a block still has the latest task that it is known to have had. */
static Task *find(GArray *tasks, Life life, const char *name)
{
    Task *best = NULL;
    for (guint i = 0; i < tasks->len; i++) {
        Task *task = &g_array_index(tasks, Task, i);
        if (can_be(task, life, name) && (!best || earliest(task) >= earliest(best)))
            best = task;
    }
    return best;
}

/* Reports have a row for each name, so namesakes are numbered. */
static gboolean announce(AgentTasks *self, const Task *task, guint32 block, GError **error)
{
    g_autofree char *address = g_strdup_printf("task 0x%08x", block);
    char *name = g_string_chunk_insert_const(self->names, *task->name ? task->name : address);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(self->namesakes, name));
    count += !count && strcmp(name, "thread") == 0; /* which is the row of code in no task */
    char *label = name;
    /* A task can be called what another's number would make it. */
    for (count++; count > 1; count++) {
        g_autofree char *numbered = g_strdup_printf("%s #%u", name, count);
        label = g_string_chunk_insert_const(self->names, numbered);
        if (!g_hash_table_contains(self->namesakes, label))
            break;
    }
    g_hash_table_insert(self->namesakes, label, GUINT_TO_POINTER(1));
    g_hash_table_insert(self->namesakes, name, GUINT_TO_POINTER(count));
    return self->sink->take(self->sink, &(Event){EVENT_TASK, .task = {task->id, label}}, error);
}

static GArray *tasks_of(AgentTasks *self, guint32 block)
{
    GArray *tasks = map_get(&self->blocks, block, 0);
    if (!tasks) {
        tasks = g_array_new(FALSE, FALSE, sizeof(Task));
        map_add(&self->blocks, block, 0, tasks);
    }
    if (tasks->len > LIVES_KEPT)
        g_array_remove_index(tasks, 0);
    return tasks;
}

gboolean agent_tasks_introduce(AgentTasks *self, TaskSlots *slots, Cursor in, GError **error)
{
    Cursor place = cursor_split(&in, 1 + 4);
    if (!place.at)
        return TRUE;
    guint64 slot = cursor_fixed(&place, 1);
    guint32 block = (guint32)cursor_fixed(&place, 4);
    guint64 code = cursor_varint(&in);
    Life life = {code >> 1, (code & WIRE_LIFE_IS_EXACT) != 0};
    if (in.overrun || slot >= WIRE_MAX_TASK_SLOTS)
        return TRUE;
    g_autofree char *name = g_strndup((const char *)in.at, cursor_left(&in));

    GArray *tasks = tasks_of(self, block);
    Task *task = find(tasks, life, name);
    gboolean is_news = !task || (*name && strcmp(name, task->name) != 0);
    if (!task) {
        g_array_append_vals(tasks, &(Task){++self->count, life}, 1);
        task = &g_array_index(tasks, Task, tasks->len - 1);
    }
    if (life.is_exact)
        task->life = life;
    slots->tasks[slot] = task->id;
    if (!is_news)
        return TRUE;
    task->name = g_string_chunk_insert_const(self->names, name);
    return announce(self, task, block, error);
}
