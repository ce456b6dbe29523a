/* An executable file, whatever its format: sections, loaded bytes and raw symbols. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 address; /* where it runs */
    guint64 size;
    guint64 load_address; /* where it is stored, if it is loaded */
    const char *name;
    const guint8 *bytes; /* NULL if the file holds none */
    gboolean loaded;     /* it takes up the target's memory */
    gboolean executable;
} Section;

typedef enum { BINDING_GLOBAL, BINDING_LOCAL, BINDING_WEAK } Binding;

typedef struct {
    guint64 address;
    guint64 size; /* 0 if the file gives none */
    const char *name;
    Binding binding;
    gboolean is_function; /* else it is a label, or marks the start of code or data */
} RawSymbol;

typedef struct {
    GBytes *contents;
    guint machine; /* ELF's e_machine */
    guint address_bytes;
    gboolean big_endian;
    guint64 entry;
    GArray *sections; /* Section, in the file's order */
    GArray *symbols;  /* RawSymbol; those in code only */
    GPtrArray *owned; /* the bytes of sections that had to be unpacked */
} Object;

/* `name` is for messages. Returns NULL on failure. */
Object *elf_parse(const char *name, GBytes *contents, GError **error);

/* Returns NULL if there is none, or it has no bytes. */
const Section *object_find_section(const Object *object, const char *name);

/* The loaded section that runs at `address`, or NULL. */
const Section *object_section_at(const Object *object, guint64 address);

void object_free(Object *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Object, object_free)
