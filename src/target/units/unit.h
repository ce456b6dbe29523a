/* A unit of counters as a debug port sees it. Each kind is one file in this folder. */
#pragma once

#include "chip/counters.h"
#include "target/core.h"

/* A Place that a counter or a unit lacks has the address 0. */
typedef struct {
    guint number; /* the driver's own */
    Place value;
    Place high;         /* the upper 16 bits, where two counters are chained */
    const Wraps *wraps; /* in place of both, for one whose wraps are heard of */
    guint32 top;
    gboolean may_saturate, saturates; /* it is not known to wrap; it is known not to */
    Place clear; /* writing `clear_word` here makes it 0, and perhaps its neighbours */
    guint32 clear_word;
    Place select; /* says what it counts; without one, that is `code` */
    guint32 code;
} Counter;

enum { MOST_COUNTERS = 8 };

typedef struct Unit Unit;

typedef struct {
    guint id; /* MCUPERF_UNIT_... */
    CpuFamily cpu;
    gboolean is_shared; /* it is on the chip's bus, and not a core's own */
    guint32 idle;       /* in a `select` after a reset */
    double most_hz;     /* no event comes more often */
    const void *layout;

    /* Adds the counters that may be used, if the unit is there. It only reads. */
    gboolean (*find)(Unit *unit, GError **error);
    /* What goes into `select`, or NULL if that is the code itself. */
    guint32 (*selector)(guint32 code);
    /* These two do whatever is needed besides `power` and `select`, and can be NULL. They come
     * before those are set, and again after a reset. */
    gboolean (*open)(const Unit *unit, Changes *changes, GError **error);
    gboolean (*start)(const Unit *unit, const Counter *counter, Changes *changes, GError **error);
} UnitDriver;

struct Unit {
    const UnitDriver *driver;
    Core *core;
    const Images *images;
    UnitFound found;
    guint count;
    Counter counters[MOST_COUNTERS];
    guint taken; /* how many more there are, which the firmware has set up */
    Place power; /* nothing counts without the bits of `on` here */
    guint32 on;
    Place enables; /* changes when the firmware starts or stops a counter */
    Place lamp;    /* where its bus can be off, and read 0: a word that is not 0 */
};

extern const UnitDriver dwt_driver, armv8m_pmu_driver, armv7a_pmu_driver, xtensa_driver;
extern const UnitDriver bank_drivers[]; /* up to one without an id */

/* Appends each Unit that `core`, which is armed if it can be, reaches while it runs. */
gboolean units_find(Core *core, const Chip *chip, const Images *images, GArray *units,
                    GError **error);

guint32 unit_selector(const Unit *unit, guint32 code);

/* For drivers. `bits` stand for the counter in UnitFound. */
void unit_add(Unit *unit, guint32 bits, Counter counter);

/* The same, unless it has a `select` which shows that the firmware has set it up. */
gboolean unit_add_if_idle(Unit *unit, guint32 bits, Counter counter, GError **error);
