#include "exchange/gcda.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "recording/reader.h"
#include "util/error.h"
#include "util/paths.h"
#include "util/text.h"

#define SUFFIX ".gcda"
#define NOTES_SUFFIX ".gcno"
#define MAGIC "adcg"

/* Both kinds of file have the same stamp of their compilation, behind a magic and a version. */
enum { STAMP_AT = 8, STAMP_BYTES = 4 };

typedef struct {
    GBytes *bytes;     /* or NULL */
    gboolean is_stale; /* a later copy was lost */
} Copy;

typedef struct {
    EventSink sink;
    GTree *copies; /* the firmware's path -> Copy */
    guint nameless;
    const char *directory;
    GHashTable *taken; /* the places that were written, in lower case */
    GcdaResult *result;
    GError *error;
} Export;

#define warn(export, ...) g_ptr_array_add((export)->result->warnings, g_strdup_printf(__VA_ARGS__))

static void copy_free(gpointer copy)
{
    g_bytes_unref(((Copy *)copy)->bytes);
    g_free(copy);
}

static gint compare_paths(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    return strcmp(a, b);
}

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    (void)error;
    Export *self = (Export *)sink;
    if (event->type != EVENT_COVERAGE)
        return TRUE;
    const CoverageEvent *file = &event->coverage;
    if (!*file->path) {
        self->nameless++;
        return TRUE;
    }
    Copy *copy = g_tree_lookup(self->copies, file->path);
    if (!copy) {
        copy = g_new0(Copy, 1);
        g_tree_insert(self->copies, g_strdup(file->path), copy);
    }
    copy->is_stale = file->length == 0;
    if (file->length) {
        g_bytes_unref(copy->bytes);
        copy->bytes = g_bytes_new(file->bytes, file->length);
    }
    return TRUE;
}

/* A part of a path that means the same on every system: no way up, no drive, no device. */
static char *harmless(const char *part)
{
    g_autofree char *printable = text_printable(part, -1, "");
    g_strdelimit(printable, "\\:*?\"<>|", '_');
    gboolean is_special =
        g_regex_match_simple("^[. ]*$|^(con|prn|aux|nul|(com|lpt)\\d|con(in|out)\\$) *(\\.|$)",
                             printable, G_REGEX_CASELESS, 0);
    return g_strconcat(is_special ? "_" : "", printable, NULL);
}

/* The parts of the place below `directory`, of which there is at least one. */
static GStrv place_for(const char *path, const char *directory)
{
    g_autofree char *tidy = path_tidy(path);
    g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
    g_autofree char *top = path_tidy(absolute);
    gboolean is_within = g_str_has_prefix(tidy, top) && tidy[strlen(top)] == '/';
    g_auto(GStrv) parts = g_strsplit(tidy + (is_within ? strlen(top) : 0), "/", 0);
    g_autoptr(GStrvBuilder) place = g_strv_builder_new();
    for (char **part = parts; *part; part++) {
        g_autofree char *name = **part ? harmless(*part) : NULL;
        if (name)
            g_strv_builder_add(place, name);
    }
    return g_strv_builder_end(place);
}

static gboolean has_its_notes(const char *directory, char **parts, const char *bytes)
{
    g_autofree char *below = g_build_filenamev(parts);
    g_autofree char *stem = g_strndup(below, strlen(below) - strlen(SUFFIX));
    g_autofree char *path = g_strconcat(directory, G_DIR_SEPARATOR_S, stem, NOTES_SUFFIX, NULL);
    g_autoptr(GMappedFile) notes =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return notes && g_mapped_file_get_length(notes) >= STAMP_AT + STAMP_BYTES &&
           memcmp(g_mapped_file_get_contents(notes) + STAMP_AT, bytes + STAMP_AT, STAMP_BYTES) == 0;
}

/* A build that was made elsewhere, or has moved, has its notes at some end of the path. */
static char **beside_notes(const char *directory, char **parts, const char *bytes)
{
    for (char **end = parts; *end; end++)
        if (has_its_notes(directory, end, bytes))
            return end;
    return parts;
}

/* Returns why it is not written, or NULL. */
static const char *write_copy(Export *self, const char *path, const Copy *copy)
{
    gsize size = 0;
    const char *bytes = copy->bytes ? g_bytes_get_data(copy->bytes, &size) : NULL;
    if (!bytes)
        return "a piece of it was lost, or it has over 16 MB.\nSend the counters again while "
               "recording";
    if (!g_str_has_suffix(path, SUFFIX))
        return "its name does not end in " SUFFIX;
    if (size < STAMP_AT + STAMP_BYTES || memcmp(bytes, MAGIC, strlen(MAGIC)) != 0)
        return "it is not gcov's data";

    g_auto(GStrv) parts = place_for(path, self->directory);
    g_autofree char *place = g_strdup(self->directory);
    for (char **part = beside_notes(self->directory, parts, bytes); *part; part++) {
        g_autofree char *folder = place;
        place = g_build_filename(folder, *part, NULL);
        if (g_file_test(place, G_FILE_TEST_IS_SYMLINK))
            return "the way to it has a symbolic link.\nName another directory";
    }
    if (!g_hash_table_add(self->taken, g_ascii_strdown(place, -1)))
        return "another file has that place, but for case or punctuation.\nRename one of them";
    g_autofree char *folder = g_path_get_dirname(place);
    g_autoptr(GError) cause = NULL;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        fail_to_write(&self->error, folder, errno);
    else if (!g_file_set_contents_full(place, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT,
                                       0666, &cause))
        (void)fail(&self->error, "%s.", cause->message);
    else
        g_ptr_array_add(self->result->written, g_steal_pointer(&place));
    return NULL;
}

static gboolean visit_copy(gpointer path, gpointer value, gpointer context)
{
    Export *self = context;
    const Copy *copy = value;
    g_autofree char *name = text_printable(path, -1, "");
    const char *obstacle = write_copy(self, path, copy);
    if (obstacle) {
        warn(self, "%s is not written: %s.", name, obstacle);
        self->result->left_out++;
    } else if (copy->is_stale) {
        warn(self, "%s has earlier counts, since its last copy lost a piece.", name);
    }
    return self->error != NULL;
}

gboolean gcda_export(const char *recording, const char *directory, GcdaResult *result,
                     GError **error)
{
    *result = (GcdaResult){g_ptr_array_new_with_free_func(g_free),
                           g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GTree) copies = g_tree_new_full(compare_paths, NULL, g_free, copy_free);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Export self = {{take}, copies, 0, directory, taken, result};
    RecordingHealth health;
    if (!recording_read(recording, &self.sink, NULL, &health, error))
        return FALSE;
    if (health.damaged || health.unfinished)
        warn(&self, "%s is damaged or unfinished, so files may be missing.", recording);
    if (!g_tree_nnodes(copies) && !self.nameless)
        return fail(error,
                    "%s has no coverage.\nBuild with --coverage -fprofile-info-section, and have "
                    "the firmware call mcuperf_send_coverage() while you record.",
                    recording);
    g_tree_foreach(copies, visit_copy, &self);
    if (self.nameless)
        warn(&self,
             "%u file%s never came, or came without a name.\nSend the counters again while "
             "recording.",
             self.nameless, plural(self.nameless));
    result->left_out += self.nameless;
    if (self.error)
        g_propagate_error(error, self.error);
    return !self.error;
}

void gcda_result_clear(GcdaResult *result)
{
    g_clear_pointer(&result->written, g_ptr_array_unref);
    g_clear_pointer(&result->warnings, g_ptr_array_unref);
}
