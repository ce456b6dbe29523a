#include "profile/profile.h"

#include <string.h>

Profile *profile_new(const Query *query)
{
    Profile *self = g_new0(Profile, 1);
    self->query = *query;
    census_init(&self->census);
    rows_init(&self->rows, &query->grouping);
    self->root.children = g_ptr_array_new();
    self->sources = g_ptr_array_new_with_free_func(g_free);
    self->warnings = g_ptr_array_new_with_free_func(g_free);
    return self;
}

static void node_free(gpointer node)
{
    g_ptr_array_unref(((Node *)node)->children);
    g_free(node);
}

void profile_free(Profile *self)
{
    map_clear(&self->nodes, node_free);
    g_ptr_array_unref(self->root.children);
    rows_clear(&self->rows);
    census_clear(&self->census);
    g_ptr_array_unref(self->sources);
    g_ptr_array_unref(self->warnings);
    g_free(self);
}

/* Goes from `parent` to its child for `row`, and adds `weight` to that. */
static Node *descend(Profile *self, Node *parent, Row *row, guint64 weight)
{
    /* A call within one file, say, is no step in a tree of files. */
    if (row == parent->row && !row->function)
        return parent;
    Node *node = map_get(&self->nodes, (guintptr)parent, (guintptr)row);
    if (!node) {
        node = g_new0(Node, 1);
        node->row = row;
        node->children = g_ptr_array_new();
        g_ptr_array_add(parent->children, node);
        map_add(&self->nodes, (guintptr)parent, (guintptr)row, node);
    }
    tally_add(&self->census, &node->total, weight);
    return node;
}

static Node *descend_to_gap(Profile *self, Node *parent, guint64 weight)
{
    return descend(self, parent, rows_marker(&self->rows, "[incomplete]"), weight);
}

static void add_to_tree(Profile *self, Row *const *path, guint depth, gboolean is_incomplete,
                        guint64 weight)
{
    Node *node = is_incomplete ? descend_to_gap(self, &self->root, weight) : &self->root;
    for (guint i = depth; i > 0; i--)
        node = descend(self, node, path[i - 1], weight);
    tally_add(&self->census, &node->self, weight);
}

/* A recursive callee's path starts at its innermost frame, so the sample counts once. */
static void add_to_callers(Profile *self, Row *const *path, guint depth, gboolean is_incomplete,
                           guint64 weight)
{
    guint first = 0;
    while (first < depth && !path[first]->is_callee)
        first++;
    if (first == depth)
        return;
    Node *node = &self->root;
    for (guint i = first; i < depth; i++) {
        node = descend(self, node, path[i], weight);
        if (first == 0)
            tally_add(&self->census, &node->self, weight);
    }
    if (is_incomplete) {
        node = descend_to_gap(self, node, weight);
        if (first == 0)
            tally_add(&self->census, &node->self, weight);
    }
}

void profile_add(Profile *self, Row *const *path, guint depth, gboolean is_incomplete,
                 guint64 weight)
{
    census_count(&self->census, weight);
    if (self->query.shape == SHAPE_TREE) {
        add_to_tree(self, path, depth, is_incomplete, weight);
    } else if (self->query.shape == SHAPE_CALLERS) {
        add_to_callers(self, path, depth, is_incomplete, weight);
    } else {
        tally_add(&self->census, &path[0]->self, weight);
        for (guint i = 0; i < depth; i++) {
            if (path[i]->last_sample != self->census.samples)
                tally_add(&self->census, &path[i]->total, weight);
            path[i]->last_sample = self->census.samples;
        }
    }
}

static gint heavier_first(const Tally *a, const Tally *b)
{
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static gint compare_rows(gconstpointer first, gconstpointer second)
{
    const Row *a = *(Row *const *)first;
    const Row *b = *(Row *const *)second;
    gint order = heavier_first(&a->self, &b->self);
    order = order ? order : heavier_first(&a->total, &b->total);
    return order ? order : strcmp(a->name, b->name);
}

static gint compare_nodes(gconstpointer first, gconstpointer second)
{
    const Node *a = *(Node *const *)first;
    const Node *b = *(Node *const *)second;
    gint order = heavier_first(&a->total, &b->total);
    return order ? order : strcmp(a->row->name, b->row->name);
}

static void sort_tree(Node *node)
{
    g_ptr_array_sort(node->children, compare_nodes);
    for (guint i = 0; i < node->children->len; i++)
        sort_tree(node->children->pdata[i]);
}

static void check_unseen_time(Profile *self)
{
    const double much = 0.05;
    Summary *summary = &self->summary;
    summary->blind_seconds = MAX(summary->blind_seconds, 0);
    if (summary->blind_seconds <= much * summary->costed_seconds)
        return;
    const char *effect =
        summary->method == METHOD_OTHER
            ? "code that masks interrupts or outranks the sampler\nhas too small a share"
            : "whatever ran in the gaps\nis missing";
    g_ptr_array_add(
        self->warnings,
        g_strdup_printf(
            "%.0f%% of the time could not be sampled, so %s. The intervals do not allow for that.",
            100 * summary->blind_seconds / summary->costed_seconds, effect));
}

/* A timer that is slower than the agent was told makes every sample late. */
static void check_masked_time(Profile *self)
{
    const double most = 0.75;
    if ((double)self->summary.masked > most * (double)self->census.all.weight)
        g_ptr_array_add(
            self->warnings,
            g_strdup("most samples came late, and count as masked.\nIf the firmware does not mask "
                     "interrupts that much, check `timer_hz`, `clock_hz` and `late_ticks`."));
}

void profile_finish(Profile *self)
{
    check_unseen_time(self);
    census_end_block(&self->census);
    check_masked_time(self);
    rows_finish(&self->rows);
    g_ptr_array_sort(self->rows.all, compare_rows);
    sort_tree(&self->root);
}
