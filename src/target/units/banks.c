/* The counters on a chip's bus: of the RP2040's and RP2350's flash cache and bus fabric, and of the
 * caches in Espressif's chips. */
#include "units/banks.h"

#include "target/units/unit.h"

enum { SELECT_OFFSET = 4, RP2_IDLE = 0x1F };
#define RP2_HZ 250e6
#define ESP_HZ 500e6

/* No document says whether Espressif's wrap or saturate. They are taken to wrap, and are cleared
 * only if they stand at the top, and were not turned on by the firmware. */
static gboolean find(Unit *unit, GError **error)
{
    const mcuperf_bank_t *bank = unit->driver->layout;
    Place control = core_place(unit->core, bank->base + bank->control);
    guint32 found = 0;
    if (bank->on && !port_read(unit->core->port, control, &found, 1, error))
        return FALSE;
    unit->power = bank->on ? control : (Place){0};
    unit->on = bank->on;
    for (guint i = 0; i < bank->counters; i++) {
        Counter counter = {i, core_place(unit->core, bank->base + bank->counts[i]),
                           .top = G_MAXUINT32 >> (32 - (bank->shape & MCUPERF_COUNTER_BITS)),
                           .may_saturate = TRUE, .code = i};
        if ((counter.saturates = (bank->shape & MCUPERF_COUNTER_SATURATES) != 0)) {
            counter.clear = counter.value;
        } else if (!(found & bank->on)) {
            counter.clear = control;
            counter.clear_word = found | bank->on | bank->clear;
        }
        if (bank->events)
            counter.select = core_place(unit->core, counter.value.address + SELECT_OFFSET);
        if (!unit_add_if_idle(unit, 1U << i, counter, error))
            return FALSE;
    }
    return TRUE;
}

#define BANK(name, hz)                                                                             \
    {                                                                                              \
        MCUPERF_UNIT_##name, .is_shared = TRUE, RP2_IDLE, (hz),                                    \
                             &(const mcuperf_bank_t)name##_BANK, find                              \
    }

/* clang-format off */
const UnitDriver bank_drivers[] = {
    BANK(RP2040_XIP, RP2_HZ),
    BANK(RP2040_BUS, RP2_HZ),
    BANK(RP2350_XIP, RP2_HZ),
    BANK(RP2350_BUS, RP2_HZ),
    BANK(ESP32S2_CACHE, ESP_HZ),
    BANK(ESP32S3_CACHE, ESP_HZ),
    BANK(ESP32C3_CACHE, ESP_HZ),
    BANK(ESP32C5_CACHE, ESP_HZ),
    BANK(ESP32C6_CACHE, ESP_HZ),
    BANK(ESP32P4_CACHE, ESP_HZ),
    {0},
};
/* clang-format on */
