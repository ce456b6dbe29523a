#include "capture/verify.h"

/* Of a larger section, evenly spread pieces are read, so that the check takes well under a second.
 */
enum { PIECE_WORDS = 256, MOST_PIECES = 64, WORD = 4 };

static gboolean compare_section(DebugPort *port, guint bus, const Object *file,
                                const Section *section, Verdict *verdict, GError **error)
{
    guint64 skipped = (0 - section->load_address) % WORD;
    guint64 words = (MAX(cursor_left(&section->bytes), skipped) - skipped) / WORD;
    guint64 stride = MAX(PIECE_WORDS, words / MOST_PIECES);
    for (guint64 first = 0; first < words && !verdict->differing; first += stride) {
        guint32 count = (guint32)MIN(PIECE_WORDS, words - first);
        Place place = {bus, (guint32)(section->load_address + skipped + WORD * first)};
        g_autoptr(Batch) batch = batch_new();
        batch_add(batch, ACCESS_READ, place, count);
        if (!port_run(port, batch, 2, error))
            return FALSE;
        if (batch->fault)
            break;
        Cursor ours = cursor_over(section->bytes.at + skipped + WORD * first, (gsize)WORD * count);
        for (guint32 i = 0; i < count && !verdict->differing; i++, verdict->words_compared++)
            if (batch_words(batch)[i] != cursor_fixed(&ours, WORD))
                *verdict = (Verdict){verdict->words_compared, file, place.address + WORD * i};
    }
    return TRUE;
}

static gboolean compare_file(DebugPort *port, guint bus, const Object *file, Verdict *verdict,
                             GError **error)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const Section *section = &g_array_index(file->sections, Section, i);
        if (section->loaded && section->holds_code &&
            !compare_section(port, bus, file, section, verdict, error))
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
        if (of_rom.differing)
            g_ptr_array_add(other_revisions, file);
    }
    for (guint i = 0; other_revisions->len < revisions && i < other_revisions->len; i++)
        images_remove(images, other_revisions->pdata[i]);
    return TRUE;
}
