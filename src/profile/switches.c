#include "profile/switches.h"

enum { MOST_QUEUED = 1 << 20 };

static void follow(gpointer switches, gconstpointer event)
{
    schedule_follow(((Switches *)switches)->schedule, event);
}

static void end_every_core(Switches *self)
{
    for (guint core = 0; core < HOOKED_CORES; core++)
        if (self->has_spoken[core])
            merger_add(&self->merger, &(ScheduleEvent){self->reached[core], 0, SCHEDULE_GAP, core});
}

static void enqueue(Switches *self, const ScheduleEvent *event)
{
    if (event->serial != self->next_serial) /* part of the file is damaged */
        end_every_core(self);
    self->next_serial = (event->serial + 1) % SCHEDULE_SERIALS;
    if (event->core >= HOOKED_CORES)
        return;
    if (!self->has_spoken[event->core])
        schedule_expect(self->schedule, event->core);
    self->has_spoken[event->core] = TRUE;
    self->reached[event->core] = event->time;
    self->has_switches |= event->kind == SCHEDULE_RUNS || event->kind == SCHEDULE_STILL_RUNS;
    if (!merger_add(&self->merger, event))
        return;
    guint64 settled = event->time - MIN(event->time, SECONDS_TO_APPEAR * self->clock_hz);
    for (guint core = 0; core < HOOKED_CORES; core++)
        if (self->has_spoken[core])
            settled = MIN(settled, self->reached[core]);
    merger_drain(&self->merger, settled);
}

void switches_init(Switches *self, Waiting *waiting, const Query *query, TurnListener *listener)
{
    GArray *queue = g_array_new(FALSE, FALSE, sizeof(ScheduleEvent));
    *self = (Switches){waiting, query, listener, .merger = {queue, MOST_QUEUED, follow, self}};
}

void switches_clear(Switches *self)
{
    g_clear_pointer(&self->schedule, schedule_free);
    g_array_unref(self->merger.queue);
}

void switches_take(Switches *self, const Event *event)
{
    if (event->type == EVENT_SCHEDULE && self->schedule) {
        enqueue(self, &event->schedule);
    } else if (event->type == EVENT_CLOCK && !event->clock.id && event->clock.hz &&
               !self->schedule) {
        self->clock_hz = event->clock.hz;
        self->schedule =
            schedule_new(self->waiting, self->query, (double)self->clock_hz, self->listener);
    }
}

void switches_finish(Switches *self)
{
    end_every_core(self);
    merger_finish(&self->merger);
}
