#include "capture/unit_user.h"

#include "util/error.h"

static gboolean can_select(const UnitUser *self)
{
    return self->unit.counters[0].select.address != 0;
}

gboolean unit_user_want(UnitUser *self, Wanted wanted)
{
    const Unit *unit = &self->unit;
    guint i = can_select(self) ? self->seat_count : 0;
    while (!can_select(self) && i < unit->count && unit->counters[i].code != wanted.code)
        i++;
    if (i < unit->count)
        self->seats[self->seat_count++] = (Seat){{&unit->counters[i], unit->driver->most_hz}};
    else if (!can_select(self))
        return FALSE;
    self->wanted[self->wanted_count++] = wanted;
    return TRUE;
}

guint unit_user_turns(const UnitUser *self)
{
    return (self->wanted_count + self->seat_count - 1) / self->seat_count;
}

/* The events go round past a window with a place for each counter. One that stays in it keeps its
 * counter, since each change misses a few events. */
Wanted unit_user_event(const UnitUser *self, guint seat, guint turn)
{
    guint seats = self->seat_count;
    guint64 first = (guint64)turn * MIN(seats, self->wanted_count - seats);
    return self->wanted[(first + (seat + seats - first % seats) % seats) % self->wanted_count];
}

static guint32 selector_in(const UnitUser *self, guint seat, guint turn)
{
    return unit_selector(&self->unit, unit_user_event(self, seat, turn).code);
}

/* A unit that is still held in reset reads 0. */
static gboolean is_idle(const UnitUser *self, guint32 selector)
{
    return !selector || selector == self->unit.driver->idle;
}

static gboolean is_firmwares(const UnitUser *self, guint32 selector)
{
    for (guint i = 0; i < self->wanted_count; i++)
        if (selector == unit_selector(&self->unit, self->wanted[i].code))
            return FALSE;
    return !is_idle(self, selector);
}

static gboolean look_for_firmware(UnitUser *self, gboolean *has_taken, GError **error)
{
    for (Seat *seat = self->seats; can_select(self) && seat < self->seats + self->seat_count;
         seat++) {
        guint32 selected = 0;
        if (!port_read(self->unit.core->port, seat->odometer.counter->select, &selected, 1, error))
            return FALSE;
        seat->is_taken |= is_firmwares(self, selected);
        *has_taken |= seat->is_taken;
    }
    return TRUE;
}

static gboolean leave_on(UnitUser *self)
{
    Core *core = self->unit.core;
    gboolean was_off = self->unit.power.address && changes_forget(self->changes, self->unit.power);
    if (core->kind->keep_counting && !self->unit.driver->is_shared && was_off)
        core->kind->keep_counting(core);
    return was_off;
}

static gboolean start_seat(UnitUser *self, guint number, GError **error)
{
    const Unit *unit = &self->unit;
    Seat *seat = &self->seats[number];
    const Counter *counter = seat->odometer.counter;
    seat->changes = seat->changes ? seat->changes : changes_branch(self->changes);
    return (!unit->driver->start || unit->driver->start(unit, counter, seat->changes, error)) &&
           (!counter->select.address ||
            (changes_note_word(seat->changes, counter->select, error) &&
             port_write(unit->core->port, counter->select, selector_in(self, number, 0), error))) &&
           odometer_start(&seat->odometer, unit->core->port, error);
}

/* Changes reads it back by itself where the bus can be off. */
static gboolean turn_on(const UnitUser *self, GError **error)
{
    const Unit *unit = &self->unit;
    guint32 power = unit->on;
    if (unit->power.address &&
        (!changes_set_bits(self->changes, unit->power, unit->on, unit->on, error) ||
         (!unit->lamp.address && !port_read(unit->core->port, unit->power, &power, 1, error))))
        return FALSE;
    return (power & unit->on) == unit->on ||
           fail(error,
                "the counters do not turn on: 0x%08x stays 0x%x.\nThe chip may lack them, or "
                "forbid their use.",
                unit->power.address, power);
}

gboolean unit_user_start(UnitUser *self, GError **error)
{
    const Unit *unit = &self->unit;
    gboolean has_taken = FALSE;
    if (self->changes && !look_for_firmware(self, &has_taken, error))
        return FALSE;
    if (has_taken)
        return unit_user_give_up(self, error);
    self->changes = self->changes ? self->changes : changes_branch(unit->core->changes);
    if (unit->driver->open && !unit->driver->open(unit, self->changes, error))
        return FALSE;
    for (guint i = 0; i < self->seat_count; i++)
        if (!start_seat(self, i, error))
            return FALSE;
    guint32 enables = self->enables;
    if (!turn_on(self, error) ||
        (unit->enables.address &&
         !port_read(unit->core->port, unit->enables, &self->enables, 1, error)))
        return FALSE;
    if (enables && self->enables & ~enables)
        leave_on(self);
    return TRUE;
}

gboolean unit_user_keep_running(UnitUser *self)
{
    if (can_select(self))
        return FALSE;
    changes_forget(self->changes, self->unit.counters[0].value);
    return leave_on(self);
}

static gboolean give_back(const UnitUser *self, Seat *seat, GError **error)
{
    DebugPort *port = self->unit.core->port;
    Place select = seat->odometer.counter->select;
    guint32 theirs = seat->theirs;
    guint32 selected = 0;
    seat->theirs = 0;
    return !theirs || (port_read(port, select, &selected, 1, error) &&
                       (is_firmwares(self, selected) || port_write(port, select, theirs, error)));
}

gboolean unit_user_owes(const UnitUser *self)
{
    for (guint i = 0; i < self->seat_count; i++)
        if (self->seats[i].theirs)
            return TRUE;
    return FALSE;
}

gboolean unit_user_give_up(UnitUser *self, GError **error)
{
    gboolean has_taken = FALSE;
    self->is_given_up = TRUE;
    unit_user_keep_running(self);
    leave_on(self);
    if (!look_for_firmware(self, &has_taken, error))
        return FALSE;
    for (Seat *seat = self->seats; seat < self->seats + self->seat_count; seat++) {
        if (seat->is_taken || (seat->odometer.meddlings && seat->odometer.was_cleared))
            changes_forget_all(seat->changes);
        else if (seat->odometer.meddlings)
            changes_forget(seat->changes, seat->odometer.counter->value);
        if (!changes_undo(seat->changes, error) || !give_back(self, seat, error))
            return FALSE;
    }
    return TRUE;
}

/* Firmware that takes a spare counter needs the unit's switch, which must then stay on. */
static gboolean watches_spares(const UnitUser *self)
{
    return can_select(self) && self->unit.power.address && !self->unit.enables.address;
}

/* Where the bus reads 0 in sleep, a word that is not 0 is read on both sides of each counter. */
static void add_lamp(const UnitUser *self, Batch *batch)
{
    batch_add(batch, ACCESS_READ, self->unit.lamp, self->unit.lamp.address != 0);
}

static const guint32 *decode_lamp(const UnitUser *self, const guint32 *words, Visit *visit)
{
    visit->was_dark |= self->unit.lamp.address && !*words++;
    return words;
}

void unit_user_plan(UnitUser *self, guint turn, gint64 at_us, Visit *visit, Batch *batch)
{
    const Unit *unit = &self->unit;
    *visit = (Visit){turn};
    add_lamp(self, batch);
    for (guint i = 0; i < self->seat_count; i++) {
        Odometer *odometer = &self->seats[i].odometer;
        guint32 next = selector_in(self, i, turn + 1);
        if (at_us)
            visit->steps[i] = (OdometerStep){odometer_decide_to_clear(odometer, at_us),
                                             next != selector_in(self, i, turn), next};
        odometer_add_step(odometer, visit->steps[i], batch);
        add_lamp(self, batch);
    }
    for (guint i = self->seat_count; watches_spares(self) && i < unit->count; i++)
        batch_add(batch, ACCESS_READ, unit->counters[i].select, 1);
    batch_add(batch, ACCESS_READ, unit->power, unit->power.address != 0);
    batch_add(batch, ACCESS_READ, unit->enables, unit->enables.address != 0);
}

const guint32 *unit_user_decode(UnitUser *self, const guint32 *words, gboolean is_in_step,
                                Visit *visit)
{
    words = decode_lamp(self, words, visit);
    for (guint i = 0; i < self->seat_count; i++) {
        Seat *seat = &self->seats[i];
        Look *look = &visit->looks[i];
        words = decode_lamp(self, odometer_decode(&seat->odometer, visit->steps[i], words, look),
                            visit);
        if (!can_select(self) || look->selected == selector_in(self, i, visit->turn))
            continue;
        visit->was_changed = TRUE;
        if (is_in_step ? !is_idle(self, look->selected) : is_firmwares(self, look->selected)) {
            seat->is_taken = TRUE;
            seat->theirs = look->selected;
        }
    }
    for (guint i = self->seat_count; watches_spares(self) && i < self->unit.count; i++)
        visit->was_changed |= *words++ != self->unit.driver->idle;
    visit->was_changed |= self->unit.power.address && (*words++ & self->unit.on) != self->unit.on;
    visit->was_changed |= self->unit.enables.address && *words++ != self->enables;
    return words;
}
