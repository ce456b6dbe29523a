/* A ring in RAM that the host drains through a debug probe.
 *
 * Its control block has the layout of SEGGER's RTT, but is a block of its own with another ID. So
 * it takes none of the firmware's channels, and a tool that searches RAM for those passes it by.
 */
#include "../../include/mcuperf.h"

#include "../../core/wire.h"

/* It must last from one of the host's visits to the next; or, for `--at-end`, all the time. */
#ifndef MCUPERF_RTT_BYTES
#define MCUPERF_RTT_BYTES 2048U
#endif

/* For a core with a data cache, which a probe does not see: an attribute that puts the control
 * block or the ring where there is none. The first must be initialised data. */
#ifndef MCUPERF_RTT_BLOCK_PLACE
#define MCUPERF_RTT_BLOCK_PLACE
#endif
#ifndef MCUPERF_RTT_RING_PLACE
#define MCUPERF_RTT_RING_PLACE
#endif

/* The host reads whole words. */
MCUPERF_RTT_RING_PLACE static uint32_t ring[(MCUPERF_RTT_BYTES + 3) / 4];

typedef struct {
    char id[WIRE_RTT_ID_BYTES];
    uint32_t up_channels, down_channels;
    const char *name;
    void *ring;
    uint32_t size;
    volatile uint32_t written; /* offsets in the ring; it is empty when they are equal */
    volatile uint32_t read;    /* the host's */
    uint32_t flags;
} mcuperf_rtt_t;

MCUPERF_RTT_BLOCK_PLACE __attribute__((used))
mcuperf_rtt_t mcuperf_rtt = {WIRE_RTT_ID, 1, 0, "mcuperf", ring, sizeof ring, 0, 0, 0};

size_t mcuperf_rtt_write(const void *bytes, size_t count)
{
    uint32_t at = mcuperf_rtt.written;
    uint32_t read = mcuperf_rtt.read;
    size_t room = (read > at ? read : read + sizeof ring) - at - 1;
    count = count < room ? count : room;
    for (size_t i = 0; i < count; i++) {
        ((uint8_t *)ring)[at] = ((const uint8_t *)bytes)[i];
        at = at + 1 == sizeof ring ? 0 : at + 1;
    }
#ifdef __ICCARM__
    __asm volatile("dmb" ::: "memory");
#else
    __sync_synchronize();
#endif
    mcuperf_rtt.written = at;
    return count;
}
