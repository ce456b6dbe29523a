/* What is at an address, written as GNU addr2line writes it. */
#pragma once

#include "image/images.h"
#include "image/source_finder.h"

/* Each is one of its flags. */
typedef struct {
    gboolean addresses, functions, inlines, demangle, pretty, base_names;
    SourceFinder *sources; /* NULL for paths as they were recorded */
} Addr2lineStyle;

typedef struct Addr2line Addr2line;

/* `images` must outlive the result. */
Addr2line *addr2line_new(const Images *images, const Addr2lineStyle *style);
void addr2line_free(Addr2line *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addr2line, addr2line_free)

/* `asked` is what -a shows, and `address` what is looked up. */
void addr2line_write(Addr2line *writer, guint64 asked, guint64 address, GString *out);
