/* SWO through one of OpenOCD's `tpiu` objects. Its bytes come as notices on a second connection to
 * the Tcl port, so the server needs no file and no further port. */
#pragma once

#include "probe/swo.h"
#include "probe/tcl.h"

/* Sends nothing yet. `tcl` is connected to `address`, and must outlive the result's last use. */
SwoReceiver *openocd_swo_new(Tcl *tcl, const char *address);
