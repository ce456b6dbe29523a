/* Runs one recording from start to end: reads the source, writes the file, keeps the user informed.
 *
 * The output is not touched until the source has answered. After that, what was recorded is kept
 * whatever fails. */
#pragma once

#include "capture/agent.h"
#include "capture/live.h"
#include "cli/journal.h"

typedef struct {
    JournalPlan journal;
    const char *source;
    LinkOptions link;
    AgentRequest request;
    double patience; /* seconds to wait for the agent */
} StreamPlan;

gboolean record_stream(const StreamPlan *plan, GError **error);

typedef struct {
    JournalPlan journal;
    TargetRequest target;
    LiveRequest request;
    gboolean halts;
} ProbePlan;

gboolean record_probe(const ProbePlan *plan, GError **error);
