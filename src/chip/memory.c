#include "chip/memory.h"

#include <string.h>

enum { USUAL_WINDOW_BITS = 24 };

/* clang-format off */
/* Armv7-M Architecture Reference Manual, "The system address map". */
const MemoryMap memory_of_cortex_m = {
    .regions = {REGION(0x00000000, 0x20000000, "code memory", REGION_ROM_OR_FLASH),
                REGION(0x20000000, 0x40000000, "SRAM", REGION_RAM),
                REGION(0x40000000, 0x60000000, "peripherals", REGION_NO_CODE),
                REGION(0x60000000, 0xA0000000, "external memory", REGION_ANY),
                REGION(0xA0000000, 0x100000000, "devices", REGION_NO_CODE)},
    .window_bits = USUAL_WINDOW_BITS};
/* clang-format on */

const MemoryMap memory_of_any_chip = {.window_bits = USUAL_WINDOW_BITS};

/* Its addresses have 22 bits. */
const MemoryMap memory_of_c28x = {.window_bits = 16};

static guint window_bits_of(const MemoryMap *map)
{
    return map->window_bits ? map->window_bits : USUAL_WINDOW_BITS;
}

MemoryRegion memory_region_at(const MemoryMap *map, guint64 address)
{
    guint64 within = ((guint64)1 << window_bits_of(map)) - 1;
    MemoryRegion window = {address & ~within, address | within, NULL, REGION_ANY};
    for (gsize i = 0; i < G_N_ELEMENTS(map->regions); i++) {
        const MemoryRegion *region = &map->regions[i];
        if (region->name && address >= region->first && address <= region->last)
            return map->window_bits
                       ? (MemoryRegion){window.first, window.last, region->name, region->kind}
                       : *region;
    }
    return window;
}

char *memory_region_label(const MemoryMap *map, const MemoryRegion *region)
{
    if (region->name && !map->window_bits)
        return g_strdup(region->name);
    char *label =
        g_strdup_printf("%s%s0x%08" G_GINT64_MODIFIER "x", region->name ? region->name : "",
                        region->name ? " " : "", region->first);
    guint digits = window_bits_of(map) / 4;
    memset(label + strlen(label) - digits, 'x', digits);
    return label;
}

const char *memory_region_hint(RegionKind kind)
{
    switch (kind) {
    case REGION_ROM:
        return "The missing image is the chip's ROM. Pass its ELF file or symbol list with "
               "--image.";
    case REGION_FLASH:
        return "That may be a bootloader, or another build. Pass its ELF file with --image.";
    case REGION_ROM_OR_FLASH:
        return "That may be a bootloader, a radio stack or the chip's ROM. Pass its ELF file or "
               "symbol list with --image.";
    case REGION_RAM:
        return "That may be a bootloader, or code loaded at run time. Pass it with --image, as "
               "FILE@ADDRESS if it was linked elsewhere.";
    case REGION_NO_CODE:
        return "No code can run there, so those are not true addresses.";
    default:
        return "A bootloader, ROM or module may be missing. Pass it with --image, as FILE@ADDRESS "
               "if it was linked elsewhere.";
    }
}
