/* The ESP8266 under its Arduino core. */
#ifndef MCUPERF_ESP8266_H
#define MCUPERF_ESP8266_H

#include "mcuperf.h"

/* Takes timer0. Fills in the timer, the clock, the code and the stacks, and calls mcuperf_init().
 */
MCUPERF_C_LINKAGE mcuperf_error_t mcuperf_esp8266_init(mcuperf_config_t *config);

#endif
