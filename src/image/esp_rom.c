#include "image/esp_rom.h"

#include "chip/chips.h"

#define VARIABLE "ESP_ROM_ELF_DIR"
#define TRAMPOLINE "__call_"

/* An application lists what it may call in the ROM as absolute symbols. */
static GHashTable *absolute_symbols(const GPtrArray *files)
{
    GHashTable *symbols = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++) {
        const Object *file = files->pdata[i];
        gboolean may_be_esp = file->machine == MACHINE_XTENSA || file->machine == MACHINE_RISCV;
        for (guint j = 0; may_be_esp && j < file->symbols->len; j++) {
            RawSymbol *symbol = &g_array_index(file->symbols, RawSymbol, j);
            if (symbol->kind == SYMBOL_ABSOLUTE && symbol->binding != BINDING_LOCAL)
                g_hash_table_insert(symbols, (gpointer)symbol->name, symbol);
        }
    }
    return symbols;
}

/* How many of them the ROM has at the same address, as a function or as its trampoline. It is 0 if
 * the ROM has most of them elsewhere, as another chip's does. */
static guint count_agreements(const Object *rom, GHashTable *wanted)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) agreed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rom->symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(rom->symbols, RawSymbol, i);
        gsize skipped = g_str_has_prefix(symbol->name, TRAMPOLINE) ? strlen(TRAMPOLINE) : 0;
        RawSymbol *twin = g_hash_table_lookup(wanted, symbol->name + skipped);
        if (!twin || !object_code_at(rom, symbol->address))
            continue;
        g_hash_table_add(known, twin);
        if (twin->address == symbol->address)
            g_hash_table_add(agreed, twin);
    }
    guint count = g_hash_table_size(agreed);
    return 2 * count > g_hash_table_size(known) ? count : 0;
}

/* Symbols come and go between revisions that can all run one application, so only a far lower count
 * rules one out. */
static void keep_likely(GPtrArray *roms, GHashTable *wanted, guint least)
{
    g_autofree guint *counts = g_new(guint, roms->len);
    guint most = 0;
    for (guint i = 0; i < roms->len; i++) {
        counts[i] = count_agreements(roms->pdata[i], wanted);
        most = MAX(most, counts[i]);
    }
    for (guint i = roms->len; i > 0; i--)
        if (counts[i - 1] < least || 3 * counts[i - 1] < 2 * most)
            g_ptr_array_remove_index(roms, i - 1);
}

static gint compare_names(gconstpointer first, gconstpointer second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

/* `chip` may be NULL, for any. */
static GPtrArray *list_roms(const char *directory, const char *chip)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *pattern = g_strdup_printf("%s_rev*_rom.elf", chip ? chip : "esp*");
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));)
        if (g_pattern_match_simple(pattern, name))
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    g_ptr_array_sort(paths, compare_names);
    return paths;
}

static const MemoryMap *memory_of_rom(const Object *rom)
{
    g_autofree char *name = g_path_get_basename(rom->path);
    name[strcspn(name, "_")] = '\0';
    const Chip *chip = chip_named(name, NULL);
    return chip && chip->memory ? chip->memory : &memory_of_any_chip;
}

static gboolean is_covered(const GPtrArray *files, const Object *rom)
{
    for (guint i = 0; i < files->len; i++)
        if (objects_overlap(files->pdata[i], rom) != NO_ADDRESS)
            return TRUE;
    return FALSE;
}

void esp_roms_add(GPtrArray *files, const MemoryMap **memory, GPtrArray *warnings)
{
    const char *directory = g_getenv(VARIABLE);
    const char *chip = (*memory)->esp_chip;
    g_autoptr(GHashTable) wanted = directory ? absolute_symbols(files) : NULL;
    if (!wanted || (!chip && g_hash_table_size(wanted) == 0))
        return;
    g_autoptr(GPtrArray) paths = list_roms(directory, chip);
    g_autoptr(GPtrArray) roms = g_ptr_array_new_with_free_func((GDestroyNotify)object_free);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Object) rom = object_open(paths->pdata[i], (Placement){0}, &cause);
        if (!rom)
            g_ptr_array_add(warnings, g_strdup(cause->message));
        else if (chip || rom->machine == ((const Object *)files->pdata[0])->machine)
            g_ptr_array_add(roms, g_steal_pointer(&rom));
    }
    keep_likely(roms, wanted, chip ? 0 : 1);
    if (roms->len == 0)
        return;
    if (!chip && memory_of_rom(roms->pdata[0]) == memory_of_rom(roms->pdata[roms->len - 1]))
        *memory = memory_of_rom(roms->pdata[0]);
    if (is_covered(files, roms->pdata[0]))
        return;
    for (guint i = 0; i < roms->len; i++)
        ((Object *)roms->pdata[i])->is_tentative = roms->len > 1;
    g_ptr_array_extend_and_steal(files, g_steal_pointer(&roms));
}

char *esp_rom_hint(const GPtrArray *files, const MemoryMap *memory)
{
    g_autoptr(GString) revisions = g_string_new("");
    for (guint i = 0; i < files->len; i++) {
        const Object *file = files->pdata[i];
        if (file->is_tentative)
            g_string_append_printf(revisions, "\n  --image %s", file->path);
    }
    if (revisions->len)
        return g_strconcat(
            "The ROM's revisions differ there. Pass the newest that is not above your "
            "chip's, which it prints at boot:",
            revisions->str, NULL);
    return g_strdup_printf(
        "The missing image is %s_rev*_rom.elf. Pass it with --image, or set " VARIABLE
        " to its folder, as ESP-IDF's export script does.",
        memory->esp_chip);
}
