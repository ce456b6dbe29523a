/* A RISC-V debug module on JTAG, as a debug port (RISC-V External Debug Support 0.13). */
#pragma once

#include "probe/jtag.h"

enum {
    RISCV_SYSTEM_BUS,
    RISCV_MODULE_BUS, /* an address is the number of one of the module's own registers */
};

enum { RISCV_DMCONTROL = 0x10, RISCV_DMSTATUS = 0x11, DMCONTROL_ACTIVE = 1 };

/* Activates the module. The chain's cable must outlive the result. Returns NULL on failure. */
DebugPort *riscv_port_open(const Chain *chain, guint tap, GError **error);
