/* The Cortex-M states of SIM_SNAPSHOTS. */
#include <stdlib.h>

#include "target.h"

/* The main stack and the process stack. */
enum { STACKS = 2 };

struct Snapshot {
    const uint8_t *registers;
    struct {
        uint32_t start, size;
        const uint8_t *bytes;
    } stacks[STACKS];
};

static uint8_t *contents;
static size_t size, position;
static GArray *snapshots;

static const uint8_t *take(size_t count)
{
    if (count > size - position || count % 4)
        settings_fail("SIM_SNAPSHOTS: the file is damaged at byte %zu", position);
    position += count;
    return contents + position - count;
}

void snapshots_load(void)
{
    snapshots = g_array_new(false, false, sizeof(Snapshot));
    const char *path = getenv("SIM_SNAPSHOTS");
    if (path && *path)
        contents = settings_read_file(path, &size);
    while (position < size) {
        Snapshot snapshot = {.registers = take(4 * SNAPSHOT_REGISTERS)};
        for (int i = 0; i < STACKS; i++) {
            snapshot.stacks[i].start = load_word(take(4));
            snapshot.stacks[i].size = load_word(take(4));
            snapshot.stacks[i].bytes = take(snapshot.stacks[i].size);
        }
        g_array_append_val(snapshots, snapshot);
    }
}

const Snapshot *snapshots_next(void)
{
    static guint taken;
    return snapshots->len ? &g_array_index(snapshots, Snapshot, taken++ % snapshots->len) : NULL;
}

uint32_t snapshot_register(const Snapshot *snapshot, unsigned number)
{
    return load_word(snapshot->registers + 4 * number);
}

bool snapshot_read(const Snapshot *snapshot, uint32_t address, uint32_t *value)
{
    for (int i = 0; i < STACKS; i++) {
        uint32_t offset = address - snapshot->stacks[i].start;
        if (offset < snapshot->stacks[i].size && offset % 4 == 0) {
            *value = load_word(snapshot->stacks[i].bytes + offset);
            return true;
        }
    }
    return false;
}
