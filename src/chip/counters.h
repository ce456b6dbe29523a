/* What chips can count: the events of each unit of counters, by the names that users give.
 *
 * An event is a number, as MCUPERF_EVENT() makes it. */
#pragma once

#include "chip/cpu.h"
#include "include/mcuperf.h"

typedef struct {
    guint id;         /* MCUPERF_UNIT_... */
    guint32 counters; /* a bit for each that may be used */
    guint32 traits;   /* as its driver's `open` gives them */
} UnitFound;

enum { MOST_UNITS_FOUND = 8 };
enum { MOST_EVENTS = 128 }; /* in one run. The agent has a lower limit of its own */

typedef struct Chip Chip;

/* The units that one target was found to have. */
typedef struct {
    CpuFamily cpu;
    const Chip *chip; /* NULL if it is not known */
    gboolean by_port; /* they are read through a debug port, and not by the agent */
    guint count;
    UnitFound units[MOST_UNITS_FOUND];
} Inventory;

/* An event of a Linux kernel's. The strings are printable and interned. */
typedef struct {
    const char *name, *what;
    const char *why_not; /* empty if it can be counted */
} KernelEvent;

/* Takes a name, or a raw code such as r43, or r43@31 for the unit with that id. Fails with the
 * nearest names if it is unknown, and with the reason if this target cannot count it. */
gboolean inventory_choose(const Inventory *inventory, const char *name, guint32 *event,
                          GError **error);

/* The same for all of `names`, among which may be patterns. Returns each event once, in order, or
 * NULL on failure. The caller frees the array. */
GArray *inventory_choose_named(const Inventory *inventory, char *const *names, GError **error);

/* Whether it is `all`, or has a * or a ?. */
gboolean event_is_pattern(const char *given);

/* Whether `given`, a pattern or any spelling of a name, stands for `name`. */
gboolean event_matches(const char *given, const char *name);

/* What is worth counting when the user names nothing. Returns how many were stored. */
guint inventory_choose_usual(const Inventory *inventory, guint32 events[MCUPERF_MOST_EVENTS]);

/* A name that inventory_choose() takes for `event`, whatever that is. The caller frees it. */
char *inventory_name(const Inventory *inventory, guint32 event);
