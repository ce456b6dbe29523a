/* The SWO input of a CMSIS-DAP probe. It is read with DAP_SWO_Data, which both versions have. */
#pragma once

#include "probe/probes.h"
#include "probe/swo.h"

/* Sends nothing yet. `probe` must outlive the result, which is used with no batch under way. */
SwoReceiver *dap_swo_new(const Probe *probe);
