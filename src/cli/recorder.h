/* Runs one recording from start to end: reads the link, writes the file, keeps the user informed.
 */
#pragma once

#include "capture/agent.h"

typedef struct {
    const char *source, *output;
    LinkOptions link;
    AgentRequest request;
    gboolean embed;
    double duration; /* seconds; INFINITY to go on until stopped */
    double patience; /* seconds to wait for the agent */
} RecordPlan;

/* The output is not touched until the agent has answered. After that, what was recorded is kept
 * whatever fails. */
gboolean record(const RecordPlan *plan, GError **error);
