#include "profile/load.h"

#include <string.h>

#include "profile/feeder.h"
#include "recording/reader.h"
#include "util/error.h"
#include "util/text.h"

typedef struct {
    EventSink sink;
    EventSink *feeder;
    Profile *profile;
    const char *path;
    const ImageChoice *choice;
    GPtrArray *own_images;
    const GPtrArray *images; /* those, or the chosen ones */
    gboolean lacks_image;
    char *method;
    guint32 rate_hz;
} Loader;

#define warn(loader, ...) g_ptr_array_add((loader)->profile->warnings, g_strdup_printf(__VA_ARGS__))

static Image *open_unembedded(const ImageEvent *event, GError **error)
{
    if (!g_file_test(event->path, G_FILE_TEST_IS_REGULAR)) {
        (void)fail(error, "%s is not embedded in it, and is no longer there.", event->path);
        return NULL;
    }
    g_autoptr(Image) image = image_open(event->path, error);
    g_autofree char *sha256 = image ? image_sha256(image) : NULL;
    if (image && strcmp(sha256, event->sha256) != 0) {
        (void)fail(error, "%s is not embedded in it, and has changed since.", event->path);
        return NULL;
    }
    return g_steal_pointer(&image);
}

static void add_image(Loader *self, const ImageEvent *event)
{
    if (self->images != self->own_images)
        return;
    g_autoptr(GError) cause = NULL;
    Image *image = event->contents ? image_new(event->path, event->contents, &cause)
                                   : open_unembedded(event, &cause);
    self->lacks_image |= !image;
    if (image)
        g_ptr_array_add(self->own_images, image);
    else
        warn(self, "%s: %s\nPass the build that ran with --image.", self->path, cause->message);
}

static gboolean check_method(Loader *self, const MethodEvent *event, GError **error)
{
    g_free(self->method);
    self->method = g_strdup(event->method);
    self->rate_hz = event->rate_hz;
    g_autoptr(GError) cause = NULL;
    if (self->lacks_image || fingerprint_check(&event->code, self->images, &cause))
        return TRUE;
    if (self->images != self->own_images && !self->choice->force)
        return fail(error, "%s\nPass the ELF that was flashed. --force uses this one anyway.",
                    cause->message);
    warn(self, "%s\nNames and stacks may be wrong.", cause->message);
    return TRUE;
}

static gboolean take(EventSink *sink, const Event *event, GError **error)
{
    Loader *self = (Loader *)sink;
    if (event->type == EVENT_IMAGE)
        add_image(self, &event->image);
    if (event->type == EVENT_METHOD && !check_method(self, &event->method, error))
        return FALSE;
    return self->feeder->take(self->feeder, event, error);
}

static void check_images(Loader *self)
{
    const Grouping *grouping = &self->profile->query.grouping;
    gboolean needs_dwarf = grouping->split_inlined || grouping_has(grouping, KEY_LINE) ||
                           grouping_has(grouping, KEY_FILE);
    if (self->images->len == 0 && !self->lacks_image)
        warn(self, "%s has no image, so its addresses have no names.\nPass the ELF with --image.",
             self->path);
    for (guint i = 0; needs_dwarf && i < self->images->len; i++) {
        Image *image = self->images->pdata[i];
        guint bad_units = source_bad_units(image_source(image));
        if (!object_find_section(image->object, ".debug_line"))
            warn(self, "%s has no source lines.\nBuild it with -g, which changes no code.",
                 image->path);
        else if (bad_units)
            warn(self, "%s: the DWARF of %u unit%s is damaged, so some lines are unknown.",
                 image->path, bad_units, plural(bad_units));
    }
}

static void describe(Loader *self, const RecordingHealth *health)
{
    Profile *profile = self->profile;
    if (health->unfinished)
        warn(self, "%s was not finished, so its last second may be missing.", self->path);
    if (health->damaged)
        warn(self, "%s is damaged in %u place%s. Up to a second is missing at each.", self->path,
             health->damaged, plural(health->damaged));
    if (profile->sources->len == 0) {
        profile->summary.rate_hz = self->rate_hz;
    } else if (profile->summary.rate_hz != self->rate_hz) {
        if (profile->summary.rate_hz && self->rate_hz)
            warn(self, "the recordings have different rates, so the faster ones count for more.");
        profile->summary.rate_hz = 0;
    }

    g_autoptr(GString) line = g_string_new(self->path);
    for (guint i = 0; i < self->images->len; i++) {
        g_autofree char *name = g_path_get_basename(((Image *)self->images->pdata[i])->path);
        g_string_append_printf(line, "%s%s", i ? ", " : ": ", name);
    }
    if (self->method)
        g_string_append_printf(line, " (%s)", self->method);
    g_ptr_array_add(profile->sources, text_printable(line->str, -1, ""));
}

gboolean profile_load(Profile *profile, const char *path, const ImageChoice *choice, GError **error)
{
    g_autoptr(GPtrArray) own_images = images_new();
    const GPtrArray *images = choice->images->len ? choice->images : own_images;
    g_autoptr(Feeder) feeder = feeder_new(profile, images);
    Loader self = {{take}, feeder_sink(feeder), profile, path, choice, own_images, images};
    RecordingHealth health;
    gboolean done = recording_read(path, &self.sink, &health, error);
    if (done) {
        check_images(&self);
        describe(&self, &health);
    }
    g_free(self.method);
    return done;
}
