/* All that mcuperf knows of each chip and core, in one table: its names, its counters, its
 * memories, and what a probe must know of it. An Arm chip is sampled with no entry at all. */
#pragma once

#include "chip/counters.h"
#include "chip/memory.h"

/* What users look for, and a chip may be unable to count. */
typedef enum {
    TOPIC_CYCLES,
    TOPIC_INSTRUCTIONS,
    TOPIC_CACHES,
    TOPIC_PREDICTION,
    TOPIC_REST,
    TOPIC_COUNT
} Topic;

/* The register of an ESP chip's "assist debug" unit that follows the PC. */
typedef struct {
    guint32 enable;                             /* the PC is in the next word */
    guint32 per_core;                           /* from one core's registers to the next one's */
    guint32 clock, clock_bit, reset, reset_bit; /* all 0 where no source confirms them */
} RecordPc;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): members are in the order of a row. */
struct Chip {
    const char *name;
    const char *title;   /* as it stands in a sentence */
    const char *pattern; /* how its names start, in lower case without -; or NULL */
    CpuFamily cpu;
    UnitFound units[MCUPERF_MOST_UNITS]; /* up to the first without an id */
    const char *lacks[TOPIC_COUNT];      /* clauses that say why not */
    gboolean is_family;                  /* it stands for any such core of which no more is known */
    const MemoryMap *memory;             /* NULL unless its SDK marks the images */

    /* The rest is for a probe, and is all 0 where ID registers and ROM tables say enough. */
    guint cores;
    guint32 id; /* the JTAG IDCODE, or Arm's TARGETID without its revision */
    guint taps; /* 0 for SWD. A RISC-V chip's main cores are on the last */
    gboolean has_usb_jtag;
    gboolean tdi_sets_flash_voltage; /* at reset */
    gboolean hides_cache;            /* a probe's reads do not see what is in its data cache */
    guint32 rom;                     /* the first word of a RISC-V chip's ROM, which is not 0 */
    RecordPc record_pc;
    guint32 rom_mark, chip_id; /* by which a Raspberry Pi chip is known behind a server */
};

/* Ends with one that has no name. */
extern const Chip chips[];

/* TARGETSEL for the debug ports that answer only when selected, in the order of their cores; then
 * 0. */
extern const guint32 multidrop_targets[];

/* Takes part numbers too, and "ESP32-S3" for "esp32s3": failing a row of just that name, the first
 * whose pattern fits. Returns NULL, with the nearest names, if there is none. */
const Chip *chip_named(const char *name, GError **error);

/* The closest that an inventory tells. Never NULL. */
const Chip *chip_of_inventory(const Inventory *inventory);

/* All that such a chip can have. */
Inventory chip_inventory(const Chip *chip);

gboolean chip_has_unit(const Chip *chip, guint id);

/* Of the core behind a debug port's TARGETSEL, which is 0 if it has none, and its `bus`-th access
 * port. */
guint chip_core_number(const Chip *chip, guint32 target, guint bus);
