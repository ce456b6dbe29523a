#include "image/fingerprint.h"

#include "core/wire.h"
#include "util/error.h"

/* Copies what `file` stores from load address `start`, leaving any gaps as they are. Returns how
 * many bytes it had. */
static gsize copy_stored(const Object *file, guint64 start, guint8 *bytes, gsize size)
{
    gsize copied = 0;
    start *= file->unit_bytes;
    for (guint i = 0; !file->placement.is_module && i < file->sections->len; i++) {
        const Section *section = &g_array_index(file->sections, Section, i);
        guint64 stored_at = section->load_address * file->unit_bytes;
        guint64 from = MAX(start, stored_at);
        guint64 to = MIN(start + size, stored_at + cursor_left(&section->bytes));
        if (section->loaded && from < to) {
            memcpy(bytes + (from - start), section->bytes.at + (from - stored_at), to - from);
            copied += to - from;
        }
    }
    return copied;
}

/* Gives in `found` how many of the bytes the images had. */
static guint32 sum_code(const Fingerprint *fingerprint, const Images *images, guint8 padding,
                        gsize *found)
{
    g_autofree guint8 *code = g_malloc(fingerprint->bytes);
    memset(code, padding, fingerprint->bytes);
    *found = 0;
    for (guint i = images->files->len; i > 0; i--)
        *found +=
            copy_stored(images->files->pdata[i - 1], fingerprint->start, code, fingerprint->bytes);
    guint32 sum = fingerprint->bytes;
    for (Cursor in = cursor_over(code, fingerprint->bytes); cursor_left(&in);)
        sum = wire_sum_step(sum, (guint32)cursor_fixed(&in, 2));
    return sum;
}

static gboolean has_only_names(const Images *images, Span code)
{
    for (guint i = 0; i < images->all->len; i++) {
        const Image *image = images->all->pdata[i];
        for (guint j = 0; !object_has_code_bytes(image->code) && j < image->names->sections->len;
             j++) {
            const Section *section = &g_array_index(image->names->sections, Section, j);
            if (section->holds_code && section->start < code.end && section->end > code.start)
                return TRUE;
        }
    }
    return FALSE;
}

gboolean fingerprint_check(const Fingerprint *fingerprint, const Images *images, GError **error)
{
    if (fingerprint->bytes == 0 || images->all->len == 0 ||
        has_only_names(images, (Span){fingerprint->start, fingerprint->start + fingerprint->bytes}))
        return TRUE;
    /* Gaps between sections are zeroes if a .bin was flashed, and erased flash if not. */
    gsize found = 0;
    if (fingerprint->bytes / 2 < WIRE_SITE_LIMIT &&
        (sum_code(fingerprint, images, 0x00, &found) == fingerprint->sum ||
         sum_code(fingerprint, images, 0xFF, &found) == fingerprint->sum))
        return TRUE;
    const Object *first = ((const Image *)images->all->pdata[0])->code;
    return fail(error,
                "%s does not match the firmware on the board (the code from "
                "0x%08" G_GINT64_MODIFIER "x to 0x%08" G_GINT64_MODIFIER "x differs%s).",
                first->path, fingerprint->start,
                fingerprint->start + fingerprint->bytes / first->unit_bytes,
                found < fingerprint->bytes ? ", and the file does not fill that range" : "");
}
