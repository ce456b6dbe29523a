/* OpenOCD as a debug port. A batch is one Tcl script, and each bus has a route of its own: the
 * commands that reach it. */
#pragma once

#include "probe/port.h"
#include "probe/tcl.h"

typedef struct OpenocdBus OpenocdBus;

/* The script for a batch. It appends each word that it reads to `$words`, in hex after a space. An
 * error ends it, and is a fault: of the bus, unless its text is "busy" or "wire". */
typedef struct {
    GString *text;
    const OpenocdBus *last_bus; /* of the access before; or NULL */
    guint32 last_address;
} OpenocdScript;

typedef struct {
    /* It is never given a pause. */
    void (*encode)(const OpenocdBus *bus, const Access *access, OpenocdScript *script);
    /* Adds what clears a fault. NULL where OpenOCD sees to that. */
    void (*recover)(const OpenocdBus *bus, GString *text);
    gboolean needs_solitude; /* nothing else may reach the chip between two of its commands */
} OpenocdRoute;

struct OpenocdBus {
    const OpenocdRoute *route;
    char *target; /* as a Tcl word */
    char *via;    /* its TAP or DAP, the same way; or NULL */
    /* Of an Arm access port. */
    guint32 ap, registers; /* its number, and the offset of CSW */
    guint32 csw;           /* for words at one address */
};

/* Stops OpenOCD's polling until the port is freed. It takes `tcl`, even if it fails and returns
 * NULL. */
DebugPort *openocd_port_open(Tcl *tcl, GError **error);

/* For other commands to the same server. Returns NULL if `port` is of another kind. */
Tcl *openocd_port_tcl(DebugPort *port);

/* Returns NULL if there is no such bus. The result is good until another is added. */
OpenocdBus *openocd_port_bus(DebugPort *port, guint index);

/* Adds a copy of `bus`, and gives its number in `index`, unless that is NULL. */
gboolean openocd_port_add_bus(DebugPort *port, const OpenocdBus *bus, guint *index, GError **error);

/* Fails if OpenOCD reads the chip on its own account, which stopping its polling does not end. */
gboolean openocd_check_solitude(Tcl *tcl, GError **error);

/* For routes: adds the command `write`, which starts a halted core. OpenOCD may hold registers of a
 * core that it knows to be halted, so then it is asked to resume it instead. */
void openocd_script_resume(OpenocdScript *script, const OpenocdBus *bus, const char *write);
