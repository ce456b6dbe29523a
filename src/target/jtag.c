#include "probe/riscv_port.h"
#include "probe/xtensa_port.h"
#include "target/connect.h"
#include "util/error.h"

static gboolean fits(const Chip *chip, const Chain *chain, const Probe *probe)
{
    return chip->taps == chain->count && chip->id == chain->ids[chain->count - 1] &&
           (chip->has_usb_jtag || !probe->is_built_in);
}

static gboolean identify(Target *self, const TargetRequest *request, const Chain *chain,
                         GError **error)
{
    const Chip *expected = expected_chip(request);
    if (expected && fits(expected, chain, self->probe)) {
        self->chip = expected;
        return TRUE;
    }
    g_autoptr(GString) names = g_string_new("");
    guint count = 0;
    for (const Chip *chip = chips; chip->name; chip++) {
        if (fits(chip, chain, self->probe)) {
            g_string_append_printf(names, "%s%s", count++ ? " or " : "", chip->name);
            self->chip = chip;
        }
    }
    /* A later revision of a chip can have an ID that is not known here. */
    if (count == 0 && request->chip && request->chip->taps == chain->count) {
        self->chip = request->chip;
        return TRUE;
    }
    if (count == 0 && chain->count > 1)
        return fail(
            error,
            "the JTAG chain has %u TAPs, which are not those of one chip that mcuperf knows.\n"
            "It needs one of Espressif's, alone on its chain. For any other, try --from openocd.",
            chain->count);
    if (count == 0)
        return fail(error,
                    "the chip on JTAG, with the ID 0x%08x, is not one that mcuperf knows.\n"
                    "JTAG serves Espressif's chips. An Arm chip needs a CMSIS-DAP probe.",
                    chain->ids[chain->count - 1]);
    if (expected)
        return fail(error, "the chip is an %s, and not the %s that %s.", names->str, expected->name,
                    request->chip ? "--chip names" : "the image was built for");
    return count == 1 ||
           fail(error, "the chip is an %s, which have the same ID.\nPass its ELF file, or --chip.",
                names->str);
}

gboolean jtag_connect(Target *self, const TargetRequest *request, gboolean attaches,
                      gboolean *found, GError **error)
{
    Chain chain;
    if (!jtag_find_chain(self->probe->cable, &chain, error))
        return FALSE;
    *found = chain.count > 0;
    if (!*found || !attaches)
        return TRUE;
    if (!identify(self, request, &chain, error))
        return FALSE;
    gboolean is_xtensa = self->chip->cpu == CPU_XTENSA;
    self->port = is_xtensa ? xtensa_port_open(&chain, error)
                           : riscv_port_open(&chain, chain.count - 1, error);
    for (guint i = 0; self->port && i < self->chip->cores; i++)
        target_add_core(self, is_xtensa ? &xtensa_kind : &esp_riscv_kind,
                        (Place){is_xtensa ? i : RISCV_SYSTEM_BUS, 0});
    return self->port != NULL;
}
