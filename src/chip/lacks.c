#include "chip/lacks.h"

#include "chip/catalogue.h"
#include "util/error.h"
#include "util/nearest.h"

enum { MOST_TO_NAME = 8 };

#define ONLY_BY_SWO "that counter has 8 bits, and only --method swo can total it"

static const struct {
    const char *event;   /* the best known of its kind */
    const char *pattern; /* for all of them */
} topics[TOPIC_REST] = {
    [TOPIC_CYCLES] = {"cycles", "^cycles$"},
    [TOPIC_INSTRUCTIONS] = {"instructions", "^instructions$"},
    [TOPIC_CACHES] = {"cache-misses", "cache|^LLC|^rodata"},
    [TOPIC_PREDICTION] = {"branch-misses", "^(branch|return|direction)-misses|^predictable"},
};

static Topic topic_of(const char *name)
{
    Topic topic = 0;
    while (topic < TOPIC_REST &&
           !g_regex_match_simple(topics[topic].pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        topic++;
    return topic;
}

/* Whether that unit would count it, if it had all its counters. */
static gboolean could_count(UnitFound unit, const char *name)
{
    unit.counters = G_MAXUINT32;
    return inventory_has(&(Inventory){.count = 1, .units = {unit}}, name);
}

static guint ways_of(const UnitKind *unit, const char *name)
{
    const EventKind *kind = unit_kind_event(unit, name);
    return kind->ways ? kind->ways : unit->ways;
}

/* Of an event that one of its units is known for. Returns NULL if none is. */
static const char *why_not_offered(const Inventory *inventory, const char *name)
{
    for (guint i = 0; i < inventory->count; i++) {
        const UnitKind *unit = unit_kind_of(&inventory->units[i]);
        if (!unit_kind_event(unit, name))
            continue;
        if (ways_of(unit, name) == WAY_SWO)
            return ONLY_BY_SWO;
        if (inventory->by_port && could_count(inventory->units[i], name))
            return "the firmware is using the counters that could";
        if (unit->why_not)
            return unit->why_not;
    }
    return NULL;
}

/* Of one that another unit of the chip has. Returns NULL if there is none, or no more to say. */
static char *why_left_out(const Inventory *inventory, const char *name)
{
    Inventory whole = chip_inventory(chip_of_inventory(inventory));
    for (guint i = 0; i < whole.count; i++) {
        const UnitKind *unit = unit_kind_of(&whole.units[i]);
        if (!could_count(whole.units[i], name))
            continue;
        if (ways_of(unit, name) == WAY_SWO && inventory->count)
            return g_strdup(ONLY_BY_SWO);
        if (!inventory->by_port)
            return g_strdup_printf("its firmware does not have %s among its `units`", unit->driver);
        if (ways_of(unit, name) == WAY_AGENT)
            return g_strdup_printf("a debug port cannot read that counter. The agent can, with %s",
                                   unit->driver);
    }
    return NULL;
}

static char *why_not(const Inventory *inventory, const char *name)
{
    const Chip *chip = chip_of_inventory(inventory);
    if (!inventory->count && !inventory->by_port && !inventory->chip)
        return g_strdup("its firmware does not call mcuperf_counters_init(): see docs/counters.md");
    const char *why = why_not_offered(inventory, name);
    char *left_out = why ? NULL : why_left_out(inventory, name);
    if (left_out)
        return left_out;
    if (!why)
        why = chip->lacks[topic_of(name)];
    if (!why && inventory->by_port && !inventory->count)
        why = "its debug port leads to no counter";
    return g_strdup(why ? why : "none of its units has such an event");
}

static void clear_lack(gpointer lack)
{
    g_free(((Lack *)lack)->why);
}

GArray *inventory_lacks(const Inventory *inventory)
{
    GArray *lacks = g_array_new(FALSE, FALSE, sizeof(Lack));
    g_array_set_clear_func(lacks, clear_lack);
    for (Topic topic = 0; topic < TOPIC_REST; topic++) {
        if (inventory_has(inventory, topics[topic].event))
            continue;
        Lack lack = {topics[topic].event, why_not(inventory, topics[topic].event)};
        g_array_append_val(lacks, lack);
    }
    return lacks;
}

static void add_all_names(GPtrArray *names)
{
    for (const UnitKind *unit = unit_kinds; unit->name; unit++)
        for (guint list = 0; list < MOST_EVENT_LISTS && unit->events[list]; list++)
            for (const EventKind *kind = unit->events[list]; kind->name; kind++)
                g_ptr_array_add(names, (gpointer)kind->name);
}

static gboolean is_same_name(gconstpointer a, gconstpointer b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

static char *nearest_of(const char *name, const GPtrArray *names)
{
    return nearest_names(name, (const char *const *)names->pdata, names->len);
}

/* What it does count: all of it if that is little, or else what is of the same kind. */
static char *advise(const GPtrArray *offered, Topic topic)
{
    g_autoptr(GString) names = g_string_new("");
    gboolean are_few = offered->len <= MOST_TO_NAME / 2;
    guint count = 0;
    for (guint i = 0; i < offered->len; i++)
        if (are_few || (topic != TOPIC_REST && topic_of(offered->pdata[i]) == topic))
            g_string_append_printf(names, "%s%s", count++ ? ", " : "",
                                   (const char *)offered->pdata[i]);
    if (!offered->len)
        return g_strdup("`mcuperf record` shows where its time goes without any counter.");
    if (!count || count > MOST_TO_NAME)
        return g_strdup("`mcuperf list` shows what it can count.");
    return g_strdup_printf(are_few ? "It counts only %s." : "It does count %s.", names->str);
}

static GPtrArray *offered_names(const Inventory *inventory)
{
    g_autoptr(GArray) offers = inventory_offers(inventory);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < offers->len; i++)
        g_ptr_array_add(names, (gpointer)g_array_index(offers, Offer, i).kind->name);
    return names;
}

gboolean lack_explain_pattern(const Inventory *inventory, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) offered = offered_names(inventory);
    g_autofree char *advice = advise(offered, TOPIC_REST);
    return fail(error, "%s has no event that matches '%s'.\n%s",
                chip_of_inventory(inventory)->title, pattern, advice);
}

gboolean lack_explain(const Inventory *inventory, const char *name, GError **error)
{
    g_autoptr(GPtrArray) offered = offered_names(inventory);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    add_all_names(known);

    if (g_ptr_array_find_with_equal_func(known, name, is_same_name, NULL)) {
        g_autofree char *why = why_not(inventory, name);
        g_autofree char *advice = advise(offered, topic_of(name));
        return fail(error, "%s cannot count %s: %s.\n%s", chip_of_inventory(inventory)->title, name,
                    why, advice);
    }
    if (g_regex_match_simple("^0x[[:xdigit:]]+$", name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fail(error, "there is no event named '%s'.\nA raw code is written r%s.", name,
                    name + 2);
    g_autoptr(GPtrArray) taken = g_ptr_array_new(); /* with the other names of those offered */
    for (guint i = 0; i < known->len; i++)
        if (inventory_has(inventory, known->pdata[i]))
            g_ptr_array_add(taken, known->pdata[i]);
    g_autofree char *here = nearest_of(name, taken);
    g_autofree char *anywhere = nearest_of(name, known);
    g_autofree char *advice = advise(offered, TOPIC_REST);
    if (here)
        return fail(error, "there is no event named '%s'.\nDid you mean %s?", name, here);
    if (anywhere)
        return fail(error,
                    "there is no event named '%s'. The nearest is %s, which %s cannot count.\n%s",
                    name, anywhere, chip_of_inventory(inventory)->title, advice);
    return fail(error, "there is no event named '%s'.\n%s", name, advice);
}
