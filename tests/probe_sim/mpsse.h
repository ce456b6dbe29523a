/* The serial engine of an FT2232H's first channel, with the commands of FTDI's application note
 * AN_108. Its low pins are TCK, TDI, TDO and TMS. */
#ifndef MPSSE_H
#define MPSSE_H

#include "fifo.h"

typedef struct {
    Fifo out, in;
    Time now;

    uint32_t levels, driven; /* of the 16 pins */
    uint32_t divisor;
    bool divide_by_5, three_phase, loopback;

    uint8_t command[3];
    size_t command_size; /* so far */
    uint32_t bytes_left; /* of a shift of whole bytes */
    uint8_t shifted_in;
} Mpsse;

/* Puts the engine in its first state, with all pins released. */
void mpsse_reset(Mpsse *engine, Time at);

/* Works until `out` is empty or `in` is full. */
void mpsse_work(Mpsse *engine, Time at);

#endif
