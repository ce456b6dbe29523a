/* A copy of an ELF file that gprof opens, and names rightly.
 *
 * gprof needs a section called .text, though it then counts functions in all sections of code. It
 * passes over static functions with a suffix such as .isra.0, giving their time to the one before.
 * And it gives no time to the highest symbol of all. */
#pragma once

#include "exchange/export.h"

/* Remarks on what gprof will make of the first image as it is. */
void gprof_elf_advise(Export *export);

/* Appends such a copy of the first image to `out`. The section with most samples becomes .text. */
gboolean gprof_elf_write(const Ledger *ledger, GString *out, GError **error);

/* Whether that file is one that gprof_elf_write() made. */
gboolean gprof_elf_is_a_copy(const char *path);
