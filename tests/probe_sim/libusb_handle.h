/* What the two halves of the stand-in for libusb share. A libusb_device is a Probe. */
#ifndef LIBUSB_HANDLE_H
#define LIBUSB_HANDLE_H

#include "usb.h"

struct libusb_device_handle {
    Probe *probe;
    bool auto_detach;
    GQueue in_flight; /* its asynchronous transfers */
};

/* Takes the transfers of a handle that is being closed off the bus. */
void handle_drop_transfers(libusb_device_handle *handle);

#endif
