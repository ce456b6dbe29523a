/* A server's target.xml, as in the GDB manual's appendix "Target Descriptions". */
#pragma once

#include "chip/cpu.h"

typedef struct {
    guint number;
    guint offset, bytes; /* in the answer to `g`; `bytes` is 0 if there is no such register */
} RemoteRegister;

typedef struct {
    CpuFamily cpu;
    RemoteRegister registers[ROLE_COUNT];
} Description;

/* Gives the file of that name, for the caller to free; or NULL on failure. */
typedef GString *(*FetchFile)(gpointer server, const char *name, GError **error);

/* Fails unless there is a PC. */
gboolean description_read(FetchFile fetch, gpointer server, Description *description,
                          GError **error);
