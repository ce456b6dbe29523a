/* A pair of bulk endpoints on asynchronous libusb. Transfers from the probe are always queued. */
#pragma once

#include <libusb.h>

#include "probe/pipe.h"

typedef struct {
    libusb_device *device;
    guint8 number, out, in; /* the interface's, and its endpoints' */
    guint packet_bytes;
} UsbInterface;

/* `name` is for messages, and `context` must outlive the result. Returns NULL on failure. */
Pipe *usb_pipe_open(libusb_context *context, const UsbInterface *interface, const char *name,
                    GError **error);

/* A control transfer on a pipe from usb_pipe_open(). Returns how many bytes it moved, or -1. */
int usb_control(Pipe *pipe, guint8 type, guint8 request, guint16 value, guint16 index,
                guint8 *bytes, guint16 size, GError **error);

/* Says why a probe could not be opened, given libusb's reason. */
gboolean fail_to_open(const char *name, int reason, GError **error);
