/* The floating-point filter looks like the expensive part. The profile says otherwise. */
#include "logger.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* In real firmware these would be in files of their own, and so not inlined. */
#define SEPARATE __attribute__((noinline))

enum { BATCH = 16, PAGE_BYTES = 1024 };

typedef struct {
    uint32_t sequence;
    float level;
    uint32_t crc;
} Record;

struct {
    uint8_t bytes[PAGE_BYTES];
    size_t used;
    uint32_t crc;
} page;

SEPARATE uint32_t crc32(const void *data, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (const uint8_t *byte = data; size; size--) {
        crc ^= *byte++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320U : 0);
    }
    return ~crc;
}

SEPARATE int read_sensor(void)
{
    static uint32_t noise = 1;
    noise = noise * 1664525U + 1013904223U;
    return 2048 + (int)(noise >> 26);
}

SEPARATE float filter_batch(void)
{
    static float stages[4];
    for (int i = 0; i < BATCH; i++) {
        float value = (float)read_sensor();
        for (size_t stage = 0; stage < sizeof stages / sizeof *stages; stage++)
            value = stages[stage] += 0.25F * (value - stages[stage]);
    }
    return stages[3];
}

SEPARATE void seal_record(Record *record)
{
    record->crc = crc32(record, offsetof(Record, crc));
}

SEPARATE void append_to_page(const Record *record)
{
    if (page.used + sizeof *record > PAGE_BYTES)
        page.used = 0;
    memcpy(page.bytes + page.used, record, sizeof *record);
    page.used += sizeof *record;
    /* The bottleneck: the whole page is summed again for each record. */
    page.crc = crc32(page.bytes, page.used);
}

void logger_step(void)
{
    static uint32_t sequence;
    Record record = {.sequence = sequence++, .level = filter_batch()};
    seal_record(&record);
    append_to_page(&record);
}
