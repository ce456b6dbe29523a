/* The debug modules of Xtensa cores on JTAG, as a debug port. Each TAP is a bus, and an address is
 * the number of one of its registers. The cores' memory cannot be reached while they run. */
#pragma once

#include "probe/jtag.h"

enum {
    XTENSA_DEBUGPC = 0x0F,
    XTENSA_OCDID = 0x40,
    XTENSA_DCRCLR = 0x42,
    XTENSA_DCRSET = 0x43,
    XTENSA_DSR = 0x44,
    XTENSA_PWRSTAT =
        0x100, /* it has an instruction of its own; a write clears the bits that are set */
};

enum { INSTRUCTION_PWRCTL = 0x08, INSTRUCTION_PWRSTAT = 0x09, INSTRUCTION_NARSEL = 0x1C };
/* Bits 4 and 6 would reset the core and its debug module. */
enum { PWRCTL_WAKE_ALL = 0x07, PWRCTL_JTAG_IN_USE = 0x80 };

/* Wakes the modules. The chain's cable must outlive the result. Returns NULL on failure. */
DebugPort *xtensa_port_open(const Chain *chain, GError **error);
