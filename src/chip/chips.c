#include "chip/chips.h"

#include "units/arm_pmu.h"
#include "units/codes.h"

/* clang-format off */

#define UNIT(id, counters, traits) {MCUPERF_UNIT_##id, (1U << (counters)) - 1, traits}
#define DWT(part) UNIT(DWT, 6, part)
/* So many counters for events, and the one for cycles. */
#define PMU(id, counters, traits) UNIT(id, (counters) + 1, traits)
#define STANDARD UNIT(RISCV, 2, 0)
#define ESPRESSIF UNIT(ESP_RISCV, 1, 1)
#define PERFMON UNIT(XTENSA, 2, 0)
#define CPU_TIMER UNIT(C28X_TIMER, 1, 0)

#define NO_COUNTER "its core has no counter for that"
#define NO_CACHE "it has no cache"
#define NO_PREDICTOR "it has no branch predictor"
#define MUTE_PREDICTOR "its branch predictor has no counter"
#define NO_CYCLES ("its core has no cycle counter. If the agent's clock runs at the core's frequency, " \
    "mcuperf_clock_unit counts that")
#define MAKERS_CACHE "its core has no cache, and mcuperf reads no counter of one that the chip's maker has added"
#define NOT_IN_DWT "the DWT has no counter for them"
#define ONLY_A_PMU "that takes the PMU of a Cortex-M55 or M85"
#define APART "its cache counts the misses of instructions and of data apart"
#define SDKS_CLOCK "its core has one counter, which is the SDK's clock and is left as it is set"
#define HITS_ONLY "its flash cache counts hits and accesses, from which `stat` gives the hit rate"
#define VENDORS_EVENTS "no standard counter does. If the core has others, see --chip riscv-hpm"
#define BY_RAW_CODE "each maker numbers such events in its own way. Give the raw code from the core's manual"
#define ESP_PREDICTOR "mcuperf reads no counter of its branch predictor"

#define BASELINE {NO_CYCLES, NO_COUNTER, MAKERS_CACHE, NO_PREDICTOR, NO_COUNTER}
#define MAINLINE {NULL, NOT_IN_DWT, MAKERS_CACHE, NO_PREDICTOR, NO_COUNTER}
#define ARMV7A(name, title, pattern, counters, traits) \
    {name, title, pattern, CPU_CORTEX_A, {PMU(ARMV7A_PMU, counters, traits)}, \
     {[TOPIC_REST] = "mcuperf has no name for such an event of its PMU, which also takes raw codes"}}
/* `events` is PMCEID0. */
#define ARMV8A(name, title, pattern, events) ARMV7A(name, title, pattern, 6, ARM_PMU_TRAITS_LIST_EVENTS | (events))
/* How the names of TI's chips and of its boards begin. */
#define F28 "(tms320|launchxl|tmdscncd|tmdsdock)?f?28"
#define C2000(caches) {NULL, NO_COUNTER, caches, NO_PREDICTOR, NO_COUNTER}
#define FLASH_CACHE "the small cache of its flash has no counter"

#define SWD(count, target_id) .cores = (count), .id = (target_id)
#define JTAG(count, idcode, tap_count) .cores = (count), .id = (idcode), .taps = (tap_count)
#define USB_JTAG(...) JTAG(__VA_ARGS__), .has_usb_jtag = TRUE
/* From ESP-IDF's soc/CHIP/register, and the way that its bootloader turns the unit on. */
#define PC_IN_SYSTEM(enable) .rom = 0x40000000, .record_pc = {enable, 0, 0x600C0000, 1 << 6, 0x600C0004, 1 << 6}
#define PC_IN_PCR(conf) .rom = 0x40000000, .record_pc = {0x600C2044, 0, conf, 1 << 0, conf, 1 << 1}

/* From ESP-IDF's soc/soc.h for each chip: SOC_IROM_MASK, SOC_IRAM and SOC_IROM. */
#define ESP_MEMORY(target, chip, rom, rom_end, ram, ram_end, flash, flash_end) .memory = &(const MemoryMap){ \
    "IDF_TARGET_" target, chip, {REGION(rom, rom_end, "mask ROM", REGION_ESP_ROM), \
    REGION(ram, ram_end, "IRAM", REGION_RAM), REGION(flash, flash_end, "flash", REGION_FLASH)}, .sdk = "esp-idf"}
/* With the Pico SDK's linker scripts. */
#define PICO_MEMORY .memory = &(const MemoryMap){"__flash_binary_start", NULL, \
    {REGION(0x00000000, 0x10000000, "boot ROM", REGION_ROM), REGION(0x10000000, 0x20000000, "flash", REGION_FLASH), \
     REGION(0x20000000, 0x30000000, "SRAM", REGION_RAM)}, .sdk = "pico"}

#define LIKE_THE_C5 CPU_RISCV, {STANDARD, UNIT(ESP32C5_CACHE, 4, 0)}, \
    {NULL, NULL, APART, ESP_PREDICTOR, "mcuperf reads no other counter of its core"}
#define LIKE_THE_C6 CPU_RISCV, {ESPRESSIF, UNIT(ESP32C6_CACHE, 4, 0)}, {NULL, SDKS_CLOCK, APART, NO_PREDICTOR, SDKS_CLOCK}

/* A live target is taken for the first that has all its units, so each row with only a core's units
 * comes before those that add a chip's. A row without a pattern stands for chips that their units do
 * not tell apart. */
const Chip chips[] = {
    {"cortex-m0", "a Cortex-M0, M0+ or M1", "(cortex)?m(0|0\\+|0plus|1)$|stm32([cfglu]0|wb0)|nrf51|(at)?sam(c2|d[012]|l2|r2)|"
     "lpc(8\\d\\d|11[0-9u])|mkl\\d|mspm0", CPU_CORTEX_M, {{0}}, BASELINE},
    {"cortex-m23", "a Cortex-M23", "(cortex)?m23$|(at)?saml1[01]|ra2[ael]", CPU_CORTEX_M, {{0}}, BASELINE},
    {"cortex-m3", "a Cortex-M3", "(cortex)?m3$|stm32(f[12]|l1)|gd32f[12]|(at)?sam3|lpc1[3578]\\d\\d|lm3s",
     CPU_CORTEX_M, {DWT(0xC23)}, MAINLINE},
    {"cortex-m4", "a Cortex-M4", "(cortex)?m4f?$|stm32(f[34]|g4|l4|wb[135]|wl[5e])|nrf52|(at)?sam(4|d5|e5)|"
     "mk[26]\\d|tm4c|msp432|ra(4m1|6m[123])", CPU_CORTEX_M, {DWT(0xC24)}, MAINLINE},
    {"cortex-m7", "a Cortex-M7", "(cortex)?m7$|stm32[fh]7|m?imxrt1[01]\\d\\d|(at)?sam[esv]7", CPU_CORTEX_M, {DWT(0xC27)},
     {NULL, NOT_IN_DWT, "its caches have no counters", MUTE_PREDICTOR, NO_COUNTER}},
    {"cortex-m33", "a Cortex-M33", "(cortex)?m3(3|5p)$|stm32(h5|l5|u[35]|wba)|nrf(53|54l|91)|lpc55|ra(4m[23]|6m[45])",
     CPU_CORTEX_M, {DWT(0xD21)}, MAINLINE},
    {"cortex-m52", "a Cortex-M52", "(cortex)?m52$", CPU_CORTEX_M, {PMU(ARMV8M_PMU, 4, 0xD24), DWT(0xD24)}},
    {"cortex-m55", "a Cortex-M55", "(cortex)?m55$|stm32n6", CPU_CORTEX_M, {PMU(ARMV8M_PMU, 4, 0xD22), DWT(0xD22)}},
    {"cortex-m85", "a Cortex-M85", "(cortex)?m85$|ra8", CPU_CORTEX_M, {PMU(ARMV8M_PMU, 4, 0xD23), DWT(0xD23)}},
    {"cortex-m", "a Cortex-M", "cortexm$", CPU_CORTEX_M, {DWT(0)},
     {NO_CYCLES, ONLY_A_PMU, ONLY_A_PMU, ONLY_A_PMU, NO_COUNTER}, .is_family = TRUE},
    {"rp2040", "an RP2040", "rp2040|(raspberry|r)?(pi)?picow?$", CPU_CORTEX_M, {UNIT(RP2040_XIP, 2, 0), UNIT(RP2040_BUS, 4, 0)},
     {"its cores have no cycle counter", NO_COUNTER, HITS_ONLY, NO_PREDICTOR, NO_COUNTER},
     SWD(2, 0x01002927), .rom_mark = 0x01754D, .chip_id = 0x2927, PICO_MEMORY},
    {"rp2350", "an RP2350 as Arm", "rp235[04][ab]?(arm)?$|(raspberry|r)?(pi)?pico2w?$", CPU_CORTEX_M,
     {DWT(0xD21), UNIT(RP2350_XIP, 2, 0), UNIT(RP2350_BUS, 4, 0)},
     {NULL, NOT_IN_DWT, HITS_ONLY, NO_PREDICTOR, NO_COUNTER},
     SWD(2, 0x00040927), .rom_mark = 0x02754D, .chip_id = 0x4927, PICO_MEMORY},

    ARMV7A("cortex-a5", "a Cortex-A5", "(cortex)?a5$|(at)?sama5", 2, 0xC05),
    ARMV7A("cortex-a7", "a Cortex-A7", "(cortex)?a7$|stm32mp1|imx6ul|bcm2836", 4, 0xC07),
    ARMV7A("cortex-a8", "a Cortex-A8", "(cortex)?a8$|am335|omap3|dm37|imx5[13]", 4, 0xC08),
    ARMV7A("cortex-a9", "a Cortex-A9", "(cortex)?a9$|am437|omap4|zynq7|xc7z|imx6[dqs]", 6, 0xC09),
    ARMV7A("cortex-a15", "a Cortex-A15", "(cortex)?a15$|am57|omap5", 6, 0xC0F),
    ARMV7A("cortex-a17", "a Cortex-A17", "(cortex)?a17$", 6, 0xC0E),
    ARMV7A("cortex-r4", "a Cortex-R4", "(cortex)?r4f?$|tms570ls|rm4[268]", 3, 0xC14),
    ARMV7A("cortex-r5", "a Cortex-R5", "(cortex)?r5f?$|tms570lc|rm57|am2[46]3", 3, 0xC15),
    ARMV7A("cortex-r7", "a Cortex-R7", "(cortex)?r7$", 8, 0xC17),
    ARMV7A("cortex-r8", "a Cortex-R8", "(cortex)?r8$", 8, 0xC18),
    ARMV7A("armv7-a", "an Armv7-A or R core", "armv7[ar]$|cortex[ar]$", 2, 0),
    ARMV8A("armv8-a", "an Armv8-A or R core", "armv8[ar]$", G_MAXUINT32),
    ARMV8A("cortex-a53", "a Cortex-A53", "(cortex)?a53$|bcm2(837|710)", 0x67FFFFFF),
    ARMV8A("cortex-a72", "a Cortex-A57 or A72", "(cortex)?a(57|72)$|bcm2711", 0x7FFF0F3F),
    {"xscale", "an XScale of the first generation", "xscale1?$|pxa2[156]|iop32|8020|80219|8032", CPU_CORTEX_A,
     {PMU(XSCALE, 2, 1)}},
    {"xscale2", "an XScale of the second generation", "xscale2$|pxa27|ixp4[236]|iop33|8033", CPU_CORTEX_A,
     {PMU(XSCALE, 4, 2)}},
    {"arm9", "an Arm core without a PMU", "arm(7|9)", CPU_CORTEX_A, {{0}},
     {NO_CYCLES, NO_COUNTER, NO_COUNTER, NO_COUNTER, NO_COUNTER}},

    {"riscv", "a RISC-V core", "riscv(32)?$|rv32", CPU_RISCV, {STANDARD},
     {NULL, NULL, VENDORS_EVENTS, VENDORS_EVENTS, VENDORS_EVENTS}, .is_family = TRUE},
    {"riscv-hpm", "a RISC-V core with counters for events", "riscvhpm$", CPU_RISCV,
     {UNIT(RISCV, 2 + RISCV_EVENT_COUNTERS, RISCV_TRAITS_HPM)}, {NULL, NULL, BY_RAW_CODE, BY_RAW_CODE, BY_RAW_CODE}},
    {"rp2350-riscv", "an RP2350 as RISC-V", "rp235[04][ab]?(riscv|hazard3)?$", CPU_RISCV,
     {STANDARD, UNIT(RP2350_XIP, 2, 0), UNIT(RP2350_BUS, 4, 0)},
     {NULL, NULL, HITS_ONLY, MUTE_PREDICTOR, NO_COUNTER}, PICO_MEMORY},
    {"esp32c", "an ESP32-C2, C3, C6 or H2", NULL, CPU_RISCV, {ESPRESSIF},
     {NULL, SDKS_CLOCK, "this firmware has no unit for its cache", NO_PREDICTOR, SDKS_CLOCK}},
    {"esp32c2", "an ESP32-C2", "esp32c2|esp8684", CPU_RISCV, {ESPRESSIF},
     {NULL, SDKS_CLOCK, "its cache has no counters", NO_PREDICTOR, SDKS_CLOCK},
     JTAG(1, 0x0000CC25, 1), PC_IN_SYSTEM(0x600CE01C),
     ESP_MEMORY("ESP32C2", "esp32c2", 0x40000000, 0x40090000, 0x4037C000, 0x403C0000, 0x42000000, 0x42400000)},
    {"esp32c3", "an ESP32-C3", "esp32c3|esp8685", CPU_RISCV, {ESPRESSIF, UNIT(ESP32C3_CACHE, 4, 0)},
     {NULL, SDKS_CLOCK, APART, NO_PREDICTOR, SDKS_CLOCK},
     USB_JTAG(1, 0x00005C25, 1), PC_IN_SYSTEM(0x600CE044),
     ESP_MEMORY("ESP32C3", "esp32c3", 0x40000000, 0x40060000, 0x4037C000, 0x403E0000, 0x42000000, 0x42800000)},
    {"esp32c5-or-c61", "an ESP32-C5 or C61", NULL, LIKE_THE_C5},
    {"esp32c5", "an ESP32-C5", "esp32c5", LIKE_THE_C5,
     USB_JTAG(1, 0x00017C25, 2), PC_IN_PCR(0x60096100),
     ESP_MEMORY("ESP32C5", "esp32c5", 0x40000000, 0x40050000, 0x40800000, 0x40860000, 0x42000000, 0x44000000)},
    {"esp32c61", "an ESP32-C61", "esp32c61", LIKE_THE_C5,
     USB_JTAG(1, 0x00014C25, 1), PC_IN_PCR(0x600960D4),
     ESP_MEMORY("ESP32C61", "esp32c61", 0x40000000, 0x40040000, 0x40800000, 0x40850000, 0x42000000, 0x44000000)},
    {"esp32c6-or-h2", "an ESP32-C6 or H2", NULL, LIKE_THE_C6},
    {"esp32c6", "an ESP32-C6", "esp32c6(?!1)", LIKE_THE_C6,
     USB_JTAG(1, 0x0000DC25, 1), PC_IN_PCR(0x60096100),
     ESP_MEMORY("ESP32C6", "esp32c6", 0x40000000, 0x40050000, 0x40800000, 0x40880000, 0x42000000, 0x43000000)},
    {"esp32h2", "an ESP32-H2", "esp32h2(?!1)", LIKE_THE_C6,
     USB_JTAG(1, 0x00010C25, 1), PC_IN_PCR(0x600960FC),
     ESP_MEMORY("ESP32H2", "esp32h2", 0x40000000, 0x40020000, 0x40800000, 0x40850000, 0x42000000, 0x43000000)},
    {"esp32p4", "an ESP32-P4", "esp32p4", CPU_RISCV, {STANDARD, UNIT(ESP32P4_CACHE, 8, 0)},
     {NULL, NULL, (APART ", for each core"), ESP_PREDICTOR, "mcuperf reads no other counter of its core"},
     USB_JTAG(2, 0x00012C25, 2), .rom = 0x4FC00000, .record_pc = {0x3FF06044, 0x80}, .hides_cache = TRUE,
     ESP_MEMORY("ESP32P4", "esp32p4", 0x4FC00000, 0x4FC20000, 0x4FF00000, 0x4FFC0000, 0x40000000, 0x44000000)},

    {"xtensa", "an Xtensa core", "xtensa$", CPU_XTENSA, {PERFMON},
     {[TOPIC_CACHES] = "an ESP32's caches are outside its cores. An S2 or S3 has a unit for them",
      NO_PREDICTOR}, .is_family = TRUE},
    {"esp32", "an ESP32", "esp32($|[du]\\d|wro|pico|solo|mini)", CPU_XTENSA, {PERFMON},
     {[TOPIC_CACHES] = "its cache is outside the cores and has no counters. The cost of misses is in "
      "stalled-cycles-frontend and stalled-cycles-backend", NO_PREDICTOR},
     JTAG(2, 0x120034E5, 2), .tdi_sets_flash_voltage = TRUE,
     ESP_MEMORY("ESP32", "esp32", 0x40000000, 0x40070000, 0x40080000, 0x400AA000, 0x400D0000, 0x40400000)},
    {"esp32s2", "an ESP32-S2", "esp32s2", CPU_XTENSA, {PERFMON, UNIT(ESP32S2_CACHE, 4, 0)},
     {[TOPIC_CACHES] = APART, NO_PREDICTOR},
     JTAG(1, 0x120034E5, 1),
     ESP_MEMORY("ESP32S2", "esp32s2", 0x40000000, 0x40020000, 0x40020000, 0x40070000, 0x40080000, 0x40800000)},
    {"esp32s3", "an ESP32-S3", "esp32s3(?!1)", CPU_XTENSA, {PERFMON, UNIT(ESP32S3_CACHE, 5, 0)},
     {[TOPIC_CACHES] = APART, NO_PREDICTOR},
     USB_JTAG(2, 0x120034E5, 2),
     ESP_MEMORY("ESP32S3", "esp32s3", 0x40000000, 0x40060000, 0x40370000, 0x403E0000, 0x42000000, 0x44000000)},
    {"esp8266", "an ESP8266", "esp82(66|85)", CPU_XTENSA, {UNIT(CLOCK, 1, 0)},
     {NULL, NO_COUNTER, "mcuperf knows of no counter in its cache", NO_PREDICTOR, NO_COUNTER}},

    {"c28x", "a C28x", "c28x$|c2000$", CPU_C28X, {CPU_TIMER}, C2000("a C28x has no cache with a counter"),
     .is_family = TRUE},
    {"f28035", "a TMS320F2803x", F28 "03[0-5x]", CPU_C28X, {CPU_TIMER}, C2000(NO_CACHE)},
    {"f28069", "an F2802x, F2805x, F2806x, F281x or F2833x", F28 "(0[256][\\dx]|1[012x]|[23]3[\\dx])(?!\\d)", CPU_C28X,
     {CPU_TIMER}, C2000(NO_CACHE)},
    {"f28379d", "an F2807x, F2837x, F280013x or F280015x", F28 "([03]7[\\dx]|001[35][\\dx])", CPU_C28X,
     {CPU_TIMER}, C2000(FLASH_CACHE)},
    {"f280049", "a TMS320F28004x", F28 "004[\\dx]", CPU_C28X, {CPU_TIMER, UNIT(C28X_ERAD, 4, 0)},
     C2000(FLASH_CACHE)},
    {"f280039", "an F28002x, F28003x, F2838x or F28P", F28 "(00[23][\\dx]|38[\\dx]|p[56]5)", CPU_C28X,
     {CPU_TIMER, UNIT(C28X_ERAD, 4, 1)}, C2000(FLASH_CACHE)},
    {.title = "this target"},
};

/* clang-format on */

/* The RP2040's third, 0xF1002927, resets the chip. */
const guint32 multidrop_targets[] = {0x01002927, 0x11002927, 0};
