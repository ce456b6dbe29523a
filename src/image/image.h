/* A firmware image: from an address to its function, source, frame rule and bytes.
 * DWARF is read when it is first needed. */
#pragma once

#include "image/frame_rules.h"
#include "image/source.h"
#include "util/cursor.h"

typedef struct {
    char *path;
    Object *object;
    Symbols *symbols;

    /* Private. */
    gboolean dwarf_tried;
    Dwarf *dwarf;
    Source *source;
    FrameRules *frame_rules;
} Image;

/* Both return NULL on failure, which includes an image that has no function names. */
Image *image_open(const char *path, GError **error);
Image *image_new(const char *path, GBytes *contents, GError **error);

void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* In hex. The caller frees it. */
char *image_sha256(const Image *image);

const Source *image_source(Image *image);
const FrameRules *image_frame_rules(Image *image);

/* The bytes from run address `address` to the end of their section; overrun if there are none. */
Cursor image_bytes_at(const Image *image, guint64 address);

/* Copies what the image stores from load address `start` into `bytes`, leaving any gaps as they
 * are. Returns how many bytes it had. */
gsize image_copy_stored(const Image *image, guint64 start, guint8 *bytes, gsize size);

/* Images that run together are a GPtrArray that owns them. */
GPtrArray *images_new(void);

/* `paths` ends with NULL, or is NULL. Returns NULL on failure. */
GPtrArray *images_open(char **paths, GError **error);

/* The first image with code at `address`, or NULL. */
Image *images_find(const GPtrArray *images, guint64 address);
