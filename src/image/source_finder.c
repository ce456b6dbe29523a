#include "image/source_finder.h"

#include "util/error.h"
#include "util/paths.h"

/* The search may start in a home directory, and must not take long there. */
enum { MOST_ENTRIES_SEARCHED = 100000 };

struct SourceFinder {
    GPtrArray *maps; /* FROM and TO in turn, tidied */
    gboolean search;
    GHashTable *answers; /* recorded path -> ours */
    GHashTable *tree;    /* base name in lower case -> GPtrArray of paths; NULL until needed */
};

SourceFinder *source_finder_new(char *const *maps, gboolean search, GError **error)
{
    g_autoptr(SourceFinder) self = g_new(SourceFinder, 1);
    *self = (SourceFinder){g_ptr_array_new_with_free_func(g_free), search,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), NULL};
    for (; maps && *maps; maps++) {
        g_auto(GStrv) sides = g_strsplit(*maps, "=", 2);
        if (g_strv_length(sides) != 2 || !sides[0][0]) {
            (void)fail_usage(
                error, "--source-map: '%s' is not FROM=TO.\nWrite it like /build/app=.", *maps);
            return NULL;
        }
        g_ptr_array_add(self->maps, path_tidy(sides[0]));
        g_ptr_array_add(self->maps, g_canonicalize_filename(sides[1], NULL));
    }
    return g_steal_pointer(&self);
}

void source_finder_free(SourceFinder *self)
{
    g_ptr_array_unref(self->maps);
    g_hash_table_unref(self->answers);
    g_clear_pointer(&self->tree, g_hash_table_unref);
    g_free(self);
}

static gboolean is_from_windows(const char *path)
{
    return g_ascii_isalpha(path[0]) && path[1] == ':';
}

static gboolean same_text(const char *recorded, const char *a, const char *b, gsize length)
{
    return (is_from_windows(recorded) ? g_ascii_strncasecmp(a, b, length)
                                      : strncmp(a, b, length)) == 0;
}

/* The longest FROM that leads the path counts. Returns NULL if none does. */
static char *mapped(const SourceFinder *self, const char *path)
{
    const char *to = NULL;
    gsize longest = 0;
    for (guint i = 0; i < self->maps->len; i += 2) {
        const char *from = self->maps->pdata[i];
        gsize length = strlen(from);
        gboolean leads =
            length == 0 /* it was "." */
                ? path[0] != '/' && !is_from_windows(path)
                : same_text(path, path, from, length) &&
                      (from[length - 1] == '/' || !path[length] || path[length] == '/');
        if (leads && (!to || length > longest)) {
            to = self->maps->pdata[i + 1];
            longest = length;
        }
    }
    return to ? g_build_filename(to, path + longest, NULL) : NULL;
}

/* Nearest first, and not into hidden directories. */
static void read_tree(SourceFinder *self)
{
    self->tree =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pending, g_get_current_dir());
    for (guint i = 0; i < pending->len && pending->len < MOST_ENTRIES_SEARCHED; i++) {
        const char *path = pending->pdata[i];
        g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
        if (directory && i && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        for (const char *name = NULL; directory && (name = g_dir_read_name(directory));) {
            if (name[0] == '.')
                continue;
            char *key = g_ascii_strdown(name, -1);
            GPtrArray *paths = g_hash_table_lookup(self->tree, key);
            paths = paths ? g_ptr_array_ref(paths) : g_ptr_array_new_with_free_func(g_free);
            g_hash_table_insert(self->tree, key, paths);
            g_ptr_array_add(paths, g_build_filename(path, name, NULL));
            g_ptr_array_add(pending, g_build_filename(path, name, NULL));
        }
    }
}

/* How many whole parts, from the file's name up, the two paths have in common. */
static guint parts_in_common(const char *recorded, const char *ours)
{
    const char *a = recorded + strlen(recorded);
    const char *b = ours + strlen(ours);
    guint count = 0;
    while (a > recorded && b > ours && same_text(recorded, a - 1, b - 1, 1)) {
        a--;
        b--;
        count += *a == '/' || (a == recorded && b > ours && b[-1] == '/');
    }
    return count;
}

/* Any project can have a main.c. So the name alone is enough only for a file whose folders say
 * nothing: one in the directory where the compiler ran, or above it. */
static guint parts_needed(const char *recorded, const char *directory)
{
    gsize length = (gsize)(path_base_name(recorded) - recorded);
    g_autofree char *tidy = path_tidy(directory ? directory : "");
    g_autofree char *folder = g_strconcat(tidy, "/", NULL);
    return same_text(recorded, recorded, folder, length) ? 1 : 2;
}

/* The one of `paths` that has most in common with `recorded`; NULL if that is too little or a tie.
 */
static const char *best_match(const GPtrArray *paths, const char *recorded, guint needed)
{
    const char *best = NULL;
    guint most = needed - 1;
    for (guint i = 0; paths && i < paths->len; i++) {
        guint parts = parts_in_common(recorded, paths->pdata[i]);
        if (parts >= most && g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR)) {
            best = parts > most ? paths->pdata[i] : NULL;
            most = parts;
        }
    }
    return best;
}

/* People often work in a build directory, with the sources beside it. */
static void add_from_above(GPtrArray *paths, const char *recorded)
{
    g_autofree char *directory = g_get_current_dir();
    for (guint up = 0; up < 2 && strrchr(directory, G_DIR_SEPARATOR) > directory; up++) {
        *strrchr(directory, G_DIR_SEPARATOR) = '\0';
        for (const char *rest = recorded; (rest = strchr(rest, '/')); rest++)
            g_ptr_array_add(paths, g_build_filename(directory, rest, NULL));
    }
}

static char *search(SourceFinder *self, const char *recorded, const char *directory)
{
    if (!self->tree)
        read_tree(self);
    guint needed = parts_needed(recorded, directory);
    g_autofree char *key = g_ascii_strdown(path_base_name(recorded), -1);
    const GPtrArray *below = g_hash_table_lookup(self->tree, key);
    if (below)
        return g_strdup(best_match(below, recorded, needed));
    g_autoptr(GPtrArray) above = g_ptr_array_new_with_free_func(g_free);
    add_from_above(above, recorded);
    return g_strdup(best_match(above, recorded, needed));
}

static char *find(SourceFinder *self, const Location *location)
{
    g_autofree char *recorded = path_tidy(location->file);
    char *path = mapped(self, recorded);
    if (!path && self->search && !g_file_test(recorded, G_FILE_TEST_IS_REGULAR))
        path = search(self, recorded, location->directory);
    return path ? path : g_steal_pointer(&recorded);
}

const char *source_finder_path(SourceFinder *self, const Location *location)
{
    char *path = g_hash_table_lookup(self->answers, location->file);
    if (!path) {
        path = find(self, location);
        g_hash_table_insert(self->answers, g_strdup(location->file), path);
    }
    return path;
}
