/* Finds the ELF file of an Espressif chip's mask ROM in $ESP_ROM_ELF_DIR, which ESP-IDF sets.
 *
 * An application does not say which revision of the chip it will run on, and functions lie
 * elsewhere in each. So every revision that could run it is taken, as tentative
 * if there are several. */
#pragma once

#include "chip/memory.h"
#include "image/object.h"

/* Adds the ROM to the Objects in `files`, unless it is there or they are for no such chip. `memory`
 * says which chip it is, or is set once the ROM has told. */
void esp_roms_add(GPtrArray *files, const MemoryMap **memory, GPtrArray *warnings);

/* What to do about addresses in the ROM that have no name. The caller frees it. */
char *esp_rom_hint(const GPtrArray *files, const MemoryMap *memory);
