#include "util/map.h"

static void grow(Map *map)
{
    Map old = *map;
    map->mask = old.entries ? old.mask * 2 + 1 : 255;
    map->entries = g_new0(MapEntry, map->mask + 1);
    for (gsize i = 0; old.entries && i <= old.mask; i++)
        if (old.entries[i].value)
            *map_probe(map, old.entries[i].key, old.entries[i].subkey) = old.entries[i];
    g_free(old.entries);
}

void map_add(Map *map, guint64 key, guint64 subkey, gpointer value)
{
    if (!map->entries || map->count > map->mask / 4)
        grow(map);
    *map_probe(map, key, subkey) = (MapEntry){key, subkey, value};
    map->count++;
}

void map_clear(Map *map, GDestroyNotify free_value)
{
    for (gsize i = 0; free_value && map->entries && i <= map->mask; i++)
        if (map->entries[i].value)
            free_value(map->entries[i].value);
    g_free(map->entries);
    *map = (Map){0};
}
