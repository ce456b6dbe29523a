/* Finds a row of `chips`, by what a user calls it or by the units that a target has. */
#include <string.h>

#include "chip/catalogue.h"
#include "chip/chips.h"
#include "util/error.h"
#include "util/nearest.h"

static gboolean is_called(const Chip *chip, const char *name)
{
    g_autoptr(GString) plain = g_string_new("");
    for (; *name; name++)
        if (!strchr("-_. ", *name))
            g_string_append_c(plain, g_ascii_tolower(*name));
    if (g_str_has_prefix(plain->str, "armcortex"))
        g_string_erase(plain, 0, strlen("arm"));
    return chip->pattern &&
           g_regex_match_simple(chip->pattern, plain->str, G_REGEX_ANCHORED | G_REGEX_RAW, 0);
}

const Chip *chip_named(const char *name, GError **error)
{
    for (const Chip *chip = chips; chip->name; chip++)
        if (chip->pattern && g_ascii_strcasecmp(name, chip->name) == 0)
            return chip;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Chip *chip = chips; chip->name; chip++) {
        if (is_called(chip, name))
            return chip;
        if (chip->pattern)
            g_ptr_array_add(names, (gpointer)chip->name);
    }
    g_autofree char *nearest = nearest_names(name, (const char *const *)names->pdata, names->len);
    g_autofree char *guess = nearest ? g_strdup_printf("Did you mean %s? ", nearest) : g_strdup("");
    (void)fail_usage(error,
                     "--chip: '%s' is not known.\n%sName its core, such as cortex-m4; "
                     "`mcuperf list --chips` has all the names.",
                     name, guess);
    return NULL;
}

/* Traits that only list a unit's events do not tell one core from another. */
static gboolean has_model(const Chip *chip, const UnitFound *found)
{
    for (const UnitFound *unit = chip->units; unit < chip->units + MCUPERF_MOST_UNITS; unit++)
        if (unit->id == found->id && unit_kind_of(unit) == unit_kind_of(found) &&
            (!unit->traits || unit->traits == found->traits ||
             unit_kind_of(unit)->traits_list_codes))
            return TRUE;
    return FALSE;
}

/* Any chip can have the agent's clock, or a unit of the firmware's own. */
static gboolean fits(const Chip *chip, const Inventory *inventory)
{
    gboolean tells = FALSE;
    for (guint i = 0; i < inventory->count; i++) {
        const UnitFound *found = &inventory->units[i];
        if (found->id == MCUPERF_UNIT_CLOCK || !unit_kind_of(found)->name)
            continue;
        if (!has_model(chip, found))
            return FALSE;
        tells = TRUE;
    }
    return tells || chip->is_family;
}

const Chip *chip_of_inventory(const Inventory *inventory)
{
    if (inventory->chip)
        return inventory->chip;
    const Chip *chip = chips;
    while (chip->name && (chip->cpu != inventory->cpu || !fits(chip, inventory)))
        chip++;
    return chip;
}

Inventory chip_inventory(const Chip *chip)
{
    Inventory inventory = {chip->cpu, chip->name ? chip : NULL};
    for (guint i = 0; i < MCUPERF_MOST_UNITS && chip->units[i].id; i++)
        inventory.units[inventory.count++] = chip->units[i];
    return inventory;
}

gboolean chip_has_unit(const Chip *chip, guint id)
{
    for (guint i = 0; i < MCUPERF_MOST_UNITS; i++)
        if (chip->units[i].id == id)
            return TRUE;
    return FALSE;
}

guint chip_core_number(const Chip *chip, guint32 target, guint bus)
{
    enum { INSTANCE_SHIFT = 28 };
    return MIN(target ? target >> INSTANCE_SHIFT : bus, chip->cores - 1);
}
