#include "target/core.h"

#include "util/error.h"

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

gboolean core_check_running(Core *core, gboolean resume, gboolean *was_halted, GError **error)
{
    CoreStatus status;
    if (!core_read_status(core, &status, error))
        return FALSE;
    if (!(*was_halted = status.is_halted))
        return TRUE;
    if (!core->kind->resume)
        return fail(error,
                    "core %u is halted, and mcuperf cannot start a core of this kind.\n"
                    "Resume it from the debugger that halted it, or reset the board.",
                    core->number);
    if (!resume)
        return fail(
            error, "core %u is halted, perhaps by a debugger or a breakpoint.\n--resume starts it.",
            core->number);
    return core->kind->resume(core, error);
}

gboolean image_has_instruction(const Image *image, guint64 address, guint bytes, guint32 code,
                               guint32 mask)
{
    Cursor in = image_bytes_at(image, address);
    in.big_endian = FALSE;
    return (cursor_fixed(&in, bytes) & mask) == code && !in.overrun;
}
