/* The target's flash and RAM. */
#include <string.h>

#include "target.h"

typedef struct {
    uint32_t start;
    size_t size; /* a whole number of words */
    uint8_t *bytes;
} Region;

static GArray *regions;
static GHashTable *loose_words; /* by address: those that scripts write outside every region */

static void add_region(char *item)
{
    char *at = strrchr(item, '@');
    char *end = NULL;
    uint64_t start = at ? g_ascii_strtoull(at + 1, &end, 16) : 0;
    if (!at || end == at + 1 || *end || start > UINT32_MAX)
        settings_fail("SIM_MEMORY: '%s' is not FILE@HEXADDRESS", item);
    *at = '\0';
    size_t size = 0;
    g_autofree uint8_t *bytes = settings_read_file(item, &size);
    size_t padding = start % 4;
    Region region = {.start = (uint32_t)(start - padding), .size = (padding + size + 3) / 4 * 4};
    region.bytes = g_malloc0(region.size + 1);
    memcpy(region.bytes + padding, bytes, size);
    /* Where files overlap, the later one wins. */
    g_array_prepend_val(regions, region);
}

void memory_load(void)
{
    regions = g_array_new(false, false, sizeof(Region));
    loose_words = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) items = settings_list("SIM_MEMORY");
    for (char **item = items; *item; item++)
        add_region(*item);
}

static uint8_t *find_word(uint32_t address)
{
    for (guint i = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        if (address - region->start < region->size)
            return region->bytes + (address - region->start);
    }
    return g_hash_table_lookup(loose_words, GUINT_TO_POINTER(address));
}

bool memory_read(uint32_t address, uint32_t *value)
{
    /* This brings the scripts' writes up to date. */
    for (int i = 0; i < chip.core_count; i++)
        core_activity(&cores[i]);
    const uint8_t *word = find_word(address);
    if (word)
        *value = load_word(word);
    return word != NULL;
}

bool memory_write(uint32_t address, uint32_t value, uint32_t lanes)
{
    uint8_t *word = find_word(address);
    for (int i = 0; word && i < 4; i++)
        if (lanes >> 8 * i & 1)
            word[i] = (uint8_t)(value >> 8 * i);
    return word != NULL;
}

void memory_poke(uint32_t address, uint32_t value)
{
    if (!find_word(address))
        g_hash_table_insert(loose_words, GUINT_TO_POINTER(address), g_malloc(4));
    memory_write(address, value, ALL_ONES);
}
