/* mcuperf for the Pico SDK: RP2040, and RP2350 as Arm or RISC-V. docs/sdk/pico.md is its manual. */
#ifndef MCUPERF_PICO_H
#define MCUPERF_PICO_H

#include "mcuperf.h"

/* Samples the calling core from here on, and sends the samples over stdio's USB or UART. Returns
 * MCUPERF_ERROR_MISSING if no alarm is free, or that UART is not set up.
 * Context: thread, after stdio_init_all(), once on each core that is to be sampled. */
MCUPERF_C_LINKAGE mcuperf_error_t mcuperf_pico_start(void);

/* For a link of your own, in place of that. Fills in the timer, the clock, the code and the stacks,
 * and calls mcuperf_init(), whose contract holds. You call mcuperf_start() and mcuperf_poll(). */
MCUPERF_C_LINKAGE mcuperf_error_t mcuperf_pico_init(mcuperf_config_t *config);

/* As mcuperf_set_flash_busy(), but also waits out a sample that the other core is taking. The SDK's
 * hardware_flash does it by itself. Context: any but the sampling interrupt. */
MCUPERF_C_LINKAGE void mcuperf_pico_set_flash_busy(bool busy);

#endif
