#include "target/units/unit.h"

static const UnitDriver *const core_drivers[] = {&dwt_driver, &armv8m_pmu_driver,
                                                 &armv7a_pmu_driver, &xtensa_driver};

static gboolean fits(const UnitDriver *driver, const Core *core, const Chip *chip)
{
    if (driver->is_shared)
        return chip && chip_has_unit(chip, driver->id) && core->kind->has_live_memory;
    return driver->cpu == core->kind->cpu && core_has_registers(core);
}

/* Firmware that has set counters up may turn the unit on only around what it measures. */
static gboolean respect_switch(Unit *unit, GError **error)
{
    guint32 power = unit->on;
    if (unit->taken && unit->power.address &&
        !port_read(unit->core->port, unit->power, &power, 1, error))
        return FALSE;
    if ((power & unit->on) != unit->on) {
        unit->taken += unit->count;
        unit->found.counters = unit->count = 0;
    }
    return TRUE;
}

static gboolean seek(Unit unit, const Chip *chip, GArray *units, GError **error)
{
    if (!fits(unit.driver, unit.core, chip))
        return TRUE;
    unit.found.id = unit.driver->id;
    unit.lamp = (Place){unit.core->base.bus, chip ? chip->rom : 0};
    if (!unit.driver->find(&unit, error) || !respect_switch(&unit, error))
        return FALSE;
    if (unit.count || unit.taken)
        g_array_append_val(units, unit);
    return TRUE;
}

gboolean units_find(Core *core, const Chip *chip, const Images *images, GArray *units,
                    GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(core_drivers); i++)
        if (!seek((Unit){core_drivers[i], core, images}, chip, units, error))
            return FALSE;
    for (const UnitDriver *driver = bank_drivers; driver->id; driver++)
        if (!seek((Unit){driver, core, images}, chip, units, error))
            return FALSE;
    return TRUE;
}

guint32 unit_selector(const Unit *unit, guint32 code)
{
    return unit->driver->selector ? unit->driver->selector(code) : code;
}

void unit_add(Unit *unit, guint32 bits, Counter counter)
{
    if (unit->count == MOST_COUNTERS)
        return;
    unit->counters[unit->count++] = counter;
    unit->found.counters |= bits;
}

gboolean unit_add_if_idle(Unit *unit, guint32 bits, Counter counter, GError **error)
{
    guint32 selected = unit->driver->idle;
    if (counter.select.address && !port_read(unit->core->port, counter.select, &selected, 1, error))
        return FALSE;
    if (selected == unit->driver->idle)
        unit_add(unit, bits, counter);
    else
        unit->taken++;
    return TRUE;
}
