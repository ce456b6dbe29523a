#include "image/image.h"

#include <string.h>

#include "util/error.h"

Image *image_new(const char *path, GBytes *contents, GError **error)
{
    Object *object = elf_parse(path, contents, error);
    if (!object)
        return NULL;
    g_autoptr(Image) self = g_new0(Image, 1);
    self->path = g_strdup(path);
    self->object = object;
    self->symbols = symbols_new(object);
    if (symbols_are_empty(self->symbols)) {
        (void)fail(error,
                   "%s is stripped: it has no function names.\n"
                   "Pass the ELF file as it was before `strip`, or link without -s.",
                   path);
        return NULL;
    }
    return g_steal_pointer(&self);
}

Image *image_open(const char *path, GError **error)
{
    if (strchr(path, '@') && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        (void)fail(error,
                   "there is no file %s, and an image cannot be moved with @ADDRESS.\n"
                   "Pass an ELF file that was linked where it runs.",
                   path);
        return NULL;
    }
    /* Read, and not mapped, because a rebuild may overwrite the file while we run. */
    char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return NULL;
    g_autoptr(GBytes) contents = g_bytes_new_take(bytes, size);
    return image_new(path, contents, error);
}

void image_free(Image *self)
{
    g_clear_pointer(&self->frame_rules, frame_rules_free);
    g_clear_pointer(&self->source, source_free);
    g_clear_pointer(&self->dwarf, dwarf_close);
    symbols_free(self->symbols);
    object_free(self->object);
    g_free(self->path);
    g_free(self);
}

char *image_sha256(const Image *self)
{
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, self->object->contents);
}

static Dwarf *dwarf_of(Image *self)
{
    if (!self->dwarf_tried)
        self->dwarf = dwarf_open(self->object);
    self->dwarf_tried = TRUE;
    return self->dwarf;
}

const Source *image_source(Image *self)
{
    if (!self->source)
        self->source = source_new(self->object, self->symbols, dwarf_of(self));
    return self->source;
}

const FrameRules *image_frame_rules(Image *self)
{
    if (!self->frame_rules)
        self->frame_rules = frame_rules_new(self->symbols, dwarf_of(self));
    return self->frame_rules;
}

Cursor image_bytes_at(const Image *self, guint64 address)
{
    const Section *section = object_section_at(self->object, address);
    if (!section || !section->bytes)
        return (Cursor){.overrun = TRUE};
    Cursor bytes = cursor_over(section->bytes, section->size);
    cursor_take(&bytes, address - section->address);
    return bytes;
}

gsize image_copy_stored(const Image *self, guint64 start, guint8 *bytes, gsize size)
{
    gsize copied = 0;
    for (guint i = 0; i < self->object->sections->len; i++) {
        const Section *section = &g_array_index(self->object->sections, Section, i);
        guint64 from = MAX(start, section->load_address);
        guint64 to = MIN(start + size, section->load_address + section->size);
        if (section->loaded && section->bytes && from < to) {
            memcpy(bytes + (from - start), section->bytes + (from - section->load_address),
                   to - from);
            copied += to - from;
        }
    }
    return copied;
}

GPtrArray *images_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
}

GPtrArray *images_open(char **paths, GError **error)
{
    g_autoptr(GPtrArray) images = images_new();
    for (; paths && *paths; paths++) {
        Image *image = image_open(*paths, error);
        if (!image)
            return NULL;
        g_ptr_array_add(images, image);
    }
    return g_steal_pointer(&images);
}

Image *images_find(const GPtrArray *images, guint64 address)
{
    for (guint i = 0; i < images->len; i++) {
        Image *image = images->pdata[i];
        const Section *section = object_section_at(image->object, address);
        if (section && (section->executable || symbols_function_at(image->symbols, address)))
            return image;
    }
    return NULL;
}
