/* Lists the probes that are plugged in. */
#pragma once

#include "probe/usb.h"

enum { RASPBERRY_PI_VENDOR = 0x2E8A };

typedef enum {
    PROBE_CMSIS_DAP,
    PROBE_CMSIS_DAP_HID,
    PROBE_ESP_BUILT_IN,
    PROBE_ESP_BRIDGE,
    PROBE_FTDI,
    PROBE_ST_LINK, /* we have no driver for these two */
    PROBE_J_LINK,
} ProbeKind;

typedef struct {
    ProbeKind kind;
    guint16 vendor, product;
    char *name, *serial; /* the serial number is "" if it cannot be read */
    UsbInterface interface;
    char *hid_path;
} Sighting;

/* Both return Sightings, in an array that owns them. The first leaves FTDI chips alone. */
GPtrArray *survey_probes(libusb_context *context);
GPtrArray *survey_ftdi(libusb_context *context, guint16 vendor, guint16 product, guint channel);
