/* The units and their events. Names are perf's where they mean the same. Others end as `stat`
 * expects for its figures: in -misses, -hits, -accesses, -contested, -stalls, -cycles or
 * -instructions. */
#include "chip/catalogue.h"

#include "units/banks.h"
#include "units/codes.h"
#include "units/cortex_m_counters.h"
#include "units/xtensa_perfmon.h"

#define ONLY(counter) (1U << (counter))
/* Of a unit whose counters have one event each. */
#define FIXED(name, counter, what)                                                                 \
    {                                                                                              \
        name, counter, what, ONLY(counter)                                                         \
    }
#define CYCLES "cycles of the core"
#define INSTRUCTIONS "instructions that were executed"
#define FRONT_END "cycles with no instruction to issue"

/* clang-format off */

static const EventKind cycles_alone[] = {FIXED("cycles", 0, CYCLES), {0}};

/* Armv7-M Architecture Reference Manual, C1.8.4. */
static const EventKind dwt[] = {
    {"cycles", DWT_COUNTER_CYCLES, CYCLES, ONLY(DWT_COUNTER_CYCLES), 32, WAY_AGENT | WAY_PORT},
    FIXED("extra-cycles", DWT_COUNTER_CPI, "extra cycles of slow instructions and fetches"),
    FIXED("exception-cycles", DWT_COUNTER_EXC, "cycles of entering and leaving exceptions"),
    FIXED("sleep-cycles", DWT_COUNTER_SLEEP, "cycles asleep"),
    FIXED("load-store-cycles", DWT_COUNTER_LSU, "extra cycles of loads and stores"),
    FIXED("folded-instructions", DWT_COUNTER_FOLD, "instructions that took no cycle"),
    {0}};

/* Arm's common events, and then each core's, from its Technical Reference Manual. */
static const EventKind arm[] = {
    {"cycles", ARM_PMU_CYCLES, CYCLES, G_MAXUINT32},
    {"instructions", 0x08, INSTRUCTIONS},
    {"cache-references", 0x04, "accesses to the level 1 data cache"},
    {"cache-misses", 0x03, "refills of the level 1 data cache"},
    {"L1-dcache-loads", 0x04},
    {"L1-dcache-load-misses", 0x03},
    {"L1-dcache-writebacks", 0x15, "lines that the level 1 data cache wrote back"},
    {"L1-icache-loads", 0x14, "accesses to the level 1 instruction cache"},
    {"L1-icache-load-misses", 0x01, "refills of the level 1 instruction cache"},
    {"loads", 0x06, "instructions that read memory"},
    {"stores", 0x07, "instructions that wrote memory"},
    {"unaligned-accesses", 0x0F, "loads and stores that were not aligned"},
    {"memory-accesses", 0x13, "reads and writes of data"},
    {"bus-accesses", 0x19, "accesses to the bus"},
    {"bus-cycles", 0x1D, "cycles of the bus"},
    {"exceptions", 0x09, "exceptions and interrupts that were taken"},
    {"returns", 0x0E, "returns from functions"},
    {0}};

static const EventKind armv7a[] = {
    {"branches", 0x0C, "instructions that changed the PC"},
    {"branch-misses", 0x10, "branches predicted wrongly, or not at all"},
    {"predictable-branches", 0x12, "branches that could have been predicted"},
    {"LLC-loads", 0x16, "accesses to the level 2 cache"},
    {"LLC-load-misses", 0x17, "refills of the level 2 cache"},
    {"dTLB-load-misses", 0x05, "refills of the data TLB"},
    {"iTLB-load-misses", 0x02, "refills of the instruction TLB"},
    {0}};

static const EventKind cortex_a8[] = {
    {"L1-icache-loads", 0x50, "accesses to the level 1 instruction cache"},
    {"LLC-loads", 0x43, "accesses to the level 2 cache"},
    {"LLC-load-misses", 0x44, "cacheable misses in the level 2 cache"},
    {"stalled-cycles-frontend", 0x56, FRONT_END},
    {"write-buffer-stalls", 0x40, "cycles with a write buffer full"},
    {"merged-stores", 0x41, "stores that were merged in the level 2 memory system"},
    {"bus-reads", 0x45, "transfers of data from the AXI bus"},
    {"bus-writes", 0x46, "transfers of data to the AXI bus"},
    {"replays", 0x47, "accesses that the memory system had to repeat"},
    {"unaligned-replays", 0x48, "accesses that were repeated for not being aligned"},
    {"return-misses", 0x51, "returns whose address was predicted wrongly"},
    {"direction-misses", 0x52, "branches whose direction was predicted wrongly"},
    {"taken-branches", 0x54, "predictable branches that were taken"},
    {"operations", 0x55, "operations that were issued; LDM and others are several"},
    {"neon-cache-accesses", 0x4D, "NEON's accesses to the level 1 data cache"},
    {"neon-cache-hits", 0x4C, "NEON's hits in the level 1 data cache"},
    {"neon-L2-accesses", 0x4E, "NEON's accesses to the level 2 cache"},
    {"neon-L2-hits", 0x4F, "NEON's hits in the level 2 cache"},
    {"neon-result-stalls", 0x58, "cycles of waiting for a value from NEON"},
    {"neon-queue-stalls", 0x59, "cycles of waiting for room in NEON's queues"},
    {"neon-overlap-cycles", 0x5A, "cycles with both NEON and the integer unit at work"},
    {0}};

static const EventKind cortex_a9[] = {
    {"instructions", 0x68, "instructions renamed, speculative ones too"},
    {"returns", 0x6E, "predictable returns from functions"},
    {"stalled-cycles-frontend", 0x60, "cycles of waiting for the instruction cache"},
    {"stalled-cycles-backend", 0x66, "cycles in which nothing was dispatched"},
    {"dcache-stalls", 0x61, "cycles of waiting for the data cache"},
    {"tlb-stalls", 0x62, "cycles of waiting for the main TLB"},
    {"L1-dcache-evictions", 0x65, "lines that made way for others"},
    {"load-store-instructions", 0x72, "loads and stores, speculative ones too"},
    {"float-instructions", 0x73, "VFP instructions, speculative ones too"},
    {"neon-instructions", 0x74, "NEON instructions, speculative ones too"},
    {0}};

static const EventKind cortex_a15[] = {
    {"branches", 0x76, "changes of the PC, speculative ones too"}, {0}};

static const EventKind cortex_r5[] = {
    {"stalled-cycles-frontend", 0x40, FRONT_END},
    {"dependency-stalls", 0x41, "cycles of waiting for an earlier result"},
    {"L1-dcache-writebacks", 0x42, "lines that the data cache wrote back"},
    {"load-store-stalls", 0x44, "cycles of waiting for the load and store unit"},
    {"fiq-masked-cycles", 0x46, "cycles with FIQ masked"},
    {"irq-masked-cycles", 0x47, "cycles with IRQ masked"},
    {0}};

/* CMSIS's armv8m_pmu.h. */
static const EventKind armv8m[] = {
    {"branches", 0x21, "branches that were executed"},
    {"branch-misses", 0x22, "branches that were predicted wrongly"},
    {"stalled-cycles-frontend", 0x23, FRONT_END},
    {"stalled-cycles-backend", 0x24, "cycles with no room for an instruction"},
    {"loop-ends", 0x100, "LE instructions, which end a low-overhead loop"},
    {"vector-instructions", 0x200, "Helium (MVE) instructions"},
    {0}};

/* As Linux's driver numbers them. */
static const EventKind xscale[] = {
    {"cycles", XSCALE_CYCLES, CYCLES, ONLY(0)},
    {"instructions", 0x07, INSTRUCTIONS},
    {"cache-references", 0x0A, "accesses to the data cache"},
    {"cache-misses", 0x0B, "misses in the data cache"},
    {"L1-dcache-loads", 0x0A},
    {"L1-dcache-load-misses", 0x0B},
    {"L1-dcache-writebacks", 0x0C, "write-backs from the data cache"},
    {"L1-icache-load-misses", 0x00, "misses in the instruction cache"},
    {"dTLB-load-misses", 0x04, "misses in the data TLB"},
    {"iTLB-load-misses", 0x03, "misses in the instruction TLB"},
    {"branches", 0x05, "branches that were executed"},
    {"branch-misses", 0x06, "branches that were predicted wrongly"},
    {"stalled-cycles-frontend", 0x01, FRONT_END},
    {"dependency-stalls", 0x02, "cycles of waiting for data"},
    {"data-buffer-stalls", 0x08, "cycles with the data cache's buffers full"},
    {0}};

static const EventKind riscv[] = {
    {"cycles", RISCV_CYCLES, CYCLES, ONLY(0)},
    {"instructions", RISCV_INSTRUCTIONS, INSTRUCTIONS, ONLY(1)},
    {0}};

/* The bits of mpcer. */
static const EventKind esp_riscv[] = {
    {"cycles", 0, CYCLES, 1},
    {"instructions", 1, INSTRUCTIONS, 1},
    {"load-hazards", 2, "loads whose result was needed at once", 1},
    {"jump-hazards", 3, "jumps that had to wait for their address", 1},
    {"sleep-cycles", 4, "cycles asleep", 1},
    {"loads", 5, "instructions that read memory", 1},
    {"stores", 6, "instructions that wrote memory", 1},
    {"jumps", 7, "jumps without a condition", 1},
    {"branches", 8, "conditional branches", 1},
    {"taken-branches", 9, "conditional branches that were taken", 1},
    {"compressed-instructions", 10, "instructions of 16 bits", 1},
    {0}};

/* ESP-IDF's xt_perf_consts.h. Those for caches are left out: an ESP32's are outside the core. */
static const EventKind xtensa[] = {
    {"cycles", PERFMON_EVENT(0, 0x1), CYCLES},
    {"instructions", PERFMON_EVENT(2, 0x8DFF), INSTRUCTIONS},
    {"branches", PERFMON_EVENT(2, 0x490), "conditional branches, and turns of a LOOP"},
    {"taken-branches", PERFMON_EVENT(2, 0x410), "conditional branches that were taken"},
    {"calls", PERFMON_EVENT(2, 0x42), "calls of functions"},
    {"loads", PERFMON_EVENT(10, 0xF), "instructions that read memory"},
    {"stores", PERFMON_EVENT(11, 0xF), "instructions that wrote memory"},
    {"stalled-cycles-frontend", PERFMON_EVENT(4, 0x1FF), "cycles of waiting for a fetch or a division"},
    {"stalled-cycles-backend", PERFMON_EVENT(3, 0x1FE), "cycles of waiting for data"},
    {"fetch-stalls", PERFMON_EVENT(4, 0x2), "cycles with the memory for instructions busy"},
    {"divide-stalls", PERFMON_EVENT(4, 0x100), "cycles of waiting for a division"},
    {"dependency-stalls", PERFMON_EVENT(6, 0x10), "cycles of waiting for an earlier result"},
    {"branch-penalty-cycles", PERFMON_EVENT(6, 0x80), "cycles lost to jumps and taken branches"},
    {"sleep-cycles", PERFMON_EVENT(6, 0x100), "cycles in WAITI"},
    {"interrupts", PERFMON_EVENT(5, 0x6), "interrupts that were taken, but for NMI"},
    {"window-exceptions", PERFMON_EVENT(5, 0x20), "spills and fills of register windows"},
    {0}};

static const EventKind rp2_xip[] = {
    FIXED("cache-references", 1, "accesses to flash, uncached ones too"),
    FIXED("cache-hits", 0, "accesses to flash that the cache served"),
    {0}};

/* The Pico SDK's busctrl.h has a group of codes for each port of the crossbar. */
#define RP2040_PORT(name, first, place) \
    {name "-accesses", (first) + 1, "accesses to " place}, \
    {name "-contested", first, "accesses to " place " kept waiting"}
#define RP2350_PORT(name, first, place) \
    RP2040_PORT(name, (first) + 2, place), \
    {name "-stalls", first, "cycles of waiting for " place}, \
    {name "-busy-stalls", (first) + 1, "cycles with " place " itself too slow"}

static const EventKind rp2040_bus[] = {
    RP2040_PORT("xip", 0x10, "flash"),
    RP2040_PORT("sram0", 0x0E, "SRAM bank 0"), RP2040_PORT("sram1", 0x0C, "SRAM bank 1"),
    RP2040_PORT("sram2", 0x0A, "SRAM bank 2"), RP2040_PORT("sram3", 0x08, "SRAM bank 3"),
    RP2040_PORT("sram4", 0x06, "SRAM bank 4"), RP2040_PORT("sram5", 0x04, "SRAM bank 5"),
    RP2040_PORT("rom", 0x12, "the ROM"),
    RP2040_PORT("apb", 0x00, "APB"),
    RP2040_PORT("fastperi", 0x02, "fast peripherals"),
    {0}};

static const EventKind rp2350_bus[] = {
    RP2350_PORT("xip0", 0x3C, "flash port 0"), RP2350_PORT("xip1", 0x38, "flash port 1"),
    RP2350_PORT("sram0", 0x34, "SRAM bank 0"), RP2350_PORT("sram1", 0x30, "SRAM bank 1"),
    RP2350_PORT("sram2", 0x2C, "SRAM bank 2"), RP2350_PORT("sram3", 0x28, "SRAM bank 3"),
    RP2350_PORT("sram4", 0x24, "SRAM bank 4"), RP2350_PORT("sram5", 0x20, "SRAM bank 5"),
    RP2350_PORT("sram6", 0x1C, "SRAM bank 6"), RP2350_PORT("sram7", 0x18, "SRAM bank 7"),
    RP2350_PORT("sram8", 0x14, "SRAM bank 8"), RP2350_PORT("sram9", 0x10, "SRAM bank 9"),
    RP2350_PORT("rom", 0x40, "the ROM"),
    RP2350_PORT("apb", 0x08, "APB"),
    RP2350_PORT("fastperi", 0x0C, "fast peripherals"),
    RP2350_PORT("sio0", 0x04, "core 0's SIO"), RP2350_PORT("sio1", 0x00, "core 1's SIO"),
    {0}};

#define ESP_CACHE(prefix, first, whose) \
    FIXED(prefix "L1-icache-loads", (first) + 1, whose "fetches through the cache"), \
    FIXED(prefix "L1-icache-load-misses", first, whose "fetches that missed"), \
    FIXED(prefix "L1-dcache-loads", (first) + 3, whose "accesses to data through the cache"), \
    FIXED(prefix "L1-dcache-load-misses", (first) + 2, whose "accesses to data that missed")

static const EventKind esp_cache[] = {ESP_CACHE("", 0, ""), {0}};
static const EventKind esp32p4_cache[] = {
    ESP_CACHE("core0-", 0, "core 0's "), ESP_CACHE("core1-", 4, "core 1's "), {0}};

static const EventKind esp32s2_cache[] = {
    FIXED("L1-icache-loads", 1, "fetches through the cache"),
    FIXED("L1-icache-load-misses", 0, "fetches that missed"),
    FIXED("rodata-accesses", 3, "reads of constants in flash"),
    FIXED("rodata-misses", 2, "reads of constants that missed the cache"),
    {0}};

static const EventKind esp32s3_cache[] = {
    FIXED("L1-icache-loads", 1, "fetches through the cache"),
    FIXED("L1-icache-load-misses", 0, "fetches that missed"),
    FIXED("L1-dcache-loads", 3, "accesses to data in flash or PSRAM"),
    FIXED("dcache-flash-misses", 2, "reads of data in flash that missed the cache"),
    FIXED("dcache-psram-misses", 4, "accesses to data in PSRAM that missed the cache"),
    {0}};

/* C2000Ware's erad.h. */
#define PIE(group, first) {"int" #group "-requests", (first) + (group) - 1, "requests from the PIE's group " #group}
#define ERAD(first) {"cycles", ERAD_CYCLES, CYCLES}, \
    PIE(1, first), PIE(2, first), PIE(3, first), PIE(4, first), PIE(5, first), PIE(6, first), \
    PIE(7, first), PIE(8, first), PIE(9, first), PIE(10, first), PIE(11, first), PIE(12, first)

static const EventKind erad_type_0[] = {ERAD(12), {0}};
static const EventKind erad[] = {ERAD(20), {0}};

#define UNIT(id, driver) MCUPERF_UNIT_##id, "MCUPERF_UNIT_" #id, "mcuperf_" #driver
#define BOTH_WAYS (WAY_AGENT | WAY_PORT)
#define ALL_BUT_THE_FIRST (G_MAXUINT32 - 1)

#define ARMV7A(ways, ...) {UNIT(ARMV7A_PMU, armv7a_pmu), "PMU", 32, ways, .counters = ALL_BUT_THE_FIRST, \
    .highest_raw = ARMV7A_PMU_HIGHEST_EVENT, .interrupts = TRUE, \
    .why_not = "this core's PMU does not have that event", __VA_ARGS__}
/* What each lacks is from Arm's own lists, github.com/ARM-software/data. */
#define CORTEX(part, ways, absent, ...) ARMV7A(ways, .traits_mask = G_MAXUINT32, .traits = (part), \
    .absent_codes = (absent), .events = {arm, armv7a, __VA_ARGS__})
#define LATER_EVENTS 0xFFF80000 /* than the first version's */

#define RP2_XIP(id, driver) {UNIT(id, driver), "Flash cache", 32, BOTH_WAYS, .saturates = TRUE, \
    .is_shared = TRUE, .events = {rp2_xip}}
#define RP2_BUS(id, driver, codes, list) {UNIT(id, driver), "Bus fabric", 24, BOTH_WAYS, .counters = 0xF, \
    .highest_raw = (codes) - 1, .saturates = TRUE, .is_shared = TRUE, .events = {list}}
#define CACHE(id, driver, ways, list) {UNIT(id, driver), "Cache", 32, ways, .is_shared = TRUE, .events = {list}}
#define ERAD_UNIT(driver, type, list) {UNIT(C28X_ERAD, driver), "ERAD", 32, WAY_AGENT, G_MAXUINT32, type, 0xF, \
    ERAD_HIGHEST_INPUT(type), .events = {list}, .why_not = "a debugger owns its ERAD", \
    .note = "Raw codes are its inputs: r0 to r7 count the matches of bus comparators that the firmware has set up."}

const UnitKind unit_kinds[] = {
    {UNIT(CLOCK, clock_unit), "The agent's clock", 32, WAY_AGENT, .events = {cycles_alone}},
    {UNIT(DWT, dwt), "DWT", 8, WAY_SWO, .events = {dwt},
     .why_not = "it has no DWT with such a counter",
     .note = "Its counters of 8 bits wrap too soon for any reader. Only SWO totals them, in steps of 256."},
    {UNIT(ARMV8M_PMU, armv8m_pmu), "PMU", 32, BOTH_WAYS, .counters = ALL_BUT_THE_FIRST,
     .highest_raw = ARMV8M_PMU_HIGHEST_EVENT, .interrupts = TRUE, .events = {arm, armv8m},
     .why_not = "this core was built without a PMU",
     .note = "Each counter is a chained pair of 16 bits. The PMU, the caches and Helium are all optional."},
    CORTEX(0xC05, BOTH_WAYS, 0xFFC00000, NULL),
    CORTEX(0xC07, BOTH_WAYS, 0, NULL),
    CORTEX(0xC08, WAY_AGENT, LATER_EVENTS, cortex_a8),
    CORTEX(0xC09, BOTH_WAYS, LATER_EVENTS, cortex_a9),
    CORTEX(0xC0D, BOTH_WAYS, 0xF0C0, cortex_a15),
    CORTEX(0xC0E, BOTH_WAYS, 0xF0C0, cortex_a15),
    CORTEX(0xC0F, BOTH_WAYS, 0xF0C0, cortex_a15),
    CORTEX(0xC14, WAY_AGENT, LATER_EVENTS | 0x24, cortex_r5),
    CORTEX(0xC15, WAY_AGENT, LATER_EVENTS | 0x24, cortex_r5),
    CORTEX(0xC17, BOTH_WAYS, 0xFFE80024, NULL),
    CORTEX(0xC18, BOTH_WAYS, 0xFFE80024, NULL),
    ARMV7A(BOTH_WAYS, .traits_mask = ARM_PMU_TRAITS_LIST_EVENTS, .traits = ARM_PMU_TRAITS_LIST_EVENTS,
           .traits_list_codes = TRUE, .events = {arm, armv7a}),
    ARMV7A(WAY_AGENT, .absent_codes = LATER_EVENTS, .events = {arm, armv7a}),
    {UNIT(XSCALE, xscale_pmu), "PMU", 32, WAY_AGENT, .counters = ALL_BUT_THE_FIRST,
     .highest_raw = XSCALE_HIGHEST_EVENT, .interrupts = TRUE, .events = {xscale},
     .why_not = "it is no XScale, or its cycle counter goes in steps of 64 and is left so"},
    {UNIT(RISCV, riscv_hpm), "Standard counters", 32, WAY_AGENT, RISCV_TRAITS_HPM, RISCV_TRAITS_HPM,
     G_MAXUINT32 << 2, RISCV_CYCLES - 1, .events = {riscv}, .note = "A raw code is a value of mhpmevent."},
    {UNIT(RISCV, riscv_counters), "Standard counters", 32, WAY_AGENT, .events = {riscv}},
    {UNIT(ESP_RISCV, esp_riscv_counter), "The core's counter", 32, WAY_AGENT, .events = {esp_riscv},
     .traits_list_codes = TRUE,
     .why_not = "its core has one counter, which is the SDK's clock and is left as it is set"},
    {UNIT(XTENSA, xtensa_perfmon), "Performance monitor", 32, BOTH_WAYS, .counters = G_MAXUINT32,
     .highest_raw = MCUPERF_EVENT_CODE(G_MAXUINT32), .interrupts = TRUE, .events = {xtensa},
     .why_not = "this core has no performance monitor",
     .note = "A raw code is a group, then four digits of its mask: r28dff is instructions."},
    RP2_XIP(RP2040_XIP, rp2040_xip),
    RP2_BUS(RP2040_BUS, rp2040_bus, RP2040_BUS_EVENTS, rp2040_bus),
    RP2_XIP(RP2350_XIP, rp2350_xip),
    RP2_BUS(RP2350_BUS, rp2350_bus, RP2350_BUS_EVENTS, rp2350_bus),
    CACHE(ESP32S2_CACHE, esp32s2_cache, WAY_AGENT, esp32s2_cache),
    CACHE(ESP32S3_CACHE, esp32s3_cache, WAY_AGENT, esp32s3_cache),
    CACHE(ESP32C3_CACHE, esp32c3_cache, BOTH_WAYS, esp_cache),
    CACHE(ESP32C5_CACHE, esp32c5_cache, BOTH_WAYS, esp_cache),
    CACHE(ESP32C6_CACHE, esp32c6_cache, BOTH_WAYS, esp_cache),
    CACHE(ESP32P4_CACHE, esp32p4_cache, BOTH_WAYS, esp32p4_cache),
    {UNIT(C28X_TIMER, c28x_timer), "CPU timer", 32, WAY_AGENT, .events = {cycles_alone},
     .why_not = "no CPU timer runs through all 32 bits without a prescaler",
     .note = "The firmware keeps one running through all 32 bits with no prescaler, and it is only read."},
    ERAD_UNIT(f28004x_erad, 0, erad_type_0),
    ERAD_UNIT(c28x_erad, 1, erad),
    {.bits = 32, .ways = WAY_AGENT, .counters = G_MAXUINT32, .highest_raw = MCUPERF_EVENT_CODE(G_MAXUINT32)},
};

/* clang-format on */

const UnitKind *unit_kind_of(const UnitFound *found)
{
    const UnitKind *kind = unit_kinds;
    while (kind->name &&
           (kind->id != found->id || (found->traits & kind->traits_mask) != kind->traits))
        kind++;
    return kind;
}
