#include "probe/probes.h"

#include <hidapi.h>

#include "link/link.h"
#include "probe/esp_usb_jtag.h"
#include "probe/ftdi.h"
#include "probe/hid.h"
#include "probe/survey.h"
#include "util/error.h"

gboolean source_is_probe(const char *source)
{
    return source_has_kind(source, "usb") || source_has_kind(source, "ftdi");
}

static gboolean refuse_foreign(const Sighting *sighting, GError **error)
{
    gboolean is_st_link = sighting->kind == PROBE_ST_LINK;
    return fail(error,
                "the probe is %s, which mcuperf does not drive. OpenOCD does:\n"
                "  openocd -f interface/%s -c 'transport select %s' -f target/CHIP.cfg\n"
                "Leave that running, and use: mcuperf record --from openocd",
                is_st_link ? "an ST-Link" : "a J-Link", is_st_link ? "stlink-dap.cfg" : "jlink.cfg",
                is_st_link ? "dapdirect_swd" : "swd");
}

static char *list_of(const GPtrArray *sightings, const char *prefix)
{
    GString *list = g_string_new("");
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *sighting = sightings->pdata[i];
        g_string_append_printf(list, "\n  --from %s%s    (%s)", prefix, sighting->serial,
                               sighting->name);
    }
    return g_string_free(list, FALSE);
}

/* `prefix` is what comes before a serial number in a source. Returns NULL on failure. */
static const Sighting *choose(const GPtrArray *sightings, const char *serial, const char *prefix,
                              GError **error)
{
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    const Sighting *foreign = NULL;
    for (guint i = 0; i < sightings->len; i++) {
        Sighting *sighting = sightings->pdata[i];
        /* One whose number cannot be read is opened, for the message that says why. */
        if (serial && sighting->serial[0] && g_ascii_strcasecmp(serial, sighting->serial) != 0)
            continue;
        if (sighting->kind >= PROBE_ST_LINK)
            foreign = sighting;
        else if (serial && sighting->serial[0])
            return sighting;
        else
            g_ptr_array_add(usable, sighting);
    }
    g_autofree char *list = list_of(usable->len ? usable : sightings, prefix);
    if (usable->len == 1)
        return usable->pdata[0];
    if (usable->len)
        (void)fail(error, "%u probes are plugged in. Choose one:%s", usable->len, list);
    else if (foreign)
        refuse_foreign(foreign, error);
    else
        (void)fail(error, "no probe has the serial number %s. There are:%s", serial, list);
    return NULL;
}

static gboolean open_ftdi(Probe *self, const char *source, GError **error)
{
    g_auto(FtdiBoard) board = {0};
    if (!ftdi_board_parse(source, &board, error))
        return FALSE;
    g_autoptr(GPtrArray) sightings =
        survey_ftdi(self->context, board.vendor, board.product, board.channel);
    if (sightings->len == 0)
        return fail(error, "no FTDI chip with the ID %04x:%04x and a channel %u is plugged in.",
                    board.vendor, board.product, board.channel);
    g_autofree char *prefix = g_strconcat(source, ",serial=", NULL);
    const Sighting *sighting = choose(sightings, board.serial, prefix, error);
    Pipe *pipe = sighting
                     ? usb_pipe_open(self->context, &sighting->interface, "the FTDI chip", error)
                     : NULL;
    self->name = g_strdup("FTDI");
    if (!pipe)
        return FALSE;
    pipe->transcript = self->transcript;
    return (self->cable = ftdi_open(pipe, &board, error)) != NULL;
}

static gboolean open_usb(Probe *self, const char *serial, GError **error)
{
    g_autoptr(GPtrArray) sightings = survey_probes(self->context);
    if (sightings->len == 0)
        return fail(error,
                    "no CMSIS-DAP or Espressif probe is plugged in, or none that you may open.\n"
                    "Plug one in, or name another source: --from ftdi:esp-prog, or --from "
                    "serial:/dev/ttyACM0@115200 for the agent.");
    const Sighting *sighting = choose(sightings, serial, "usb:", error);
    if (!sighting)
        return FALSE;
    self->name = g_strdup(sighting->name);
    self->is_built_in = sighting->kind == PROBE_ESP_BUILT_IN;
    self->is_raspberry_pi = sighting->vendor == RASPBERRY_PI_VENDOR;
    Pipe *pipe =
        sighting->hid_path
            ? hid_pipe_open(sighting->hid_path, sighting->interface.packet_bytes, self->name, error)
            : usb_pipe_open(self->context, &sighting->interface, self->name, error);
    if (!pipe)
        return FALSE;
    pipe->transcript = self->transcript;
    if (sighting->kind == PROBE_CMSIS_DAP || sighting->kind == PROBE_CMSIS_DAP_HID)
        return (self->dap = dap_open(pipe, error)) != NULL;
    return (self->cable = esp_usb_jtag_open(pipe, !self->is_built_in, error)) != NULL;
}

Probe *probe_open(const char *source, Transcript *transcript, GError **error)
{
    g_autoptr(Probe) self = g_new0(Probe, 1);
    self->transcript = transcript;
    int result = libusb_init(&self->context);
    if (result != 0) {
        self->context = NULL;
        (void)fail(
            error,
            "this machine has no USB that can be used: %s.\nName another source with --from.",
            libusb_strerror(result));
        return NULL;
    }
    const char *colon = source ? strchr(source, ':') : NULL;
    gboolean opened = source_has_kind(source, "ftdi")
                          ? open_ftdi(self, source, error)
                          : open_usb(self, colon && colon[1] ? colon + 1 : NULL, error);
    return opened ? g_steal_pointer(&self) : NULL;
}

void probe_free(Probe *self)
{
    g_clear_pointer(&self->dap, dap_free);
    if (self->cable)
        self->cable->free(self->cable);
    g_clear_pointer(&self->context, libusb_exit);
    hid_exit();
    g_free(self->name);
    g_free(self);
}
