/* Finds the probe that the user means, and opens it. */
#pragma once

#include "probe/dap.h"
#include "probe/jtag.h"

typedef struct {
    char *name;
    /* One of these two. */
    Dap *dap;
    Cable *cable;
    gboolean is_built_in; /* to an ESP chip */
    gboolean is_raspberry_pi;

    /* Private. */
    Transcript *transcript;
    struct libusb_context *context;
} Probe;

/* Whether `source` is usb, usb:SERIAL or ftdi:BOARD. */
gboolean source_is_probe(const char *source);

/* NULL stands for usb. Only an FTDI chip that `source` names is ever opened. Returns NULL on
 * failure. */
Probe *probe_open(const char *source, Transcript *transcript, GError **error);
void probe_free(Probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_free)
