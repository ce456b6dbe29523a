#include "image/fingerprint.h"

#include <string.h>

#include "core/wire.h"
#include "image/image.h"
#include "util/error.h"

/* Gives in `found` how many of the bytes the images had. */
static guint32 sum_code(const Fingerprint *fingerprint, const GPtrArray *images, guint8 padding,
                        gsize *found)
{
    g_autofree guint8 *code = g_malloc(fingerprint->bytes);
    memset(code, padding, fingerprint->bytes);
    *found = 0;
    for (guint i = images->len; i > 0; i--)
        *found +=
            image_copy_stored(images->pdata[i - 1], fingerprint->start, code, fingerprint->bytes);
    guint32 sum = fingerprint->bytes;
    for (Cursor in = cursor_over(code, fingerprint->bytes); cursor_left(&in);)
        sum = wire_sum_step(sum, (guint32)cursor_fixed(&in, 2));
    return sum;
}

gboolean fingerprint_check(const Fingerprint *fingerprint, const GPtrArray *images, GError **error)
{
    if (fingerprint->bytes == 0 || images->len == 0)
        return TRUE;
    /* Gaps between sections are zeroes if a .bin was flashed, and erased flash if not. */
    gsize found = 0;
    if (fingerprint->bytes / 2 < WIRE_SITE_LIMIT &&
        (sum_code(fingerprint, images, 0x00, &found) == fingerprint->sum ||
         sum_code(fingerprint, images, 0xFF, &found) == fingerprint->sum))
        return TRUE;
    return fail(error,
                "%s does not match the firmware on the board (the code from "
                "0x%08" G_GINT64_MODIFIER "x to 0x%08" G_GINT64_MODIFIER "x differs%s).",
                ((const Image *)images->pdata[0])->path, fingerprint->start,
                fingerprint->start + fingerprint->bytes,
                found < fingerprint->bytes ? ", and the file does not fill that range" : "");
}
