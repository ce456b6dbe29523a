/* Chooses the chip, keeps its time, and makes the events of SIM_EVENTS happen to it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "counters.h"
#include "jtag.h"
#include "swo.h"

Chip chip;

static const struct {
    const char *name;
    const Family *family;
    int core_count;
} models[] = {
    [CORTEX_M4] = {"cortex-m4", &cortex_m_family, 1},
    [CORTEX_M55] = {"cortex-m55", &cortex_m_family, 1},
    [RP2040] = {"rp2040", &cortex_m_family, 2},
    [RP2350] = {"rp2350", &cortex_m_family, 2},
    [CORTEX_A9] = {"cortex-a9", &cortex_a_family, 1},
    [CORTEX_A53] = {"cortex-a53", &cortex_a_family, 1},
    [ESP32] = {"esp32", &xtensa_family, 2},
    [ESP32_S2] = {"esp32s2", &xtensa_family, 1},
    [ESP32_S3] = {"esp32s3", &xtensa_family, 2},
    [ESP32_C3] = {"esp32c3", &riscv_family, 1},
    [ESP32_C6] = {"esp32c6", &riscv_family, 1},
    [NO_CHIP] = {"none", NULL, 0},
};

static bool errors_waiting[EVENT_KINDS];
static Event next_event;
static Time next_event_due;

static void find_next_event(void)
{
    next_event = EVENT_WAIT;
    for (Event kind = EVENT_WAIT; kind <= EVENT_POWEROFF; kind++)
        if (event_due(kind) < event_due(next_event))
            next_event = kind;
    next_event_due = event_due(next_event);
}

static Model find_model(const char *name)
{
    for (size_t model = 0; model < G_N_ELEMENTS(models); model++)
        if (strcmp(name, models[model].name) == 0)
            return (Model)model;
    settings_fail("SIM_CHIP: there is no chip '%s'", name);
}

void chip_init(void)
{
    const char *name = getenv("SIM_CHIP");
    chip.model = name ? find_model(name) : CORTEX_M4;
    chip.family = models[chip.model].family;
    chip.core_count = models[chip.model].core_count;
    if (chip.family == &cortex_a_family && options.two_cores)
        chip.core_count = 2;
    chip.powered = chip.family != NULL;
    find_next_event();
    memory_load();
    snapshots_load();
    if (!chip.family)
        return;
    for (int i = 0; i < chip.core_count; i++)
        core_init(i);
    chip.family->init();
    jtag_add_strangers();
    counters_init();
    if (options.halted)
        chip.family->halt_itself();
}

static void reset(void)
{
    for (int i = 0; i < chip.core_count; i++)
        core_reset(&cores[i]);
    chip.family->reset();
    banks_reset();
}

static void clear_counters(void)
{
    trace_unit_clear_cycles();
    banks_clear();
}

static void happen(Event kind)
{
    if (kind == EVENT_RESET)
        reset();
    else if (kind == EVENT_HALT)
        chip.family->halt_itself();
    else if (kind == EVENT_OVERWRITE)
        trace_unit_overwrite();
    else if (kind == EVENT_CLEAR)
        clear_counters();
    else if (kind == EVENT_CLAIM)
        banks_claim();
    else if (kind == EVENT_POWEROFF)
        chip.powered = false;
    else
        errors_waiting[kind] = true;
}

void chip_advance(Time to)
{
    while (next_event_due <= to) {
        trace_unit_run(next_event_due);
        chip.now = MAX(chip.now, next_event_due);
        event_take(next_event);
        if (chip.powered)
            happen(next_event);
        find_next_event();
    }
    trace_unit_run(to);
    chip.now = MAX(chip.now, to);
}

bool chip_take_error(Event kind)
{
    bool waiting = errors_waiting[kind];
    errors_waiting[kind] = false;
    return waiting;
}

void chip_reset(const char *cause)
{
    if (!chip.powered)
        return;
    log_line(chip.now, "reset %s", cause);
    reset();
}

void chip_log_write(const char *space, int number, uint32_t address, uint32_t value)
{
    log_line(chip.now, "write %s%d 0x%08x 0x%08x", space, number, address, value);
}

void chip_log_hazard(const char *what)
{
    log_line(chip.now, "hazard %s", what);
}

bool chip_overclocked(uint32_t hz)
{
    return options.max_clock && hz > options.max_clock;
}

uint32_t chip_noise(void)
{
    static uint32_t state = 0x9E3779B9;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

void chip_finish(Time at)
{
    for (const Core *core = cores; core < cores + chip.core_count; core++)
        log_line(at, "reads %d %" PRIu64 " %" PRId64 ".%03" PRId64, core->number, core->reads,
                 core->longest_gap / US, core->longest_gap % US / NS);
}
