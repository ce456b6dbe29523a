#include "capture/verify.h"

/* Of a larger section, evenly spread pieces are read, so that the check takes well under a second.
 */
enum { PIECE_BYTES = 1024, MOST_PIECES = 64, WORD = 4, CONFIRMATIONS = 4 };

typedef struct {
    DebugPort *port;
    guint bus;
    const Symbols *symbols; /* NULL if the file's functions are not known */
    Verdict *verdict;
} Comparison;

/* Tools patch checksums and headers into the data among code. */
static gboolean is_in_function(const Comparison *self, guint64 address)
{
    const Function *function = self->symbols ? symbols_function_at(self->symbols, address) : NULL;
    return !self->symbols || (function && function->is_typed);
}

/* Some chips give zeroes, or what was last on their bus, while they sleep. */
static gboolean confirm(const Comparison *self, guint32 address, guint32 word, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, (Place){self->bus, address - address % WORD}, 1);
    self->verdict->differs = TRUE;
    self->verdict->address = address;
    for (guint i = 0; i < CONFIRMATIONS && self->verdict->differs; i++) {
        if (!port_run(self->port, batch, 2, error))
            return FALSE;
        self->verdict->differs =
            batch->fault || !batch_words(batch)[0] || batch_words(batch)[0] == word;
    }
    return TRUE;
}

/* Sets `is_readable` to FALSE if the chip refuses. */
static gboolean compare_piece(const Comparison *self, const Section *section, gsize offset,
                              gboolean *is_readable, GError **error)
{
    guint32 address = (guint32)(section->load_address + offset);
    guint32 skipped = address % WORD;
    guint32 size = (guint32)MIN(PIECE_BYTES, cursor_left(&section->bytes) - offset);
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, (Place){self->bus, address - skipped},
              (skipped + size + WORD - 1) / WORD);
    if (!port_run(self->port, batch, 2, error))
        return FALSE;
    *is_readable = !batch->fault;
    for (guint32 i = 0; *is_readable && i < size && !self->verdict->differs; i++) {
        guint32 word = batch_words(batch)[(skipped + i) / WORD];
        if (word && batch_byte(batch, skipped + i) == section->bytes.at[offset + i])
            self->verdict->bytes_compared++;
        else if (word && is_in_function(self, section->start + offset + i) &&
                 !confirm(self, address + i, word, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean compare_section(const Comparison *self, const Section *section, GError **error)
{
    gsize size = cursor_left(&section->bytes);
    gsize stride = MAX(PIECE_BYTES, size / MOST_PIECES);
    gboolean is_readable = TRUE;
    for (gsize at = 0; at < size && is_readable && !self->verdict->differs; at += stride)
        if (!compare_piece(self, section, at, &is_readable, error))
            return FALSE;
    return TRUE;
}

static gboolean compare_file(Comparison self, const Images *images, const Object *file,
                             GError **error)
{
    for (guint i = 0; i < images->all->len; i++) {
        const Image *image = images->all->pdata[i];
        self.symbols = image->code == file ? image->symbols : self.symbols;
    }
    for (guint i = 0; i < file->sections->len && !self.verdict->differs; i++) {
        const Section *section = &g_array_index(file->sections, Section, i);
        self.verdict->file = file;
        if (section->loaded && section->holds_code && !compare_section(&self, section, error))
            return FALSE;
    }
    return TRUE;
}

gboolean verify_images(DebugPort *port, guint bus, Images *images, Verdict *verdict, GError **error)
{
    g_autoptr(GPtrArray) other_revisions = g_ptr_array_new();
    guint revisions = 0;
    for (guint i = 0; i < images->files->len; i++) {
        Object *file = images->files->pdata[i];
        Verdict of_rom = {0};
        /* A loader has changed the addresses in a module's code. */
        if (file->shift && file->kind == OBJECT_LINKED)
            continue;
        if (!compare_file((Comparison){port, bus, NULL, file->is_tentative ? &of_rom : verdict},
                          images, file, error))
            return FALSE;
        revisions += file->is_tentative ? 1 : 0;
        if (of_rom.differs)
            g_ptr_array_add(other_revisions, file);
    }
    for (guint i = 0; other_revisions->len < revisions && i < other_revisions->len; i++)
        images_remove(images, other_revisions->pdata[i]);
    return TRUE;
}
