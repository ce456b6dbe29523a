/* The agent's core, for the files that plug into it. */
#ifndef MCUPERF_EXTRA_H
#define MCUPERF_EXTRA_H

#include "../core/agent.h"

#if !MCUPERF_WITH_EXTRAS
#error "where MCUPERF_WITH_EXTRAS is 0, leave out agent/extra, as CMake's option of that name does"
#endif

/* Has it see the very next sample of each core. */
MCUPERF_INLINE void mcuperf_set_annotator(unsigned index, mcuperf_annotator_t annotator)
{
    mcuperf_shared.annotators[index] = annotator;
    mcuperf_barrier();
    for (unsigned core = 0; core < MCUPERF_CORES; core++)
        mcuperf_agents[core].easy_context = MCUPERF_NO_CONTEXT;
}

#endif
