/* A RISC-V debug module on JTAG, as a debug port (RISC-V External Debug Support 0.13). */
#pragma once

#include "probe/jtag.h"

enum {
    RISCV_SYSTEM_BUS,
    RISCV_MODULE_BUS, /* an address is the number of one of the module's own registers */
};

enum { RISCV_DMCONTROL = 0x10, RISCV_DMSTATUS = 0x11, DMCONTROL_ACTIVE = 1 };
enum { DMCONTROL_FORGET_RESET = 1 << 28, DMCONTROL_RESUME = 1 << 30 };
enum { SBCS = 0x38, SBADDRESS0 = 0x39, SBDATA0 = 0x3C };
enum {
    SBCS_HAS_WORDS = 1 << 2,
    SBCS_ERROR = 7 << 12,
    SBCS_READ_ON_DATA = 1 << 15,
    SBCS_INCREMENT = 1 << 16,
    SBCS_WORDS = 2 << 17,
    SBCS_READ_ON_ADDRESS = 1 << 20,
    SBCS_BUSY_ERROR = 1 << 22,
};

/* Activates the module. The chain's cable must outlive the result. Returns NULL on failure. */
DebugPort *riscv_port_open(const Chain *chain, guint tap, GError **error);
