/* A debug port: queued accesses to words on a chip's buses, while its cores run.
 *
 * Accesses go in batches, and several batches can be under way, so that the wire never waits for
 * the host. A batch stands alone: it relies on nothing that an earlier one set up. */
#pragma once

#include "chip/cpu.h"

typedef enum {
    ACCESS_READ,   /* `count` words from `address` upward */
    ACCESS_REPEAT, /* `count` reads of `address` */
    ACCESS_WRITE,  /* `value` to `address` */
    ACCESS_PAUSE,  /* `count` clocks of the wire, at most MOST_PAUSE_CLOCKS */
} AccessKind;

enum { MOST_PAUSE_CLOCKS = 64 };

/* Each kind of port says what its buses are. */
typedef struct {
    guint bus;
    guint32 address;
} Place;

typedef struct {
    AccessKind kind;
    Place place;
    union {
        guint32 count, value;
    };
} Access;

typedef enum {
    FAULT_NONE,
    FAULT_BUS,  /* the chip refused an access */
    FAULT_BUSY, /* it did not finish one in time */
    FAULT_WIRE, /* nothing answered, or the answer was garbled */
} Fault;

typedef struct {
    GArray *accesses;
    GArray *words; /* guint32: all that was read, in order; of no use after a fault */
    Fault fault;
    gboolean is_done;
    gint64 submitted_us, done_us; /* by the host's monotonic clock */
} Batch;

Batch *batch_new(void);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

void batch_add(Batch *batch, AccessKind kind, Place place, guint32 count_or_value);

static inline const guint32 *batch_words(const Batch *batch)
{
    return (const guint32 *)(void *)batch->words->data;
}

/* The words as little-endian memory. */
static inline guint8 batch_byte(const Batch *batch, guint index)
{
    return (guint8)(batch_words(batch)[index / 4] >> 8 * (index % 4));
}

/* For drivers. */
void batch_note_fault(Batch *batch, Fault fault);
void batch_finish(Batch *batch);

typedef struct DebugPort DebugPort;

/* The register file of an Xtensa that has windows. */
typedef struct {
    guint count; /* 0 on any other core */
    guint32 registers[64];
    guint32 base, start; /* WINDOWBASE and WINDOWSTART */
} Windows;

/* What a halt found. */
typedef struct {
    gboolean has_registers;
    guint64 registers[ROLE_COUNT]; /* 0 for those that this kind of core lacks */
    Windows windows;
    gboolean was_stopped; /* already, and by something else; it stays so */
    gboolean has_ended;   /* an emulator's program has exited */
} Halted;

/* Of a server that halts and resumes the core itself. */
typedef struct {
    gboolean (*halt)(DebugPort *port, Halted *halted, GError **error);
    gboolean (*resume)(DebugPort *port, GError **error);
    guint64 halted_us;     /* grows with each halt, by the host's clock; the user may clear it */
    gboolean may_be_live;  /* it is not known to need a halt for memory */
    gboolean gives_stacks; /* it has the registers for those, of 32 bits */
    gboolean is_biased;    /* its halts favour some code over other */
} RunControl;

/* Each kind embeds this as its first member. An error means that the probe itself is gone or
 * broken, and then only `free` may follow. A batch must live until it is done, or there has been an
 * error. */
struct DebugPort {
    gboolean (*submit)(DebugPort *port, Batch *batch, GError **error);
    /* Batches finish in the order of their submission. NULL if `submit` finishes them. */
    gboolean (*wait)(DebugPort *port, Batch *batch, GError **error);
    /* Clears what a fault or a reset has left. Whether that helped shows in the next batch. */
    gboolean (*recover)(DebugPort *port, GError **error);
    /* Puts back what the port itself changed in the chip, and lets go of the probe. */
    void (*free)(DebugPort *port);
    guint switch_reads;  /* a change of bus takes about as long as so many repeated reads */
    guint slice_us;      /* how long reads must go on to make up for a slow start; or 0 */
    RunControl *control; /* or NULL */
    gboolean needs_halt; /* a batch halts the core, unless it is halted; ask the user first */
    gboolean is_broken;  /* there has been an error */
};

gboolean port_submit(DebugPort *port, Batch *batch, GError **error);
gboolean port_wait(DebugPort *port, Batch *batch, GError **error);
gboolean port_recover(DebugPort *port, GError **error);

/* Submits and waits. After a fault it recovers, and tries again `retries` times. A fault that stays
 * is in the batch, and is no error. */
gboolean port_run(DebugPort *port, Batch *batch, guint retries, GError **error);

/* With these a fault that stays is an error too. */
gboolean port_read(DebugPort *port, Place place, guint32 *words, guint count, GError **error);
gboolean port_write(DebugPort *port, Place place, guint32 value, GError **error);

/* Gives 0 for a word that cannot be read. */
gboolean port_peek(DebugPort *port, Place place, guint32 *word, GError **error);

const char *fault_text(Fault fault);
