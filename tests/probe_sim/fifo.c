#include "fifo.h"

#define SLOT(fifo, index) ((fifo)->slots[(index) % FIFO_MAX_CAPACITY])

size_t fifo_count(const Fifo *fifo)
{
    return fifo->put - fifo->taken;
}

void fifo_put(Fifo *fifo, uint8_t byte, Time at)
{
    g_assert(fifo_count(fifo) < fifo->capacity);
    SLOT(fifo, fifo->put).byte = byte;
    SLOT(fifo, fifo->put).at = at;
    SLOT(fifo, fifo->put).flushed_at = NEVER;
    fifo->put++;
}

uint8_t fifo_take(Fifo *fifo, Time at)
{
    SLOT(fifo, fifo->taken).at = at;
    return SLOT(fifo, fifo->taken++).byte;
}

Time fifo_room_at(const Fifo *fifo, size_t size)
{
    if (fifo->put + size <= fifo->capacity)
        return 0;
    uint64_t last_in_the_way = fifo->put + size - fifo->capacity - 1;
    return last_in_the_way < fifo->taken ? SLOT(fifo, last_in_the_way).at : NEVER;
}

void fifo_flush(Fifo *fifo, Time at)
{
    if (fifo_count(fifo))
        SLOT(fifo, fifo->put - 1).flushed_at = MIN(SLOT(fifo, fifo->put - 1).flushed_at, at);
}

Time fifo_packet_at(const Fifo *fifo, size_t size)
{
    Time full_at = fifo_count(fifo) >= size ? SLOT(fifo, fifo->taken + size - 1).at : NEVER;
    for (uint64_t i = fifo->taken; i < MIN(fifo->put, fifo->taken + size); i++)
        if (SLOT(fifo, i).flushed_at != NEVER)
            return MIN(full_at, SLOT(fifo, i).flushed_at);
    return full_at;
}

size_t fifo_take_packet(Fifo *fifo, uint8_t *packet, size_t size, Time at, bool *flushed)
{
    size_t count = 0;
    *flushed = false;
    while (count < size && !*flushed && fifo_count(fifo) && SLOT(fifo, fifo->taken).at <= at) {
        *flushed = SLOT(fifo, fifo->taken).flushed_at != NEVER;
        packet[count++] = fifo_take(fifo, at);
    }
    return count;
}
