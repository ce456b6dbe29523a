#include "image/format/formats.h"

#include "util/error.h"

#define PASS_THE_ELF "Pass the ELF file that the linker wrote (.elf, .axf or .out)"

gboolean fail_as_damaged(const Object *object, const char *fault, GError **error)
{
    return fail(error, "%s is cut short or damaged: %s.\nBuild or copy it again.", object->path,
                fault);
}

gboolean fail_as_unlinked(const Object *object, GError **error)
{
    return fail(error,
                "%s is an object file, which has no final addresses.\nPass the linked firmware.",
                object->path);
}

/* Says what a file is, if it is of a kind that people pass by mistake. */
static const char *useless_kind(Cursor file)
{
    static const struct {
        const char *start, *what;
    } kinds[] = {
        {"^:[[:xdigit:]]{10}", "an Intel HEX file, which has no function names"},
        {"^S[0-9][[:xdigit:]]{8}", "an S-record file, which has no function names"},
        {"^UF2\n", "a UF2 file, which has no function names"},
        {"^!<arch>\n", "a library, which has no final addresses"},
        {"^version https://git-lfs", "a Git LFS pointer, and not the file that it stands for"},
    };
    enum { LONGEST_START = 32 };
    if (!cursor_left(&file))
        return "empty";
    g_autofree char *start =
        g_strndup((const char *)file.at, MIN(cursor_left(&file), LONGEST_START));
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_regex_match_simple(kinds[i].start, start, G_REGEX_RAW, 0))
            return kinds[i].what;
    return NULL;
}

static gboolean read_raw(Object *object, Cursor file, GError **error)
{
    if (!object->placement.is_set)
        return fail(
            error,
            "%s is not an ELF file, a TI COFF file or a symbol list in UTF-8.\n" PASS_THE_ELF
            ". A raw .bin needs its address, as in rom.bin@0x08000000.",
            object->path);
    Section all = {
        .end = cursor_left(&file), .name = "", .bytes = file, .loaded = TRUE, .holds_code = TRUE};
    object->kind = OBJECT_RAW;
    g_array_append_val(object->sections, all);
    embedded_names_read(object, &all);
    return TRUE;
}

gboolean format_read(Object *object, GError **error)
{
    Cursor file =
        cursor_over(g_bytes_get_data(object->contents, NULL), g_bytes_get_size(object->contents));
    if (elf_recognise(file))
        return elf_read(object, file, error);
    if (coff_recognise(file))
        return coff_read(object, file, error);
    const char *what = useless_kind(file);
    if (what)
        return fail(error, "%s is %s.\n" PASS_THE_ELF ".", object->path, what);
    return memchr(file.at, 0, cursor_left(&file)) ? read_raw(object, file, error)
                                                  : listing_read(object, file, error);
}
