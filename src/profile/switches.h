/* Takes a recording's switches as they are stored, core by core, and gives them to a Schedule in
 * the order of their times. */
#pragma once

#include "profile/merger.h"
#include "profile/nesting.h"
#include "profile/schedule.h"

typedef struct {
    Waiting *waiting;
    const Query *query;
    TurnListener *listener;
    Schedule *schedule; /* NULL until the clock is known */
    gboolean has_switches;

    guint64 clock_hz;
    Merger merger; /* of ScheduleEvents */
    guint32 next_serial;
    gboolean has_spoken[HOOKED_CORES];
    guint64 reached[HOOKED_CORES];
} Switches;

/* The arguments are those of schedule_new(). `switches` must not move afterwards. */
void switches_init(Switches *switches, Waiting *waiting, const Query *query,
                   TurnListener *listener);
void switches_clear(Switches *switches);

/* Takes any event, in the order of the recording. */
void switches_take(Switches *switches, const Event *event);

/* Ends whatever still runs. */
void switches_finish(Switches *switches);
