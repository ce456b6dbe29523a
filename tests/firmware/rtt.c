/* Sends the agent's stream through its ring in RAM. Link it with a program, and with the ring. */
#include "test_support.h"

void harness_configure(mcuperf_config_t *config)
{
    config->write = mcuperf_rtt_write;
}
