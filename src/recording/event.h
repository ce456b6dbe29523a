/* Events: what every way of sampling yields, and all that a recording holds.
 * The values of the enums here are stored in recordings. */
#pragma once

#include <glib.h>

#include "chip/cpu.h"
#include "image/fingerprint.h"
#include "recording/method.h"

/* A word that may help to rebuild a call stack. */
typedef enum { CLUE_NONE, CLUE_RETURN, CLUE_EXCEPTION_RETURN, CLUE_POINTER } ClueKind;

typedef struct {
    guint32 slot; /* words above the stack pointer */
    ClueKind kind;
    guint64 value; /* the return address, or the slot that is pointed at */
} Clue;

/* All that is known of the stack at one sample. */
typedef struct {
    guint32 words;         /* that were searched, from the stack pointer up */
    gboolean reaches_top;  /* the stack ends there */
    gboolean has_pointers; /* pointers up the stack were sought in its words too */
    gboolean is_chain;     /* the words are no stack, but each frame's return address in turn */
    Clue link_register, frame_pointer;
    const Clue *clues; /* every such word, from the highest slot down */
    guint clue_count;
} Evidence;

typedef enum { TIME_NONE, TIME_EXACT, TIME_INTERPOLATED } Timing;

typedef enum {
    STATE_RUNNING, /* only this state and STATE_MASKED have a PC */
    STATE_ASLEEP,
    STATE_HALTED,
    STATE_SECURE, /* in the security state that the sampler cannot see */
    STATE_MASKED, /* the PC is where interrupts were unmasked */
    STATE_RESET,
} CoreState;

/* What ran. A member is 0 where there is none, or it is not known. */
typedef struct {
    guint32 address_space, interrupt;
    guint64 task;
} Context;

/* For a task: the context changed while the sample was taken. */
#define TASK_CHANGING G_MAXUINT64
/* For a task: nothing is known of the context, not even whether it is an interrupt. */
#define TASK_UNKNOWN (G_MAXUINT64 - 1)

/* The part of a sample that seldom differs from the last one's. It has no padding. */
typedef struct {
    Context context;
    guint64 weight; /* base periods that the sample stands for */
    guint32 core, clock;
    guint32 trigger; /* the id of the counter that brought it about; 0 is time */
    Timing timing;
    CoreState state;
    guint32 span; /* if not 0, the PC was somewhere in this many addresses from `pc` */
} Circumstances;

typedef struct {
    Circumstances how;
    guint64 time; /* ticks of how.clock */
    guint64 pc;
    const Evidence *evidence; /* NULL if stacks were not sampled */
} Sample;

/* Samples without evidence, in bulk, since there can be many millions. */
typedef struct {
    Circumstances how;
    guint count;
    const guint64 *times; /* not read if they have none */
    const guint64 *pcs;
} SampleBatch;

typedef struct {
    const char *path;
    const char *sha256; /* of the file, in hex */
    GBytes *contents;   /* NULL if it is not embedded */
    Placement placement;
    gboolean is_tentative;
} ImageEvent;

/* How the samples after it were taken. */
typedef struct {
    const char *method;
    CpuFamily cpu;
    guint32 rate_hz;     /* base periods in a second; 0 if unknown */
    gboolean stratified; /* one sample at a random point of each period, so that none cluster */
    Fingerprint code;
    gboolean lacks_contexts; /* nothing said which task or interrupt ran */
    gboolean is_unverified;  /* the images could not be compared with the target's memory */
    gboolean is_biased;      /* the method is known to favour some code */
    /* They come from another tool, whose word is taken: a chain has an address in each call, and
     * an arc one in each function. */
    gboolean is_foreign;
    gboolean is_named;   /* in place of each address they have the number of a name */
    gboolean is_tallied; /* a weight counts so many separate samples */
} MethodEvent;

/* A place in the code, as another tool named it. Strings that are not known are empty. */
typedef struct {
    guint64 number;  /* from 1 */
    guint64 host;    /* the lower number of the place that this is inlined into, or 0 */
    guint64 address; /* or NO_ADDRESS */
    const char *function, *file, *image;
    const char *distinction; /* tells it from other functions of its name */
    guint32 line;
} NameEvent;

/* The files on the host that the names in one image came from. */
typedef struct {
    const char *image, *identity;
    const char *code, *names;
} BinaryEvent;

typedef struct {
    guint32 id;
    const char *name;
    guint64 hz;
} ClockEvent;

/* A full buffer loses the rest of a run. How much is not known, so that weighs 0. */
typedef enum { LOST_BY_AGENT, LOST_ON_LINK, LOST_BY_OVERFLOW, LOST_BY_FULL_BUFFER } LossCause;

/* Times from here on are ticks of clock 0. */
typedef struct {
    guint64 time;
    LossCause cause;
    guint64 weight;
} LossEvent;

/* Where the `elapsed` ticks up to `time` went. */
typedef struct {
    guint64 time, elapsed;
    guint64 own; /* in the profiler's interrupt, or halted */
    /* From when samples were due until they could be taken. Jitter moves up to a period from one
     * event to the next, so it can be negative; only sums mean much. */
    gint64 blind;
} CostEvent;

/* A line from the firmware's console, which can hold any bytes. */
typedef struct {
    guint64 time;
    const char *bytes;
    gsize length;
} TextEvent;

/* Names the task, or the address space, of the samples after it. */
typedef struct {
    guint64 id;
    const char *name;
} TaskEvent;

/* All the modules that are loaded for the samples of this core after it. */
typedef struct {
    guint32 core;
    guint count;
    const Module *loaded;
} ModulesEvent;

typedef enum {
    /* The subject is a task, */
    SCHEDULE_RUNS,
    SCHEDULE_STILL_RUNS,
    SCHEDULE_READY,
    SCHEDULE_BLOCKED,
    SCHEDULE_GONE,
    /* an interrupt, */
    SCHEDULE_ENTER,
    SCHEDULE_LEAVE,
    /* nothing, */
    SCHEDULE_TIME, /* no event is missing up to here */
    SCHEDULE_GAP,  /* some may be, from here to the core's next */
    /* or how many were missing. */
    SCHEDULE_DROPPED,
    SCHEDULE_LOST,
} ScheduleKind;

enum { SCHEDULE_SERIALS = 1 << 14 };

/* What a kernel's hooks report. Order holds for each core. */
typedef struct {
    guint64 time, subject;
    ScheduleKind kind;
    guint32 core;
    guint32 serial; /* counts these up to SCHEDULE_SERIALS, so that a damaged chunk shows */
} ScheduleEvent;

/* Names a counter for the readings after it. Its id, from 1, can be a sample's trigger too. */
typedef struct {
    guint32 id;
    const char *name;
    guint32 trigger_count; /* the events that a weight of 1 stands for, if it is a trigger */
} CounterEvent;

/* Why a count can be too low. */
enum { COUNT_MAY_HAVE_WRAPPED = 1, COUNT_SATURATED = 2 };

typedef struct {
    guint64 value;
    guint32 counter, doubts;
} Count;

/* What counted in the `elapsed` ticks up to `time`. A counter that is not here was waiting for its
 * turn. A core's readings are in order, and time that none of them covers was lost. */
typedef struct {
    guint64 time, elapsed;
    guint32 core;
    guint count;
    const Count *counts;
} ReadingEvent;

/* So many more calls, from the code that returns to `from`, of the function that holds `to`. */
typedef struct {
    guint64 from, to, count;
    guint64 weight; /* of the samples in those calls, where a tool gave that in place of stacks */
} Arc;

typedef struct {
    guint64 time;
    guint32 core;
    guint count;
    const Arc *arcs;
    guint64 dropped, lost_on_link; /* further calls, of which nothing else is known */
    gboolean
        is_cut; /* calls were being counted when the recording, or the firmware, began or ended */
} CallsEvent;

/* What gcov needs of one object file. */
typedef struct {
    const char *path; /* as the firmware gives it, so it is not to be trusted */
    const char *bytes;
    gsize length; /* 0 if a piece was lost; the path too is then empty if it is not known */
} CoverageEvent;

typedef enum {
    /* These have a label, */
    MARK_BEGIN,
    MARK_END,
    MARK_FRAME,
    MARK_VALUE,
    /* and these only a value: the profiler's ticks since the core's last event, */
    MARK_OWN,
    /* and the ticks that MARK_COST_SCALE marks take. */
    MARK_COST,
} MarkKind;

enum { MARK_COST_SCALE = 256 };

/* What the firmware's own code reports. These are in order with a core's ScheduleEvents, whose
 * gaps are theirs too. */
typedef struct {
    guint64 time;
    MarkKind kind;
    guint32 core;
    guint32 label; /* the address of its name */
    gint64 value;
    guint32 serial; /* counts marks, as a ScheduleEvent's does those */
} MarkEvent;

/* So many runs took from `low` to `high` ticks. */
typedef struct {
    guint64 low, high, count;
} Bucket;

/* More runs of a zone whose statistics the agent keeps, which ended by about `time`. Lengths are
 * ticks, and each still holds the `cost`. The extremes are of all its runs so far. */
typedef struct {
    guint64 time;
    guint32 core, label;
    guint64 count, disturbed, total;
    guint64 shortest, longest, longest_undisturbed;
    guint64 cost; /* of MARK_COST_SCALE runs */
    guint bucket_count;
    const Bucket *buckets;
} HotZoneEvent;

typedef enum {
    EVENT_SAMPLE = 1,
    EVENT_IMAGE,
    EVENT_METHOD,
    EVENT_CLOCK,
    EVENT_LOSS,
    EVENT_COST,
    EVENT_TEXT,
    EVENT_RESET,
    EVENT_TASK,
    EVENT_MODULES,
    EVENT_SCHEDULE,
    EVENT_COUNTER,
    EVENT_READING,
    EVENT_CALLS,
    EVENT_COVERAGE,
    EVENT_HOT_ZONE,
    EVENT_MARK,
    EVENT_WHOLE_RUN, /* has ended: the agent was heard from mcuperf_init() to mcuperf_deinit() */
    EVENT_NAME,
    EVENT_PROCESS, /* has a `task` */
    EVENT_BINARY,
    EVENT_NOTICE = -2, /* for the user, from a source; a writer takes none */
    EVENT_BATCH = -1,  /* only reading a recording yields these; a writer takes none */
} EventType;

/* An event, and all that it points to, lasts only for the call that hands it over. */
typedef struct {
    EventType type;
    union {
        Sample sample;
        SampleBatch batch;
        ImageEvent image;
        MethodEvent method;
        ClockEvent clock;
        LossEvent loss;
        CostEvent cost;
        TextEvent text;
        TaskEvent task;
        ModulesEvent modules;
        ScheduleEvent schedule;
        CounterEvent counter;
        ReadingEvent reading;
        CallsEvent calls;
        CoverageEvent coverage;
        HotZoneEvent hot_zone;
        MarkEvent mark;
        NameEvent name;
        BinaryEvent binary;
        const char *notice;
        guint64 reset_time; /* the target restarted; times go on rising */
    };
} Event;

/* Whatever takes events embeds this as its first member. */
typedef struct EventSink EventSink;
struct EventSink {
    /* Returning FALSE, with `error` set, stops the source. */
    gboolean (*take)(EventSink *sink, const Event *event, GError **error);
};
