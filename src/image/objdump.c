#include "image/objdump.h"

#include <gio/gio.h>

#include "util/error.h"
#include "util/text.h"

/* Each Xtensa core has its own instructions, so an ESP32's are left to its own toolchain. */
static GStrv programs_for(const CodeToShow *code)
{
    g_autoptr(GString) names = g_string_new("");
    for (const char *const *prefix = machine_toolchains(code->machine); *prefix; prefix++)
        g_string_append_printf(names, "%sobjdump ", *prefix);
    if (code->machine == MACHINE_XTENSA)
        g_string_append_printf(names, "xtensa-%s-elf-objdump",
                               code->esp_chip ? code->esp_chip : "lx106");
    else
        g_string_append(names, "objdump llvm-objdump");
    return g_strsplit(names->str, " ", 0);
}

static void line_clear(gpointer line)
{
    g_free(((AssemblyLine *)line)->text);
}

/* An instruction's line is its address, a colon, and a mnemonic and operands between tabs. */
static GArray *parse(const CodeToShow *code, const char *listing)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(AssemblyLine));
    g_array_set_clear_func(lines, line_clear);
    g_auto(GStrv) texts = g_strsplit(listing, "\n", 0);
    for (char **text = texts; *text; text++) {
        char *rest = NULL;
        guint64 address =
            g_ascii_strtoull(*text, &rest, 16) - code->linked_start + code->place.start;
        if (rest == *text || *rest != ':' || !span_holds(code->place, address))
            continue;
        g_auto(GStrv) parts = g_strsplit(g_strstrip(rest + 1), "\t", 2);
        if (!parts[0])
            continue;
        g_autofree char *spaced =
            g_strdup_printf("%-8s %s", parts[0], parts[1] ? g_strdelimit(parts[1], "\t", ' ') : "");
        g_array_append_vals(
            lines, &(AssemblyLine){address, text_printable(g_strchomp(spaced), -1, "")}, 1);
    }
    return lines;
}

static GArray *run(const CodeToShow *code, const char *program, const char *path, GError **error)
{
    g_autofree char *start =
        g_strdup_printf("--start-address=0x%" G_GINT64_MODIFIER "x", code->linked_start);
    g_autofree char *stop =
        g_strdup_printf("--stop-address=0x%" G_GINT64_MODIFIER "x",
                        code->linked_start + code->place.end - code->place.start);
    const char *words[] = {program, "-d", "-z", "-C", "--no-show-raw-insn",
                           start,   stop, path, NULL};
    g_autofree char *listing = NULL;
    g_autofree char *complaint = NULL;
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &listing,
                      &complaint, NULL, error))
        return NULL;
    g_autoptr(GArray) lines = parse(code, listing);
    if (!lines->len)
        (void)fail(error, "%s gave no instructions%s%s", program,
                   *g_strstrip(complaint) ? ": " : ".", complaint);
    return lines->len ? g_steal_pointer(&lines) : NULL;
}

static GArray *run_any(const CodeToShow *code, const char *path, GError **error)
{
    g_auto(GStrv) programs = programs_for(code);
    for (char **program = programs; *program; program++) {
        GArray *lines = run(code, *program, path, NULL);
        if (lines)
            return lines;
    }
    (void)fail(error, "no objdump on PATH can read this image; %s was sought first.", programs[0]);
    return NULL;
}

GArray *objdump_run(const CodeToShow *code, const char *program, GError **error)
{
    g_autoptr(GFileIOStream) stream = NULL;
    g_autoptr(GFile) copy = g_file_new_tmp("mcuperf-XXXXXX", &stream, error);
    if (!copy)
        return NULL;
    gsize size = 0;
    gconstpointer bytes = g_bytes_get_data(code->file, &size);
    GArray *lines = NULL;
    if (g_output_stream_write_all(g_io_stream_get_output_stream(G_IO_STREAM(stream)), bytes, size,
                                  NULL, NULL, error))
        lines = program ? run(code, program, g_file_peek_path(copy), error)
                        : run_any(code, g_file_peek_path(copy), error);
    g_file_delete(copy, NULL, NULL);
    return lines;
}
