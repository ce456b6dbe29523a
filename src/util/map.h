/* A flat hash table from a pair of numbers to a pointer, for look-ups made once per sample. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 key, subkey;
    gpointer value;
} MapEntry;

/* All zeroes is an empty map. */
typedef struct {
    MapEntry *entries;
    gsize mask, count;
} Map;

static inline MapEntry *map_probe(const Map *map, guint64 key, guint64 subkey)
{
    guint64 hash = (key + subkey * 0xC2B2AE3D27D4EB4FU) * 0x9E3779B97F4A7C15U;
    for (gsize i = hash >> 32;; i++) {
        MapEntry *entry = &map->entries[i & map->mask];
        if (!entry->value || (entry->key == key && entry->subkey == subkey))
            return entry;
    }
}

static inline gpointer map_get(const Map *map, guint64 key, guint64 subkey)
{
    return map->entries ? map_probe(map, key, subkey)->value : NULL;
}

/* The keys are not yet in the map, and `value` is not NULL. */
void map_add(Map *map, guint64 key, guint64 subkey, gpointer value);

/* Empties the map, calling `free_value`, unless NULL, on each value. */
void map_clear(Map *map, GDestroyNotify free_value);
