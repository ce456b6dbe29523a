/* The images that run together on a target, and the files that they come from.
 *
 * Files are added first. images_finish() then pairs a file that has only names with the one that
 * has their code, and finds the chip's ROM. */
#pragma once

#include "chip/memory.h"
#include "image/image.h"

/* What the firmware says of code that it has loaded. */
typedef struct {
    const char *name;
    guint64 base, size;
} Module;

/* Tells it from all others. The caller frees it. */
char *module_key(const Module *module);

typedef struct {
    Span place;
    char *name;   /* printable */
    Image *image; /* or NULL */
} LoadedModule;

typedef struct {
    GPtrArray *files;    /* owns each Object */
    GPtrArray *all;      /* owns each Image; where two have code, the first counts */
    GPtrArray *warnings; /* strings */
    const MemoryMap *memory;
    GPtrArray *modules; /* each LoadedModule; NULL except in a view of image/modules.h */
} Images;

Images *images_new(void);
void images_free(Images *images);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Images, images_free)

/* Adds PATH, PATH@ADDRESS or PATH@module for each of `arguments`, which ends with NULL or is NULL,
 * and any separate debug files that they name. */
gboolean images_add_arguments(Images *images, char *const *arguments, GError **error);

/* Fails if a file is of no use, but even then the others can be used. */
gboolean images_finish(Images *images, GError **error);

/* Frees one of the files, which lends its code to no other. */
void images_remove(Images *images, Object *file);

/* The path in PATH@ADDRESS. The caller frees it. */
char *image_argument_path(const char *argument);

/* Of the widest. */
guint images_address_bytes(const Images *images);

/* The module that was loaded at `address`, or NULL. */
const LoadedModule *images_module_at(const Images *images, guint64 address);

/* The image with code at `address`, or NULL. */
Image *images_find(const Images *images, guint64 address);

/* Whether an image other than `image` has a function of this name too. */
gboolean images_share_name(const Images *images, const Image *image, const char *name);

/* For addresses in no image: what they may be, and what to pass. The caller frees it. */
char *images_hint(const Images *images, const MemoryRegion *region);
