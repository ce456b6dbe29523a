/* Reads recordings for a Schedule, and names the rows. */
#include "profile/waiting.h"

#include <string.h>

#include "profile/switches.h"
#include "recording/reader.h"
#include "util/error.h"
#include "util/text.h"

typedef struct {
    EventSink sink;
    Waiting *waiting;
    CpuFamily cpu;
    GHashTable *names; /* by a task's number */
    Switches switches;
} Loader;

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    (void)error;
    Loader *self = (Loader *)sink;
    switches_take(&self->switches, event);
    if (event->type == EVENT_TASK)
        g_hash_table_insert(self->names, g_memdup2(&event->task.id, sizeof(guint64)),
                            text_printable(event->task.name, -1, ""));
    else if (event->type == EVENT_METHOD)
        self->cpu = event->method.cpu;
    return TRUE;
}

static char *name_of(const Loader *self, const Account *account)
{
    if (account->figures.is_interrupt)
        return cpu_interrupt_name(self->cpu, (guint32)account->number);
    const char *name = g_hash_table_lookup(self->names, &account->number);
    return name ? g_strdup(name) : g_strdup_printf("task %" G_GUINT64_FORMAT, account->number);
}

/* The rows of several recordings are joined by their names. */
static void add_row(const Loader *self, const Account *account, GHashTable *rows)
{
    const WaitingRow *from = &account->figures;
    guint64 stretches = 0;
    for (Spent kind = 0; kind < SPENT_KINDS; kind++)
        stretches += from->spent[kind].count;
    if (!stretches)
        return;
    g_autofree char *name = name_of(self, account);
    char *key = g_strdup_printf("%d%s", from->is_interrupt, name);
    WaitingRow *row = g_hash_table_lookup(rows, key);
    if (!row) {
        row = g_new(WaitingRow, 1);
        *row = (WaitingRow){g_steal_pointer(&name), from->is_interrupt};
        g_ptr_array_add(self->waiting->rows, row);
    }
    g_hash_table_insert(rows, key, row);
    row->interrupted += from->interrupted;
    for (Spent kind = 0; kind < SPENT_KINDS; kind++) {
        row->spent[kind].total += from->spent[kind].total;
        row->spent[kind].count += from->spent[kind].count;
        row->spent[kind].longest = MAX(row->spent[kind].longest, from->spent[kind].longest);
    }
}

static gboolean load(Loader *self, const char *path, GHashTable *rows, Gauge *gauge, GError **error)
{
    RecordingHealth health;
    if (!recording_read(path, &self->sink, gauge, &health, error))
        return FALSE;
    if (!self->switches.has_switches)
        return fail(error,
                    "--waiting: %s has no task switches.\n"
                    "They come from the agent: give it a `clock`, and have the kernel call its "
                    "hooks, as kernels.md describes. `--by context` needs only samples.",
                    path);
    switches_finish(&self->switches);
    const GPtrArray *accounts = schedule_accounts(self->switches.schedule);
    for (guint i = 0; i < accounts->len; i++)
        add_row(self, accounts->pdata[i], rows);
    g_ptr_array_add(self->waiting->sources, text_printable(path, -1, ""));
    if (health.damaged || health.unfinished)
        g_ptr_array_add(self->waiting->warnings,
                        g_strdup_printf("%s %s, so some of its time is missing.", path,
                                        health.damaged ? "is damaged" : "was not finished"));
    return TRUE;
}

static gint compare_rows(gconstpointer first, gconstpointer second)
{
    const WaitingRow *a = *(WaitingRow *const *)first;
    const WaitingRow *b = *(WaitingRow *const *)second;
    double longer = b->spent[SPENT_RUNNING].total - a->spent[SPENT_RUNNING].total;
    gint order = a->is_interrupt - b->is_interrupt;
    order = order ? order : (longer > 0) - (longer < 0);
    return order ? order : strcmp(a->name, b->name);
}

static void row_free(gpointer row)
{
    g_free(((WaitingRow *)row)->name);
    g_free(row);
}

Waiting *waiting_load(char *const *paths, const Query *query, Gauge *gauge, GError **error)
{
    g_autoptr(Waiting) waiting = g_new0(Waiting, 1);
    waiting->rows = g_ptr_array_new_with_free_func(row_free);
    waiting->sources = g_ptr_array_new_with_free_func(g_free);
    waiting->warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *paths; paths++) {
        g_autoptr(GHashTable) names =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
        Loader loader = {{take}, waiting, .names = names};
        switches_init(&loader.switches, waiting, query, NULL);
        gboolean done = load(&loader, *paths, rows, gauge, error);
        switches_clear(&loader.switches);
        if (!done)
            return NULL;
    }
    if (waiting->dropped)
        g_ptr_array_add(waiting->warnings,
                        g_strdup("the agent dropped events, so the times are too short.\nUse a "
                                 "faster link, poll more often, raise MCUPERF_RING_BYTES, or "
                                 "leave out the hooks of frequent interrupts."));
    if (waiting->too_deep)
        g_ptr_array_add(waiting->warnings, waiting_explain_depth());
    g_ptr_array_sort(waiting->rows, compare_rows);
    return g_steal_pointer(&waiting);
}

char *waiting_explain_depth(void)
{
    return g_strdup_printf("interrupts nest more than %d deep, and deeper ones count for the one "
                           "that they interrupt.\nCheck that each handler that calls the hook for "
                           "its start also calls that for its end.",
                           MOST_NESTED);
}

void waiting_free(Waiting *self)
{
    g_ptr_array_unref(self->rows);
    g_ptr_array_unref(self->sources);
    g_ptr_array_unref(self->warnings);
    g_free(self);
}
