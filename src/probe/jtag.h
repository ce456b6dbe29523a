/* Scans of one TAP in a chain (IEEE 1149.1). Each starts and ends in Run-Test/Idle. */
#pragma once

#include "probe/cable.h"
#include "probe/port.h"

/* Every TAP of the chips that we know has an instruction of this size. */
enum { JTAG_INSTRUCTION_BITS = 5, MOST_TAPS = 16 };

typedef struct {
    Cable *cable;
    guint count; /* of TAPs; the first is nearest to TDO */
    guint32 ids[MOST_TAPS];
} Chain;

/* Resets the TAPs and reads their IDs, which changes nothing in the chip. The count is 0 unless a
 * pattern comes through whole many times, which it will not if the clock is too fast. */
gboolean jtag_find_chain(Cable *cable, Chain *chain, GError **error);

/* The other TAPs get BYPASS. */
void jtag_instruct(const Chain *chain, guint tap, guint instruction);

/* Shifts `count` bits through the TAP's data register, and captures the first `captured`. */
void jtag_scan(const Chain *chain, guint tap, guint64 bits, guint count, guint captured);

void jtag_pause(const Chain *chain, guint clocks);

/* Bits for a scan that only reads. */
static inline guint64 jtag_idle_bits(const Chain *chain)
{
    return chain->cable->idle_tdi ? G_MAXUINT64 : 0;
}

/* What the ports on JTAG share. Each embeds it as its first member. */
typedef struct JtagPort JtagPort;
struct JtagPort {
    DebugPort port;
    Chain chain;
    void (*encode)(JtagPort *port, const Access *access);
    /* Takes as many captures as `encode` asked for, and returns where the next access's start. */
    const guint64 *(*decode)(JtagPort *port, const Access *access, const guint64 *captures,
                             Batch *batch);
    /* Where an access's status comes only with the next: an address that a batch reads last on each
     * of its buses. Otherwise 0. */
    guint32 closing_address;
    GQueue under_way; /* Batches */
    GArray *captures;
};

/* Sets `submit` and `wait`. */
void jtag_port_init(JtagPort *port, const Chain *chain);
void jtag_port_clear(JtagPort *port);

/* For scans outside any batch: finishes those that are under way, sends the scans that have been
 * added since, and leaves what they capture in `captures`. */
gboolean jtag_port_exchange(JtagPort *port, GError **error);
