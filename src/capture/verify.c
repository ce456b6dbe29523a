#include "capture/verify.h"

/* Of a larger section, evenly spread pieces are read, so that the check takes well under a second.
 */
enum { PIECE_BYTES = 1024, MOST_PIECES = 64, WORD = 4 };

/* Sets `is_readable` to FALSE if the chip refuses. */
static gboolean compare_piece(DebugPort *port, Place place, Cursor ours, Verdict *verdict,
                              gboolean *is_readable, GError **error)
{
    guint32 skipped = place.address % WORD;
    guint32 end = skipped + (guint32)cursor_left(&ours);
    g_autoptr(Batch) batch = batch_new();
    place.address -= skipped;
    batch_add(batch, ACCESS_READ, place, (end + WORD - 1) / WORD);
    if (!port_run(port, batch, 2, error))
        return FALSE;
    *is_readable = !batch->fault;
    for (guint32 i = skipped; *is_readable && i < end && !verdict->differs; i++) {
        verdict->differs = batch_byte(batch, i) != cursor_fixed(&ours, 1);
        verdict->address = place.address + i;
        verdict->bytes_compared++;
    }
    return TRUE;
}

static gboolean compare_section(DebugPort *port, guint bus, const Section *section,
                                Verdict *verdict, GError **error)
{
    gsize size = cursor_left(&section->bytes);
    gsize stride = MAX(PIECE_BYTES, size / MOST_PIECES);
    gboolean is_readable = TRUE;
    for (gsize at = 0; at < size && is_readable && !verdict->differs; at += stride)
        if (!compare_piece(port, (Place){bus, (guint32)(section->load_address + at)},
                           cursor_over(section->bytes.at + at, MIN(PIECE_BYTES, size - at)),
                           verdict, &is_readable, error))
            return FALSE;
    return TRUE;
}

static gboolean compare_file(DebugPort *port, guint bus, const Object *file, Verdict *verdict,
                             GError **error)
{
    for (guint i = 0; i < file->sections->len && !verdict->differs; i++) {
        verdict->file = file;
        const Section *section = &g_array_index(file->sections, Section, i);
        if (section->loaded && section->holds_code &&
            !compare_section(port, bus, section, verdict, error))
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
        if (!compare_file(port, bus, file, file->is_tentative ? &of_rom : verdict, error))
            return FALSE;
        revisions += file->is_tentative ? 1 : 0;
        if (of_rom.differs)
            g_ptr_array_add(other_revisions, file);
    }
    for (guint i = 0; other_revisions->len < revisions && i < other_revisions->len; i++)
        images_remove(images, other_revisions->pdata[i]);
    return TRUE;
}
