/* A JTAG probe's buffer. Since a probe works ahead of the host, each byte carries the time at which
 * it came, and each free place the time at which it was freed. */
#ifndef FIFO_H
#define FIFO_H

#include "sim.h"

enum { FIFO_MAX_CAPACITY = 4096 };

typedef struct {
    size_t capacity;
    uint64_t put, taken;
    struct {
        uint8_t byte;
        Time at;
        Time flushed_at; /* NEVER unless a packet ends with this byte */
    } slots[FIFO_MAX_CAPACITY];
} Fifo;

size_t fifo_count(const Fifo *fifo);

/* There must be room, or a byte to take. */
void fifo_put(Fifo *fifo, uint8_t byte, Time at);
uint8_t fifo_take(Fifo *fifo, Time at);

/* When there is room for `size` more bytes, or NEVER. */
Time fifo_room_at(const Fifo *fifo, size_t size);

/* Ends a packet at the newest byte, if there is one. */
void fifo_flush(Fifo *fifo, Time at);

/* When `size` bytes are there or fewer have been flushed, or NEVER. */
Time fifo_packet_at(const Fifo *fifo, size_t size);

/* Takes up to `size` of the bytes that are there by `at`, stopping at a flush. `*flushed` says
 * whether it met one. */
size_t fifo_take_packet(Fifo *fifo, uint8_t *packet, size_t size, Time at, bool *flushed);

#endif
