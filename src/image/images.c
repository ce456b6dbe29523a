#include "image/images.h"

#include "chip/chips.h"
#include "image/debug_file.h"
#include "image/esp_rom.h"
#include "util/error.h"

Images *images_new(void)
{
    Images *self = g_new(Images, 1);
    *self = (Images){g_ptr_array_new_with_free_func((GDestroyNotify)object_free),
                     g_ptr_array_new_with_free_func((GDestroyNotify)image_free),
                     g_ptr_array_new_with_free_func(g_free), &memory_of_any_chip};
    return self;
}

void images_free(Images *self)
{
    g_ptr_array_unref(self->all);
    g_ptr_array_unref(self->files);
    g_ptr_array_unref(self->warnings);
    g_free(self);
}

char *image_argument_path(const char *argument)
{
    const char *at = strrchr(argument, '@');
    gboolean is_all_path = !at || strpbrk(at, "/\\.") || g_file_test(argument, G_FILE_TEST_EXISTS);
    return is_all_path ? g_strdup(argument) : g_strndup(argument, (gsize)(at - argument));
}

static gboolean parse_placement(const char *argument, const char *text, Placement *placement,
                                GError **error)
{
    *placement = (Placement){.is_set = *text != '\0'};
    placement->is_module = g_ascii_strcasecmp(text, "@module") == 0;
    if (!placement->is_set || placement->is_module)
        return TRUE;
    text += g_ascii_strncasecmp(text, "@0x", 3) == 0 ? 3 : text[1] == '&' ? 2 : 1;
    return g_ascii_string_to_unsigned(text, 16, 0, NO_ADDRESS - 1, &placement->address, NULL) ||
           fail_usage(error,
                      "%s: what follows the @ is not an address in hex.\n"
                      "Write it like module.elf@0x20008000, or module.elf@module if the firmware "
                      "says where.",
                      argument);
}

gboolean images_add_arguments(Images *self, char *const *arguments, GError **error)
{
    for (; arguments && *arguments; arguments++) {
        g_autofree char *path = image_argument_path(*arguments);
        Placement placement;
        if (!parse_placement(*arguments, *arguments + strlen(path), &placement, error))
            return FALSE;
        Object *object = object_open(path, placement, error);
        if (!object)
            return FALSE;
        g_ptr_array_add(self->files, object);
    }
    debug_files_add(self->files, self->warnings);
    return TRUE;
}

/* The file with the code that `names` describes, or `names` itself. */
static Object *code_for(const Images *self, Object *names)
{
    for (guint i = 0; !object_has_code_bytes(names) && i < self->files->len; i++) {
        Object *code = self->files->pdata[i];
        if (object_has_code_bytes(code) && (names->kind == OBJECT_LIST || code->kind == OBJECT_RAW
                                                ? objects_overlap(names, code) != NO_ADDRESS
                                                : debug_file_fits(names, code)))
            return code;
    }
    return names;
}

/* Whether `file` gives its code to another's names. If so, `wholly` says if that is its debug file.
 */
static gboolean is_lent(const Images *self, const Object *file, gboolean *wholly)
{
    gboolean lent = *wholly = FALSE;
    for (guint i = 0; i < self->files->len; i++) {
        Object *other = self->files->pdata[i];
        if (other != file && code_for(self, other) == file) {
            lent = TRUE;
            *wholly |= other->kind == OBJECT_LINKED;
        }
    }
    return lent;
}

static gboolean refuse_nameless(const Object *file, GError **error)
{
    if (file->kind == OBJECT_LIST)
        return fail(error, "%s lists no functions.\nIt may be cut short, or of a failed link.",
                    file->path);
    if (file->kind == OBJECT_RAW)
        return fail(error,
                    "%s is a raw .bin with no function names embedded in it.\n"
                    "Pass the ELF file, or a symbol list beside it.",
                    file->path);
    return fail(error,
                "%s is stripped: it has no function names.\nPass the ELF file as it was before "
                "`strip`, or beside it a debug file or a symbol list for the same addresses.",
                file->path);
}

/* Returns the linked file that `debug` would be taken for, though it describes another build; or
 * NULL. */
static const Object *find_stranger(const Images *self, const Object *debug)
{
    for (guint i = 0;
         debug->kind == OBJECT_LINKED && !object_has_code_bytes(debug) && i < self->files->len; i++)
        if (object_has_code_bytes(self->files->pdata[i]) &&
            objects_overlap(debug, self->files->pdata[i]) != NO_ADDRESS)
            return self->files->pdata[i];
    return NULL;
}

static gboolean add_image(Images *self, Object *file, GError **error)
{
    if (file->is_cut_short)
        g_ptr_array_add(self->warnings,
                        g_strdup_printf("%s is cut short, so functions may be missing.\n"
                                        "Their time counts for those before them.",
                                        file->path));
    gboolean wholly = FALSE;
    gboolean lent = is_lent(self, file, &wholly);
    Object *code = code_for(self, file);
    const Object *stranger = code == file ? find_stranger(self, file) : NULL;
    if (stranger)
        return fail(
            error,
            "%s is the debug file of another build than %s.\nPass the one that was made with it.",
            file->path, stranger->path);
    gboolean is_debug_file =
        code != file && file->kind == OBJECT_LINKED && code->kind == OBJECT_LINKED;
    if (is_debug_file)
        object_follow(file, code);
    Image *image = wholly ? NULL : image_new(file);
    if (!image)
        return lent || refuse_nameless(file, error);
    image->code = code;
    image->path = is_debug_file ? code->path : file->path;
    g_ptr_array_add(self->all, image);
    return TRUE;
}

/* The more exact kinds come first. */
static gint compare_precedence(gconstpointer first, gconstpointer second)
{
    return (gint)(*(Image *const *)first)->names->kind -
           (gint)(*(Image *const *)second)->names->kind;
}

static void warn_of_overlaps(Images *self)
{
    for (guint i = 0; i < self->all->len; i++) {
        const Image *later = self->all->pdata[i];
        for (guint j = 0; j < i && !later->names->is_tentative; j++) {
            const Image *first = self->all->pdata[j];
            guint64 address = objects_overlap(first->names, later->names);
            if (address != NO_ADDRESS &&
                (first->code != later->code || first->names->kind == later->names->kind))
                g_ptr_array_add(
                    self->warnings,
                    g_strdup_printf("%s and %s both have code at 0x%08" G_GINT64_MODIFIER
                                    "x.\nWhere they overlap, the first names it.",
                                    first->path, later->path, address));
        }
    }
}

static const MemoryMap *memory_of(const Image *image)
{
    for (const Chip *chip = chips; chip->name; chip++)
        if (chip->memory && object_find_symbol(image->names, chip->memory->symbol))
            return chip->memory;
    if (image->names->machine == MACHINE_C28X)
        return &memory_of_c28x;
    return symbols_mark_only_thumb(image->symbols) ? &memory_of_cortex_m : &memory_of_any_chip;
}

gboolean images_finish(Images *self, GError **error)
{
    gboolean all_used = TRUE;
    guint count = self->files->len;
    for (guint i = 0; i < count; i++)
        if (!((Object *)self->files->pdata[i])->placement.is_module)
            all_used &= add_image(self, self->files->pdata[i], all_used ? error : NULL);
    g_ptr_array_sort(self->all, compare_precedence);
    for (guint i = 0; i < self->all->len && self->memory == &memory_of_any_chip; i++)
        self->memory = memory_of(self->all->pdata[i]);

    esp_roms_add(self->files, &self->memory, self->warnings);
    for (guint i = count; i < self->files->len; i++)
        add_image(self, self->files->pdata[i], NULL);
    warn_of_overlaps(self);
    return all_used;
}

void images_remove(Images *self, Object *file)
{
    for (guint i = self->all->len; i > 0; i--)
        if (((const Image *)self->all->pdata[i - 1])->names == file)
            g_ptr_array_remove_index(self->all, i - 1);
    g_ptr_array_remove(self->files, file);
}

guint images_address_bytes(const Images *self)
{
    guint bytes = 0;
    for (guint i = 0; i < self->files->len; i++)
        bytes = MAX(bytes, ((const Object *)self->files->pdata[i])->address_bytes);
    return bytes;
}

static gboolean revisions_agree(const Images *self, const Image *image, guint64 address)
{
    const Function *function = symbols_function_at(image->symbols, address);
    for (guint i = 0; function && i < self->all->len; i++) {
        const Image *other = self->all->pdata[i];
        const Function *there = symbols_function_at(other->symbols, address);
        if (other->names->is_tentative && (!there || strcmp(there->name, function->name) != 0))
            return FALSE;
    }
    return function != NULL;
}

char *module_key(const Module *module)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x %zx %s", module->base,
                           module->size, strlen(module->name), module->name);
}

const LoadedModule *images_module_at(const Images *self, guint64 address)
{
    for (guint i = 0; self->modules && i < self->modules->len; i++)
        if (span_holds(((const LoadedModule *)self->modules->pdata[i])->place, address))
            return self->modules->pdata[i];
    return NULL;
}

Image *images_find(const Images *self, guint64 address)
{
    const LoadedModule *module = images_module_at(self, address);
    if (module)
        return module->image && object_code_at(module->image->names, address) ? module->image
                                                                              : NULL;
    Image *found = NULL;
    for (guint i = 0; i < self->all->len; i++) {
        Image *image = self->all->pdata[i];
        if (!object_code_at(image->names, address) ||
            (image->names->is_tentative && !revisions_agree(self, image, address)))
            continue;
        /* A list can name what its ELF file, with its local symbols stripped, does not. */
        if (found && (image->code != found->code || symbols_function_at(found->symbols, address)))
            break;
        found = !found || symbols_function_at(image->symbols, address) ? image : found;
    }
    return found;
}

gboolean images_share_name(const Images *self, const Image *image, const char *name)
{
    for (guint i = 0; i < self->all->len; i++) {
        const Image *other = self->all->pdata[i];
        if (other->code->contents != image->code->contents &&
            !(other->names->is_tentative && image->names->is_tentative) &&
            symbols_function_named(other->symbols, name))
            return TRUE;
    }
    return FALSE;
}

char *images_hint(const Images *self, const MemoryRegion *region)
{
    return region->kind == REGION_ESP_ROM ? esp_rom_hint(self->files, self->memory)
                                          : g_strdup(memory_region_hint(region->kind));
}
