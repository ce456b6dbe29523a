/* The ASSIST_DEBUG peripheral of the ESP32-C3 and C6, which records the PC, and the system
 * registers that clock and reset it. */
#ifndef RECORD_PC_H
#define RECORD_PC_H

#include "target.h"

void record_pc_init(void);

/* Puts it back as it was found, which is how the bootloader leaves it. */
void record_pc_reset(void);

/* These return false for an address that is not one of its own. */
bool record_pc_read(uint32_t address, uint32_t *value);
bool record_pc_write(uint32_t address, uint32_t value);

#endif
