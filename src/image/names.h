/* What compilers and linkers mean by the names that they give to symbols. */
#pragma once

#include <glib.h>

/* Whether it is a label that a compiler made, whatever its symbol's type says. */
gboolean name_is_label(const char *symbol);

typedef enum { BOUNDARY_NONE, BOUNDARY_START, BOUNDARY_END } Boundary;

/* Whether it is named as linkers and their scripts name the start or the end of some part. */
Boundary name_boundary(const char *symbol);

/* Whether a C program may not define it. */
gboolean name_is_reserved(const char *symbol);

/* For Arm's and RISC-V's mapping symbols, gives 'd' if data follows, and another letter if code
 * does. Else 0. */
char name_mapping_kind(const char *symbol);

/* Its length without the suffixes of a compiler's clone, such as .isra.0. */
gsize name_stem_length(const char *symbol);

/* Code that only leads on to a function. */
typedef struct {
    const char *kind; /* "veneer" or "trampoline"; NULL if it is no such code */
    const char *target;
    gsize target_length;
} Stub;

Stub name_stub(const char *symbol, gboolean is_typed);

typedef enum { NAME_BRIEF, NAME_WITH_PARAMETERS } NameDetail;

/* As it is in the source, for C++ and Rust; any other name as it is. The caller frees it. */
char *name_demangle(const char *symbol, NameDetail detail);

/* Exactly as binutils print it, with the return types of templates. NULL if it is not mangled. */
char *name_demangle_as_binutils(const char *symbol);
