/* The table behind counters.h: units of counters, with their events. */
#pragma once

#include "chip/chips.h"

/* How an event's counter can be read. */
enum { WAY_AGENT = 1, WAY_PORT = 2, WAY_SWO = 4 };

/* NOLINTBEGIN(clang-analyzer-optin.performance.Padding): members are in the order of a row. */

/* A list of them ends with one that has no name. */
typedef struct {
    const char *name;
    guint32 code;
    const char *what; /* NULL if this is only another name for an event before it */
    /* Where these are 0, they are the unit's. */
    guint32 counters;
    guint bits, ways;
} EventKind;

enum { MOST_EVENT_LISTS = 3 };

/* One model of a unit. Several can have one id, and the first whose traits match is the one. */
typedef struct {
    guint id;
    const char *id_name, *driver; /* in mcuperf/units.h */
    const char *name;
    guint bits, ways;
    guint32 traits_mask, traits;
    /* Those that can be set to any event. Where there are none, each event names its own. */
    guint32 counters;
    guint32 highest_raw; /* 0 if it takes no raw codes */
    gboolean saturates, interrupts, is_shared;
    /* Of two events with one name, the later counts. */
    const EventKind *events[MOST_EVENT_LISTS];
    guint32 absent_codes;       /* a bit for each code below 32 that this model lacks */
    gboolean traits_list_codes; /* it also lacks those whose bits the traits do not have */
    const char *why_not;        /* a clause, for an event that it has no counter or code for */
    const char *note;
} UnitKind;

/* NOLINTEND(clang-analyzer-optin.performance.Padding) */

/* Ends with one that has no name. */
extern const UnitKind unit_kinds[];

/* Never NULL: a unit that is unknown here has no events but raw ones. */
const UnitKind *unit_kind_of(const UnitFound *found);

/* Returns NULL if it has none of that name. */
const EventKind *unit_kind_event(const UnitKind *unit, const char *name);

/* How many of its counters can be set to any event. */
guint unit_free_counters(const UnitFound *found);

/* An event that an inventory can count. */
typedef struct {
    const UnitFound *found;
    const UnitKind *unit;
    const EventKind *kind;
    guint32 event;
    guint bits, ways;
} Offer;

/* Each once, in the order of the units. They point into `inventory`. The caller frees the array. */
GArray *inventory_offers(const Inventory *inventory);

gboolean inventory_has(const Inventory *inventory, const char *name);

/* The unit that raw codes go to, or NULL. */
const UnitFound *inventory_raw_unit(const Inventory *inventory);
