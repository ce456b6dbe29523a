#include "profile/load.h"

#include <string.h>

#include "profile/feeder.h"
#include "recording/reader.h"
#include "util/error.h"
#include "util/text.h"

typedef struct {
    EventSink sink;
    EventSink *next;
    GPtrArray *warnings;
    const char *path;
    const ImageChoice *choice;
    Images *images;
    const SampleFilter *filter; /* or NULL */
    guint64 samples;
    guint chosen; /* how many of their files the user gave */
    gboolean are_finished, lacks_image, buffer_filled, is_named;
    char *method;
    Method kind;
    guint32 rate_hz;
} Loader;

#define warn(loader, ...) g_ptr_array_add((loader)->warnings, g_strdup_printf(__VA_ARGS__))

static Object *open_unembedded(const ImageEvent *event, GError **error)
{
    if (!g_file_test(event->path, G_FILE_TEST_IS_REGULAR)) {
        (void)fail(error, "%s is not embedded in it, and is no longer there.", event->path);
        return NULL;
    }
    g_autoptr(Object) file = object_open(event->path, event->placement, error);
    g_autofree char *sha256 = file ? object_sha256(file) : NULL;
    if (file && strcmp(sha256, event->sha256) != 0) {
        (void)fail(error, "%s is not embedded in it, and has changed since.", event->path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

/* A symbol list or a debug file still needs the code that it names. */
static gboolean is_replaced(const Loader *self, const Object *file)
{
    for (guint i = 0; i < self->chosen; i++) {
        const Object *chosen = self->images->files->pdata[i];
        if ((object_has_code_bytes(chosen) || !object_has_code_bytes(file)) &&
            objects_overlap(chosen, file) != NO_ADDRESS)
            return TRUE;
    }
    return FALSE;
}

static void add_image(Loader *self, const ImageEvent *event)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Object) file =
        event->contents ? object_new(event->path, event->contents, event->placement, &cause)
                        : open_unembedded(event, &cause);
    if (file && !is_replaced(self, file)) {
        file->is_tentative = event->is_tentative;
        g_ptr_array_add(self->images->files, g_steal_pointer(&file));
    } else if (!file && self->chosen == 0) {
        self->lacks_image = TRUE;
        warn(self, "%s: %s\nPass the build that ran with --image.", self->path, cause->message);
    }
}

/* A recording's images come before all else. */
static gboolean finish_images(Loader *self, GError **error)
{
    if (self->are_finished)
        return TRUE;
    self->are_finished = TRUE;
    g_autoptr(GError) cause = NULL;
    if (images_finish(self->images, &cause))
        return TRUE;
    if (self->chosen)
        return fail(error, "%s", cause->message);
    self->lacks_image = TRUE;
    warn(self, "%s: %s", self->path, cause->message);
    return TRUE;
}

static gboolean check_method(Loader *self, const MethodEvent *event, GError **error)
{
    g_free(self->method);
    self->method = g_strdup(event->method);
    self->rate_hz = event->rate_hz;
    self->is_named = event->is_named;
    if (self->is_named && self->chosen)
        warn(self, "%s has names and not addresses, so --image does not apply to it.", self->path);
    self->kind = method_named(event->method);
    if (self->images->all->len && !self->is_named &&
        (event->is_unverified || (self->chosen && method_is_from_outside(self->kind))))
        warn(self,
             "%s is unverified: it was not found to match the chip's memory.\nIf the board ran "
             "another build, the names are wrong.",
             ((const Image *)self->images->all->pdata[0])->path);
    if (event->is_biased)
        warn(self, "these shares are biased: QEMU halts some code far more often than it "
                   "runs.\nThe stacks are true, but the intervals do not allow for that. The agent "
                   "has no such bias.");
    g_autoptr(GError) cause = NULL;
    if (self->lacks_image || fingerprint_check(&event->code, self->images, &cause))
        return TRUE;
    if (self->chosen && !self->choice->force)
        return fail(error, "%s\nPass the ELF that was flashed. --force uses this one anyway.",
                    cause->message);
    warn(self, "%s\nNames and stacks may be wrong.", cause->message);
    return TRUE;
}

static gboolean is_next_wanted(Loader *self)
{
    const SampleFilter *filter = self->filter;
    guint8 flags = self->samples < filter->flags->len ? filter->flags->data[self->samples] : 0;
    self->samples++;
    return (flags & filter->mask) == filter->wanted;
}

static gboolean pass_on(Loader *self, const Event *event, GError **error)
{
    if (self->filter && event->type == EVENT_SAMPLE && !is_next_wanted(self))
        return TRUE;
    if (self->filter && event->type == EVENT_CALLS) /* they do not say in which zone they were */
        return TRUE;
    if (!self->filter || event->type != EVENT_BATCH)
        return self->next->take(self->next, event, error);
    const SampleBatch *batch = &event->batch;
    for (guint i = 0; i < batch->count; i++) {
        Sample sample = {batch->how, batch->how.timing ? batch->times[i] : 0, batch->pcs[i]};
        if (!pass_on(self, &(Event){EVENT_SAMPLE, .sample = sample}, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    Loader *self = (Loader *)sink;
    if (event->type == EVENT_IMAGE) {
        if (!self->are_finished)
            add_image(self, &event->image);
        return TRUE;
    }
    self->buffer_filled |= event->type == EVENT_LOSS && event->loss.cause == LOST_BY_FULL_BUFFER;
    return finish_images(self, error) &&
           (event->type != EVENT_METHOD || check_method(self, &event->method, error)) &&
           pass_on(self, event, error);
}

static void warn_of_outside(Loader *self, Span seen)
{
    const MemoryMap *memory = self->images->memory;
    MemoryRegion region = memory_region_at(memory, seen.start);
    g_autofree char *name = memory_region_label(memory, &region);
    g_autofree char *hint = images_hint(self->images, &region);
    g_autoptr(GString) addresses = g_string_new("");
    g_string_printf(addresses, "0x%08" G_GINT64_MODIFIER "x", seen.start);
    if (seen.end != seen.start)
        g_string_append_printf(addresses, " to 0x%08" G_GINT64_MODIFIER "x", seen.end);
    warn(self, "no image has the code in %s, at %s.\n%s", name, addresses->str, hint);
}

/* Images after the first are often ROMs, which nobody can build again. */
static const char *advice_on_lines(const Image *image, gboolean is_first)
{
    if (!is_first)
        return "";
    return image->names->kind == OBJECT_LINKED ? "\nBuild it with -g, which changes no code."
                                               : "\nPass the ELF file, or a GPA file.";
}

static void warn_of_modules(Loader *self, const Feeder *feeder)
{
    g_autoptr(GList) names = feeder_unnamed_modules(feeder);
    for (const GList *name = names; name; name = name->next)
        warn(self,
             "no image has the code of the module %s.\nPass its file, named after it, as in "
             "--image %s.elf@module.",
             (const char *)name->data, (const char *)name->data);
}

static void check_images(Loader *self, const Feeder *feeder, const Grouping *grouping)
{
    const GArray *outside = feeder_outside(feeder);
    gboolean needs_lines = grouping->split_inlined || grouping_has(grouping, KEY_LINE) ||
                           grouping_has(grouping, KEY_FILE);
    Images *images = self->images;
    if (images->all->len == 0 && !self->lacks_image && !self->is_named)
        warn(self, "%s has no image, so its addresses have no names.\nPass the ELF with --image.",
             self->path);
    for (guint i = 0; i < images->warnings->len; i++)
        warn(self, "%s", (const char *)images->warnings->pdata[i]);
    for (guint i = 0; i < images->all->len; i++) {
        Image *image = images->all->pdata[i];
        g_autofree char *damage = image_damage(image);
        if (damage)
            warn(self, "%s", damage);
        else if (needs_lines && image_lacks_lines(image))
            warn(self, "%s has no source lines.%s", image->path, advice_on_lines(image, i == 0));
        if (image->names->caveat)
            warn(self, "%s: %s.", image->path, image->names->caveat);
        if (image->names->has_overlays && outside->len)
            warn(self,
                 "%s: it has overlays, which run at the same addresses, so those have no "
                 "names.\nHave the firmware report each with mcuperf_module_load().",
                 image->path);
    }
    warn_of_modules(self, feeder);
    for (guint i = 0; i < outside->len && !self->lacks_image; i++)
        warn_of_outside(self, g_array_index(outside, Span, i));
}

static void describe(Loader *self, const RecordingHealth *health, GPtrArray *sources)
{
    if (health->unfinished)
        warn(self, "%s was not finished, so its last second may be missing.", self->path);
    if (self->buffer_filled)
        warn(self, "%s lacks the end of its run: the firmware's buffer filled up.", self->path);
    if (health->damaged)
        warn(self, "%s is damaged in %u place%s. Up to a second is missing at each.", self->path,
             health->damaged, plural(health->damaged));

    g_autoptr(GString) line = g_string_new(self->path);
    for (guint i = 0; i < self->images->all->len; i++) {
        g_autofree char *name = g_path_get_basename(((Image *)self->images->all->pdata[i])->path);
        g_string_append_printf(line, "%s%s", i ? ", " : ": ", name);
    }
    if (self->method)
        g_string_append_printf(line, " (%s)", self->method);
    g_ptr_array_add(sources, text_printable(line->str, -1, ""));
}

static void note_rate(Loader *self, Profile *profile)
{
    if (profile->sources->len == 0) {
        profile->summary.rate_hz = self->rate_hz;
    } else if (profile->summary.rate_hz != self->rate_hz) {
        if (profile->summary.rate_hz && self->rate_hz)
            warn(self, "the recordings have different rates, so the faster ones count for more.");
        profile->summary.rate_hz = 0;
    }
}

static gboolean read_events(Loader *self, RecordingHealth *health, GError **error)
{
    if (!images_add_arguments(self->images, self->choice->arguments, error))
        return FALSE;
    self->chosen = self->images->files->len;
    return recording_read(self->path, &self->sink, self->choice->gauge, health, error) &&
           finish_images(self, error);
}

gboolean profile_load_some(Profile *profile, const char *path, const ImageChoice *choice,
                           const SampleFilter *filter, GError **error)
{
    g_autoptr(Images) images = images_new();
    g_autoptr(Feeder) feeder = feeder_new(profile, images);
    Loader self = {{take}, feeder_sink(feeder), profile->warnings, path, choice, images, filter};
    RecordingHealth health;
    gboolean done = read_events(&self, &health, error);
    if (done) {
        profile->summary.method = self.kind;
        profile->summary.are_calls_cut |= health.unfinished || health.damaged;
        feeder_finish(feeder);
        check_images(&self, feeder, &profile->query.grouping);
        note_rate(&self, profile);
        describe(&self, &health, profile->sources);
    }
    g_free(self.method);
    return done;
}

gboolean profile_load(Profile *profile, const char *path, const ImageChoice *choice, GError **error)
{
    return profile_load_some(profile, path, choice, NULL, error);
}

gboolean events_load(EventSink *sink, const char *path, const ImageChoice *choice, Images *images,
                     GPtrArray *sources, GPtrArray *warnings, GError **error)
{
    Loader self = {{take}, sink, warnings, path, choice, images};
    RecordingHealth health;
    gboolean done = read_events(&self, &health, error);
    if (done)
        describe(&self, &health, sources);
    g_free(self.method);
    return done;
}
