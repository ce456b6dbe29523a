/* Follows the state of each task and core through one recording's switches, which must come in the
 * order of their times, and adds up how long each state lasted. */
#pragma once

#include "profile/waiting.h"

typedef struct {
    guint64 number;     /* a task's or an interrupt's */
    WaitingRow figures; /* with no name */
} Account;

/* Is told of each stretch in which a task or a handler had a core, in ticks, when it ends. */
typedef struct TurnListener TurnListener;
struct TurnListener {
    void (*turn)(TurnListener *listener, guint core, const Account *account, Span ticks);
};

typedef struct Schedule Schedule;

/* Counts what lies in the range of `query` into `waiting`, but for the rows. `listener` may be
 * NULL. All must outlive the result. */
Schedule *schedule_new(Waiting *waiting, const Query *query, double clock_hz,
                       TurnListener *listener);
void schedule_free(Schedule *schedule);

/* Says that a core exists. Nothing is known of waits until it has had an event. */
void schedule_expect(Schedule *schedule, guint core);

/* A stretch is counted when it ends, so each core's last event should be a SCHEDULE_GAP. */
void schedule_follow(Schedule *schedule, const ScheduleEvent *event);

/* An Account for each task and interrupt so far. */
const GPtrArray *schedule_accounts(const Schedule *schedule);
