#include "probe/adi.h"
#include "probe/dap_swo.h"
#include "target/connect.h"
#include "target/cortex_m.h"
#include "util/error.h"

static gboolean add_cores_on(Target *self, guint index, const AdiBus *bus, GError **error)
{
    if (bus->is_apb)
        return !bus->rom_table ||
               target_add_listed_cores(self, (Place){index, bus->rom_table}, error);
    /* The bus of a larger system may have anything at that address. A Cortex-M's has its ROM table.
     */
    if (bus->rom_table >> 28 < 0xE && !self->chip && self->cores->len)
        return TRUE;
    guint32 cpuid = 0;
    if (!port_peek(self->port, (Place){index, CPUID}, &cpuid, error))
        return FALSE;
    if (!cortex_m_recognise(cpuid))
        return TRUE;
    target_add_core(self, &cortex_m_kind, (Place){index, 0});
    if (self->chip) /* its cores keep their numbers although one is missing */
        g_array_index(self->cores, Core, self->cores->len - 1).number =
            chip_core_number(self->chip, bus->target, index);
    return TRUE;
}

static gboolean add_cores(Target *self, const Adi *adi, GError **error)
{
    /* Those behind an APB come first, since they tell a larger system from a microcontroller. */
    for (gboolean apb = TRUE; apb >= FALSE; apb--) {
        for (guint i = 0; i < adi->buses->len; i++) {
            const AdiBus *bus = &g_array_index(adi->buses, AdiBus, i);
            if (bus->is_apb == apb && bus->is_enabled && !add_cores_on(self, i, bus, error))
                return FALSE;
        }
    }
    return self->cores->len || fail(error, "the chip answers, but refuses access to its cores.\nIt "
                                           "is probably locked against reading. "
                                           "Unlocking it, with its vendor's tool, usually erases "
                                           "it. The agent needs no probe.");
}

gboolean swd_connect(Target *self, const TargetRequest *request, gboolean attaches, gboolean *found,
                     GError **error)
{
    g_autoptr(GError) cause = NULL;
    Adi *adi = adi_find(self->probe->dap, multidrop_targets, &cause);
    *found = adi != NULL;
    if (cause)
        return fail(error, "%s", cause->message);
    if (!adi || !attaches) {
        if (adi)
            adi->port.free(&adi->port);
        return TRUE;
    }
    self->port = &adi->port;
    self->swo = dap_swo_new(self->probe);
    for (const Chip *chip = chips; chip->name; chip++)
        self->chip = chip->cores && !chip->taps && chip->id == adi->target_id ? chip : self->chip;
    const Chip *expected = expected_chip(request);
    if (expected && expected->taps)
        return fail(error,
                    "an Arm chip answers on %s, and not an %s.\nChoose another probe with --from.",
                    self->probe->name, expected->name);
    if (request->chip && request->chip != self->chip)
        return fail_as_other_chip(self->chip, request->chip, error);
    return adi_attach(adi, error) && add_cores(self, adi, error);
}
