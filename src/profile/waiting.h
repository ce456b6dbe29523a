/* How long each task ran, was ready and was blocked, from the switches in recordings. These are
 * measured, not sampled. Time that a gap in the events leaves in doubt counts for nothing. */
#pragma once

#include "profile/profile.h"
#include "util/gauge.h"

typedef enum { SPENT_RUNNING, SPENT_READY, SPENT_BLOCKED, SPENT_KINDS } Spent;

/* The stretches of one kind. Times are seconds. */
typedef struct {
    double total, longest;
    guint64 count;
} Stretches;

typedef struct {
    char *name; /* printable */
    gboolean is_interrupt;
    Stretches spent[SPENT_KINDS];
    double interrupted; /* it had the core, but a handler ran */
} WaitingRow;

typedef struct {
    GPtrArray *rows; /* tasks and then interrupts, those that ran longest first */
    guint64 switches;
    guint64 dropped, lost_on_link; /* events */
    guint64 too_deep;              /* handlers that were not followed */
    double seconds;                /* from the first event to the last */
    double left_out;               /* of those, when a core's events were missing */
    GPtrArray *sources, *warnings; /* strings, the former printable */
} Waiting;

/* Reads the recordings, whose list ends with NULL, within the range of `query`. Returns NULL on
 * failure, as when one has no switches. */
Waiting *waiting_load(char *const *paths, const Query *query, Gauge *gauge, GError **error);

/* A warning, for when `too_deep` is not 0. The caller frees it. */
char *waiting_explain_depth(void);

void waiting_free(Waiting *waiting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waiting, waiting_free)
