#include "capture/poller_events.h"

#include "chip/catalogue.h"
#include "util/error.h"
#include "util/text.h"

gboolean poller_survey(const Target *target, Core *core, GArray *units, Inventory *inventory,
                       GError **error)
{
    const Chip *chip = NULL;
    if (!target_recognise(target, &chip, error) ||
        !units_find(core, chip, target->images, units, error))
        return FALSE;
    *inventory = (Inventory){core->kind->cpu, chip, .by_port = TRUE};
    for (guint i = 0; i < MIN(units->len, MOST_UNITS_FOUND); i++)
        inventory->units[inventory->count++] = g_array_index(units, Unit, i).found;
    return TRUE;
}

char *poller_unit_name(const Live *live, const Unit *unit)
{
    const char *name = unit_kind_of(&unit->found)->name;
    return unit->driver->is_shared || live->cores->len == 1
               ? g_strdup_printf("the %s", name)
               : g_strdup_printf("the %s of core %u", name, unit->core->number);
}

/* Returns the events, or NULL on failure. */
static GArray *choose(const Live *live, const Inventory *inventory, GError **error)
{
    char **named = live->request->counters.names;
    if (named) {
        g_autoptr(GArray) events = inventory_choose_named(inventory, named, error);
        if (!events || events->len <= MOST_EVENTS)
            return g_steal_pointer(&events);
        (void)fail_usage(error, "-e: at most %d events can be counted in one run.", MOST_EVENTS);
        return NULL;
    }
    guint32 usual[MCUPERF_MOST_EVENTS];
    guint count = inventory_choose_usual(inventory, usual);
    if (count)
        return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *usual), usual, count);
    (void)fail(error,
               "%s has no counter that is free and can be read through %s.\nThe agent reaches "
               "others; `mcuperf list` says which.",
               target_name(live->target), live->target->through);
    return NULL;
}

static gboolean tell_of_taken(const Live *live, const Unit *unit, GError **error)
{
    g_autofree char *name = poller_unit_name(live, unit);
    if (unit->count == 0)
        return live_notice(live, error, "the firmware uses %s, so that is left alone.", name);
    return !unit->taken ||
           live_notice(live, error, "the firmware uses %u counter%s of %s, which leaves %u.",
                       unit->taken, plural(unit->taken), name, unit->count);
}

/* Sets `is_counted` for each event that it takes. */
static void use(const Unit *unit, const GArray *events, GPtrArray *users, gboolean *is_counted)
{
    g_autofree UnitUser *user = g_new0(UnitUser, 1);
    user->unit = *unit;
    for (guint i = 0; unit->count && i < events->len; i++) {
        guint32 event = g_array_index(events, guint32, i);
        is_counted[i] |= MCUPERF_EVENT_UNIT(event) == unit->found.id &&
                         unit_user_want(user, (Wanted){i + 1, MCUPERF_EVENT_CODE(event)});
    }
    if (user->wanted_count)
        g_ptr_array_add(users, g_steal_pointer(&user));
}

gboolean poller_choose(const Live *live, GPtrArray *users, GPtrArray *names, GError **error)
{
    g_autoptr(GArray) events = NULL;
    gboolean is_counted[MOST_EVENTS] = {0};
    for (guint i = 0; i < live->cores->len; i++) {
        g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(Unit));
        Inventory inventory;
        if (!poller_survey(live->target, live->cores->pdata[i], units, &inventory, error))
            return FALSE;
        for (guint j = units->len; i > 0 && j > 0; j--)
            if (g_array_index(units, Unit, j - 1).driver->is_shared)
                g_array_remove_index(units, j - 1);
        for (guint j = 0; j < units->len; j++)
            if (!tell_of_taken(live, &g_array_index(units, Unit, j), error))
                return FALSE;
        if (i == 0 && !(events = choose(live, &inventory, error)))
            return FALSE;
        for (guint j = names->len; j < events->len; j++)
            g_ptr_array_add(names, inventory_name(&inventory, g_array_index(events, guint32, j)));
        for (guint j = 0; j < units->len; j++)
            use(&g_array_index(units, Unit, j), events, users, is_counted);
    }
    for (guint i = 0; i < names->len; i++)
        if (!is_counted[i])
            return fail(error,
                        "%s cannot be read through a debug port.\n`mcuperf list` says how it can.",
                        (const char *)names->pdata[i]);
    return TRUE;
}
