/* A GDB server as a debug port with run control. It has one bus, and one core. */
#pragma once

#include "chip/cpu.h"
#include "link/transcript.h"
#include "probe/port.h"

typedef struct {
    const char *name; /* for messages */
    gboolean is_big_endian;
    gboolean is_live; /* the user says that the server reads memory while the core runs */
    Transcript *transcript;
    gboolean is_xtensa, has_windows; /* by the image, and its ABI */
} GdbRequest;

typedef struct {
    const char *name; /* such as "OpenOCD", or NULL if it does not say */
    CpuFamily cpu;
} GdbServer;

/* Attaches, which halts the core, and resumes it. Takes over `link`. Returns NULL on failure. */
DebugPort *gdb_port_open(Link *link, const GdbRequest *request, GdbServer *server, GError **error);
