/* One file that describes firmware, whatever its format: sections, their bytes and raw symbols.
 *
 * Addresses and sizes count the target's units, which are 16-bit words on a C28x. */
#pragma once

#include "chip/cpu.h"
#include "util/cursor.h"
#include "util/spans.h"

typedef enum { PACKED_NOT, PACKED_ZLIB, PACKED_ZSTD, PACKED_OTHERWISE } Packing;

typedef struct {
    guint64 start, end;   /* where it runs */
    guint64 load_address; /* where it is stored */
    const char *name;
    Cursor bytes; /* empty if the file holds none */
    Packing packing;
    guint64 unpacked_size;
    gboolean loaded; /* it takes up the target's memory */
    gboolean holds_code;
} Section;

typedef enum {
    SYMBOL_FUNCTION,
    SYMBOL_UNTYPED, /* a label in assembly, or a mark that the linker set */
    SYMBOL_DATA,
    SYMBOL_ABSOLUTE, /* a number, or an address in some other file */
} SymbolKind;

typedef enum { BINDING_GLOBAL, BINDING_LOCAL, BINDING_WEAK } Binding;

typedef struct {
    guint64 address;
    guint64 size; /* 0 if the file gives none */
    const char *name;
    SymbolKind kind;
    Binding binding;
    guint section;         /* its index in an ELF file; else 0 */
    char instruction_set;  /* of a function on Arm, 'a' or 't' as in mapping symbols; else 0 */
    gboolean may_be_label; /* a local symbol from assembly, which a list types as a function */
} RawSymbol;

/* A source line that a symbol list gives. */
typedef struct {
    guint64 address;
    const char *file;
    guint line;
} RawLine;

/* Where the user said that a file lies: the @ADDRESS. */
typedef struct {
    gboolean is_set;
    guint64 address;
    gboolean is_module; /* @module: the firmware will say where, and when */
} Placement;

typedef enum { OBJECT_LINKED, OBJECT_LIST, OBJECT_RAW } ObjectKind;

#define NO_ADDRESS G_MAXUINT64

typedef struct {
    char *path;
    GBytes *contents;
    Placement placement;
    gboolean is_tentative; /* it is one of several that could be the chip's ROM */

    ObjectKind kind;
    Machine machine;
    guint address_bytes;
    guint unit_bytes; /* at one address */
    gboolean big_endian;
    guint64 entry;    /* or NO_ADDRESS */
    guint64 base;     /* the linked address that a placement replaces; NO_ADDRESS for the lowest */
    GArray *sections; /* Section, in the file's order */
    GArray *symbols;  /* RawSymbol */
    GArray *lines;    /* RawLine */
    const char *caveat;    /* how its names can mislead, or NULL */
    gboolean is_unlinked;  /* its calls do not say where they lead */
    gboolean has_overlays; /* sections of code at the same addresses, which are left out */
    gboolean is_cut_short; /* a list that lacks its end can still be used */

    /* Private. */
    Spans code; /* Section */
    Span moved; /* the linked addresses that a placement moves */
    guint64 shift;
    GStringChunk *strings;
    GPtrArray *unpacked;
} Object;

/* Tells the format from `contents`. Returns NULL on failure. */
Object *object_new(const char *path, GBytes *contents, Placement placement, GError **error);
Object *object_open(const char *path, Placement placement, GError **error);

/* The overlay of `file` whose section is called `name` or .`name`, at `address`, with its symbols
 * and no DWARF. Returns NULL if there is none. */
Object *object_new_overlay(const Object *file, const char *name, guint64 address);

void object_free(Object *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Object, object_free)

/* In hex. The caller frees it. */
char *object_sha256(const Object *object);

/* Returns NULL if there is none, or it has no bytes. */
const Section *object_find_section(const Object *object, const char *name);

/* That section's bytes, unpacked. Empty if there is none, and overrun if it cannot be unpacked. */
Cursor object_read_section(Object *object, const char *name);

/* The section of code that runs at `address`, or NULL. */
const Section *object_code_at(const Object *object, guint64 address);

/* The code from `address` to the end of its section; overrun if the file does not hold it. */
Cursor object_bytes_at(const Object *object, guint64 address);

/* A symbol list and a separate debug file do not. */
gboolean object_has_code_bytes(const Object *object);

/* The lowest address at which both have code, or NO_ADDRESS. */
guint64 objects_overlap(const Object *a, const Object *b);

/* Sections and symbols have been moved already. Addresses in DWARF and in the code have not. */
static inline guint64 object_run_address(const Object *object, guint64 linked)
{
    return span_holds(object->moved, linked) ? linked + object->shift : linked;
}

static inline guint64 object_linked_address(const Object *object, guint64 run)
{
    return span_holds(object->moved, run - object->shift) ? run - object->shift : run;
}

/* Moves a debug file to where the file with its code is, unless it has been moved. */
void object_follow(Object *debug, const Object *code);

/* Returns NULL if there is none. It looks through them all. */
const RawSymbol *object_find_symbol(const Object *object, const char *name);
