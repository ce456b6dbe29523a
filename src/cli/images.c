/* The IMAGE operands, and their place at the start of a recording. */
#include <glib/gstdio.h>

#include "cli/cli.h"
#include "recording/format.h"
#include "util/error.h"

Images *open_images(char *const *arguments, GError **error)
{
    g_autoptr(Images) images = images_new();
    g_autoptr(GError) cause = NULL;
    gboolean done = check_are_images(arguments, &cause) &&
                    images_add_arguments(images, arguments, &cause) &&
                    images_finish(images, &cause);
    say_all(images->warnings);
    if (done)
        return g_steal_pointer(&images);
    if (cause->domain == G_FILE_ERROR && cause->code != G_FILE_ERROR_NOMEM)
        (void)fail(error, "%s.\nPass the ELF file that the linker wrote, or a list of its symbols.",
                   cause->message);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

gboolean check_can_embed(char *const *arguments, GError **error)
{
    for (; arguments && *arguments; arguments++) {
        g_autofree char *path = image_argument_path(*arguments);
        GStatBuf file;
        if (g_stat(path, &file) == 0 && file.st_size >= CHUNK_MAX_BYTES)
            return fail(error, "%s has over 1 GB, which is too much to embed.\nPass --no-embed.",
                        path);
    }
    return TRUE;
}

RecordingWriter *start_recording(const char *path, WriteMode mode, const Images *images,
                                 gboolean embed, GError **error)
{
    g_autoptr(RecordingWriter) writer = recording_writer_open(path, mode, error);
    for (guint i = 0; writer && i < images->files->len; i++) {
        const Object *file = images->files->pdata[i];
        g_autofree char *absolute = g_canonicalize_filename(file->path, NULL);
        g_autofree char *sha256 = object_sha256(file);
        Event event = {EVENT_IMAGE, .image = {absolute, sha256, embed ? file->contents : NULL,
                                              file->placement, file->is_tentative}};
        EventSink *sink = recording_writer_sink(writer);
        if (!sink->take(sink, &event, error))
            return NULL;
    }
    return g_steal_pointer(&writer);
}
