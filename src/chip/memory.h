/* Where chips can have code, for saying something of an address that no image covers. */
#pragma once

#include <glib.h>

typedef enum {
    REGION_ANY,
    REGION_ESP_ROM,
    REGION_ROM,
    REGION_FLASH,
    REGION_ROM_OR_FLASH,
    REGION_RAM,
    REGION_NO_CODE,
} RegionKind;

typedef struct {
    guint64 first, last;
    const char *name;
    RegionKind kind;
} MemoryRegion;

#define REGION(start, end, name, kind)                                                             \
    {                                                                                              \
        start, (end)-1, name, kind                                                                 \
    }

typedef struct {
    const char *symbol;      /* that the chip's SDK puts into every image */
    const char *esp_chip;    /* as in the names of Espressif's ROM files, or NULL */
    MemoryRegion regions[5]; /* any that are left over have no name */
    guint window_bits;       /* if not 0, regions are cut into pieces of this size */
    const char *sdk;         /* as `place --sdk` names it, or NULL */
} MemoryMap;

/* For images that no row of `chips` knows. */
extern const MemoryMap memory_of_any_chip, memory_of_cortex_m, memory_of_c28x;

/* Where the map has none, it is a window of addresses with no name. */
MemoryRegion memory_region_at(const MemoryMap *map, guint64 address);

/* Such as "mask ROM", "SRAM 0x20xxxxxx" or "0x05xxxxxx". The caller frees it. */
char *memory_region_label(const MemoryMap *map, const MemoryRegion *region);

/* What code in such a region is likely to be, and what to do about it. */
const char *memory_region_hint(RegionKind kind);
