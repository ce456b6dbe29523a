#include "chip/catalogue.h"

#include <string.h>

#include "chip/lacks.h"
#include "util/error.h"

enum { CODES_IN_A_MASK = 31 };

/* perf has two names for each of these. */
static const char *usual_spelling(const char *name)
{
    static const char *const pairs[][2] = {{"cpu-cycles", "cycles"},
                                           {"branch-instructions", "branches"},
                                           {"idle-cycles-frontend", "stalled-cycles-frontend"},
                                           {"idle-cycles-backend", "stalled-cycles-backend"}};
    for (gsize i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_ascii_strcasecmp(name, pairs[i][0]) == 0)
            return pairs[i][1];
    return name;
}

static gboolean is_all(const char *given)
{
    return g_ascii_strcasecmp(given, "all") == 0;
}

gboolean event_is_pattern(const char *given)
{
    return is_all(given) || strpbrk(given, "*?");
}

gboolean event_matches(const char *given, const char *name)
{
    g_autofree char *pattern = g_ascii_strdown(usual_spelling(given), -1);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return is_all(given) ||
           (g_utf8_validate(pattern, -1, NULL) && g_pattern_match_simple(pattern, lower));
}

const EventKind *unit_kind_event(const UnitKind *unit, const char *name)
{
    const EventKind *found = NULL;
    for (guint list = 0; list < MOST_EVENT_LISTS && unit->events[list]; list++)
        for (const EventKind *kind = unit->events[list]; kind->name; kind++)
            if (g_ascii_strcasecmp(kind->name, name) == 0)
                found = kind;
    return found;
}

static gboolean can_count(const UnitFound *found, const UnitKind *unit, const EventKind *kind)
{
    guint32 absent = unit->absent_codes | (unit->traits_list_codes ? ~found->traits : 0);
    return found->counters & (kind->counters ? kind->counters : unit->counters) &&
           !(kind->code < CODES_IN_A_MASK && absent >> kind->code & 1);
}

static gboolean find(const Inventory *inventory, const char *name, Offer *offer)
{
    for (guint i = 0; i < inventory->count; i++) {
        const UnitFound *found = &inventory->units[i];
        const UnitKind *unit = unit_kind_of(found);
        const EventKind *kind = unit_kind_event(unit, name);
        if (kind && can_count(found, unit, kind)) {
            *offer = (Offer){found,
                             unit,
                             kind,
                             MCUPERF_EVENT(found->id, kind->code),
                             kind->bits ? kind->bits : unit->bits,
                             kind->ways ? kind->ways : unit->ways};
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean has_offer(const GArray *offers, const EventKind *kind)
{
    for (guint i = 0; i < offers->len; i++)
        if (g_array_index(offers, Offer, i).kind == kind)
            return TRUE;
    return FALSE;
}

GArray *inventory_offers(const Inventory *inventory)
{
    GArray *offers = g_array_new(FALSE, FALSE, sizeof(Offer));
    for (guint i = 0; i < inventory->count; i++) {
        const UnitKind *unit = unit_kind_of(&inventory->units[i]);
        Offer offer;
        for (guint list = 0; list < MOST_EVENT_LISTS && unit->events[list]; list++)
            for (const EventKind *kind = unit->events[list]; kind->name; kind++)
                if (kind->what && find(inventory, kind->name, &offer) &&
                    offer.found == &inventory->units[i] && !has_offer(offers, offer.kind))
                    g_array_append_val(offers, offer);
    }
    return offers;
}

static gboolean takes_raw_codes(const UnitFound *found)
{
    return unit_kind_of(found)->highest_raw && found->counters & unit_kind_of(found)->counters;
}

const UnitFound *inventory_raw_unit(const Inventory *inventory)
{
    for (guint i = 0; i < inventory->count; i++)
        if (takes_raw_codes(&inventory->units[i]))
            return &inventory->units[i];
    return NULL;
}

static gboolean is_raw(const char *name)
{
    return g_regex_match_simple("^r[[:xdigit:]]+(@\\d{1,2})?\\z", name, G_REGEX_RAW, 0);
}

static gboolean choose_raw(const Inventory *inventory, const char *name, guint32 *event,
                           GError **error)
{
    char *rest = NULL;
    guint64 code = g_ascii_strtoull(name + 1, &rest, 16);
    const UnitFound *unit = *rest ? NULL : inventory_raw_unit(inventory);
    for (guint i = 0; *rest && i < inventory->count; i++)
        if (inventory->units[i].id == g_ascii_strtoull(rest + 1, NULL, 10) &&
            takes_raw_codes(&inventory->units[i]))
            unit = &inventory->units[i];
    if (!unit)
        return fail(error,
                    "%s cannot count %s: it has no %scounter that takes a raw code.\n"
                    "`mcuperf list` gives the names of its events.",
                    chip_of_inventory(inventory)->title, name, *rest ? "such " : "");
    if (code > unit_kind_of(unit)->highest_raw)
        return fail(error, "%s cannot count %s.\nIts raw codes go from r0 to r%x, in hex.",
                    chip_of_inventory(inventory)->title, name, unit_kind_of(unit)->highest_raw);
    *event = MCUPERF_EVENT(unit->id, code);
    return TRUE;
}

gboolean inventory_has(const Inventory *inventory, const char *name)
{
    Offer offer;
    return find(inventory, name, &offer);
}

gboolean inventory_choose(const Inventory *inventory, const char *name, guint32 *event,
                          GError **error)
{
    Offer offer;
    if (is_raw(name))
        return choose_raw(inventory, name, event, error);
    if (!find(inventory, usual_spelling(name), &offer))
        return lack_explain(inventory, usual_spelling(name), error);
    *event = offer.event;
    return TRUE;
}

/* Returns `events->len` if it is not there. */
static guint index_of(const GArray *events, guint32 event)
{
    guint index = 0;
    while (index < events->len && g_array_index(events, guint32, index) != event)
        index++;
    return index;
}

static void add_once(GArray *events, guint32 event)
{
    if (index_of(events, event) == events->len)
        g_array_append_val(events, event);
}

static gboolean add_matches(const Inventory *inventory, const char *pattern, GArray *events,
                            GError **error)
{
    g_autoptr(GArray) offers = inventory_offers(inventory);
    gboolean has_match = FALSE;
    for (guint i = 0; i < offers->len; i++) {
        const Offer *offer = &g_array_index(offers, Offer, i);
        if (event_matches(pattern, offer->kind->name)) {
            add_once(events, offer->event);
            has_match = TRUE;
        }
    }
    return has_match || lack_explain_pattern(inventory, pattern, error);
}

/* Patterns may overlap. But whoever names an event in two ways expects two columns. */
GArray *inventory_choose_named(const Inventory *inventory, char *const *names, GError **error)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(guint32)); /* 0 for a pattern */
    for (char *const *name = names; *name; name++) {
        guint32 event = 0;
        if (event_is_pattern(*name) ? !add_matches(inventory, *name, events, error)
                                    : !inventory_choose(inventory, *name, &event, error))
            return NULL;
        if (event && index_of(named, event) < named->len) {
            (void)fail_usage(error, "%s is the same event as %s.\nName it once.", *name,
                             names[index_of(named, event)]);
            return NULL;
        }
        g_array_append_val(named, event);
        if (event)
            add_once(events, event);
    }
    return g_steal_pointer(&events);
}

guint unit_free_counters(const UnitFound *found)
{
    return (guint)__builtin_popcount(found->counters & unit_kind_of(found)->counters);
}

/* A unit's events of these, as far as it has counters for them, so that none has to take turns.
 * Then all of a unit that the cores share, if they have a counter each. */
guint inventory_choose_usual(const Inventory *inventory, guint32 events[MCUPERF_MOST_EVENTS])
{
    static const char *const usual[] = {"cycles",       "instructions", "cache-references",
                                        "cache-misses", "branches",     "branch-misses"};
    guint taken[MOST_UNITS_FOUND] = {0};
    guint count = 0;
    Offer offer;
    for (gsize i = 0; i < G_N_ELEMENTS(usual); i++)
        if (find(inventory, usual[i], &offer) && !offer.unit->is_shared &&
            (offer.kind->counters ||
             taken[offer.found - inventory->units]++ < unit_free_counters(offer.found)))
            events[count++] = offer.event;
    g_autoptr(GArray) offers = inventory_offers(inventory);
    for (guint i = 0; i < offers->len && count < MCUPERF_MOST_EVENTS; i++) {
        offer = g_array_index(offers, Offer, i);
        if (offer.unit->is_shared && offer.kind->counters)
            events[count++] = offer.event;
    }
    if (!count && offers->len)
        events[count++] = g_array_index(offers, Offer, 0).event;
    return count;
}

char *inventory_name(const Inventory *inventory, guint32 event)
{
    /* Where two units count the same, both go by its name. */
    for (guint i = 0; i < inventory->count; i++) {
        Inventory alone = {.count = 1, .units = {inventory->units[i]}};
        g_autoptr(GArray) offers = inventory_offers(&alone);
        for (guint k = 0; k < offers->len; k++)
            if (g_array_index(offers, Offer, k).event == event)
                return g_strdup(g_array_index(offers, Offer, k).kind->name);
    }
    const UnitFound *raw = inventory_raw_unit(inventory);
    return raw && raw->id == MCUPERF_EVENT_UNIT(event)
               ? g_strdup_printf("r%x", MCUPERF_EVENT_CODE(event))
               : g_strdup_printf("r%x@%u", MCUPERF_EVENT_CODE(event), MCUPERF_EVENT_UNIT(event));
}
