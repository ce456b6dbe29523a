/* Tells which chip is behind a server, which does not show the IDs that a probe sees. */
#include "target/connect.h"

/* A mark in the boot ROM, and then SYSINFO's CHIP_ID. The first is where any Cortex-M can be read,
 * and the second is not. Both are from the Pico SDK. */
enum { ROM_MARK = 0x10, ROM_MARK_BITS = 0xFFFFFF, CHIP_ID = 0x40000000, CHIP_ID_BITS = 0xFFFFFFF };

gboolean target_find_by_marks(const Target *self, const Chip **chip, GError **error)
{
    const Core *core = &g_array_index(self->cores, Core, 0);
    if (core->kind->cpu != CPU_CORTEX_M)
        return TRUE;
    guint32 mark = 0;
    if (!port_peek(core->port, core_place(core, ROM_MARK), &mark, error))
        return FALSE;
    for (const Chip *each = chips; each->name; each++) {
        guint32 id = 0;
        if (!each->rom_mark || (mark & ROM_MARK_BITS) != each->rom_mark)
            continue;
        if (!port_peek(core->port, core_place(core, CHIP_ID), &id, error))
            return FALSE;
        if ((id & CHIP_ID_BITS) == each->chip_id)
            *chip = each;
    }
    return TRUE;
}

gboolean target_recognise(const Target *self, const Chip **chip, GError **error)
{
    const char *built_for = self->images->memory->esp_chip;
    *chip = self->chip || !built_for ? self->chip : chip_named(built_for, NULL);
    if (*chip && !self->chip && (*chip)->cpu != g_array_index(self->cores, Core, 0).kind->cpu)
        *chip = NULL;
    return *chip || self->probe || target_find_by_marks(self, chip, error);
}
