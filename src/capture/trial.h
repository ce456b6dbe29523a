/* Short runs of the methods that keep nothing, to learn whether they work. None halts a core. */
#pragma once

#include "capture/live.h"

typedef struct {
    guint64 samples, with_stacks;
    double per_second;
    gboolean is_unverified;
    GPtrArray *notices; /* strings */
} Trial;

void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* Fails if a core is halted, or runs other firmware. */
gboolean trial_of_firmware(Target *target, Images *images, Trial *trial, GError **error);

/* Each fails with the reason why the method does not work, and what to do about it. */
gboolean trial_of_pc(Target *target, gboolean (*should_stop)(void), Trial *trial, GError **error);

typedef struct {
    Link *link;
    const char *source; /* for messages */
    const Images *images;
    gboolean (*should_stop)(void);
} AgentTrial;

gboolean trial_of_agent(const AgentTrial *how, Trial *trial, GError **error);

/* Gives the units that the agent has, which are none if it tells of none. `patience` is seconds. */
gboolean trial_of_counters(const AgentTrial *how, double patience, Inventory *inventory,
                           GError **error);
