#include "target/core.h"

void batch_add_places(Batch *batch, const Places *places)
{
    for (guint i = 0; i < places->count; i++)
        batch_add(batch, ACCESS_READ, places->places[i], 1);
}

gboolean core_read_status(const Core *core, CoreStatus *status, GError **error)
{
    guint32 words[MOST_PLACES];
    for (guint i = 0; i < core->status.count; i++)
        if (!port_read(core->port, core->status.places[i], &words[i], 1, error))
            return FALSE;
    *status = core->kind->decode_status(core, words);
    return TRUE;
}

gboolean image_has_instruction(const Image *image, guint64 address, guint bytes, guint32 code,
                               guint32 mask)
{
    Cursor in = image_bytes_at(image, address);
    in.big_endian = FALSE;
    return (cursor_fixed(&in, bytes) & mask) == code && !in.overrun;
}
