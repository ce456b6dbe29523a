#include <gio/gio.h>

#include "exchange/format.h"
#include "recording/format.h"
#include "util/error.h"
#include "util/text.h"

enum { PIECE_BYTES = 1 << 16 };

/* Those with the surest signs come first. */
static const Format *const formats[] = {&format_gmon,
                                        &format_perf_data,
                                        &format_pprof,
                                        &format_speedscope,
                                        &format_zephyr,
                                        &format_callgrind,
                                        &format_perf,
                                        &format_folded,
                                        &format_addresses,
                                        &format_csv,
                                        &format_swo,
                                        &format_perfetto,
                                        NULL};

static gboolean serves(const Format *format, gboolean for_reading)
{
    return for_reading ? format->read != NULL : format->write != NULL;
}

/* gcda is of no samples, and is many files, so it has no Format. */
char *format_names(gboolean for_reading)
{
    GString *names = g_string_new(for_reading ? "" : "gcda");
    for (const Format *const *each = formats; *each; each++)
        if (serves(*each, for_reading))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*each)->name);
    return g_string_free(names, FALSE);
}

const Format *format_named(const char *name, gboolean for_reading, GError **error)
{
    for (const Format *const *each = formats; name && *each; each++)
        if (serves(*each, for_reading) && g_ascii_strcasecmp(name, (*each)->name) == 0)
            return *each;
    g_autofree char *names = format_names(for_reading);
    if (name)
        (void)fail_usage(error, "--format: '%s' cannot be %s.\nThere are %s.", name,
                         for_reading ? "imported" : "exported", names);
    else
        (void)fail_usage(error, "export needs --format.\nThere are %s.", names);
    return NULL;
}

/* Files that were packed one by one can be joined, so another member can follow each. A tape's
 * padding can too. */
static gboolean unpack(Import *import, GError **error)
{
    g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
    g_autoptr(GByteArray) all = g_byte_array_new();
    g_autofree guint8 *piece = g_malloc(PIECE_BYTES);
    Cursor in = import_cursor(import);
    for (gboolean is_whole = FALSE; !is_whole || cursor_left(&in);) {
        g_autoptr(GError) cause = NULL;
        gsize used = 0;
        gsize size = 0;
        GConverterResult result =
            g_converter_convert(G_CONVERTER(gzip), in.at, MIN(cursor_left(&in), PIECE_BYTES), piece,
                                PIECE_BYTES, G_CONVERTER_NO_FLAGS, &used, &size, &cause);
        if (result == G_CONVERTER_ERROR)
            return fail(error,
                        "%s is cut short or damaged, at offset %u of what it unpacks to: %s.",
                        import->name, all->len, cause->message);
        cursor_take(&in, used);
        if (g_byte_array_append(all, piece, (guint)size)->len > MOST_HELD_BYTES)
            return fail(error, "%s unpacks to over 500 MB.\nUnpack it with gunzip first.",
                        import->name);
        if ((is_whole = result == G_CONVERTER_FINISHED))
            g_converter_reset(G_CONVERTER(gzip));
        while (is_whole && cursor_left(&in) && !*in.at)
            cursor_take(&in, 1);
    }
    import_replace(import, g_byte_array_free_to_bytes(g_steal_pointer(&all)));
    return TRUE;
}

/* Windows PowerShell's > and a spreadsheet's "Unicode text" save files so. */
static gboolean convert_from_utf16(Import *import, GError **error)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(import->bytes, &size);
    gsize used = 0;
    gsize length = 0;
    char *utf8 = g_convert(text, (gssize)size, "UTF-8", "UTF-16", &used, &length, NULL);
    if (utf8)
        import_replace(import, g_bytes_new_take(utf8, length));
    return used == size || fail(error, "%s, offset %zu: the text is not UTF-16, as its start says.",
                                import->name, used);
}

static gboolean refuse_unknown(const Import *import, GError **error)
{
    if (import_starts_with(import, RECORDING_MAGIC))
        return fail(error,
                    "%s is a recording already.\nName it with -i, as in `mcuperf report -i %s`.",
                    import->name, import->name);
    return fail(error,
                "%s is binary, and in no format that is known by its content.\n"
                "For an SWO pin's bytes, add --format swo; for a damaged gmon.out, --format gmon. "
                "For an agent's stream, use `mcuperf record --from file:PATH`.",
                import->name);
}

static const Format *recognise(const Import *import, GError **error)
{
    gboolean is_text = import_looks_like_text(import);
    for (const Format *const *each = formats; *each; each++)
        if ((*each)->recognise && (is_text || (*each)->is_binary) && (*each)->recognise(import))
            return *each;
    refuse_unknown(import, error);
    return NULL;
}

static gboolean check_options(const Format *format, const ImportOptions *options, GError **error)
{
    if (options->stamp_hz && !(format->takes & TAKES_CLOCK))
        return fail_usage(error, "--trace-clock is only for --format swo.");
    if (options->event && !(format->takes & TAKES_EVENT))
        return fail_usage(error,
                          "-e is for the files of perf, Callgrind and pprof, and not for %s.",
                          format->name);
    return !(options->radix || options->columns) || (format->takes & TAKES_LAYOUT) ||
           fail_usage(error, "--radix and --columns are for lists of addresses, and not for %s.",
                      format->name);
}

gboolean format_import(const Format **format, Import *import, GError **error)
{
    const ImportOptions *options = &import->options;
    if (!*format && (options->radix || options->columns))
        *format = &format_addresses;
    gboolean is_raw = *format == &format_swo;
    if (!is_raw && import_starts_with(import, "\x1F\x8B\x08") && !unpack(import, error))
        return FALSE;
    if (!(*format && (*format)->is_binary) &&
        (import_starts_with(import, "\xFF\xFE") || import_starts_with(import, "\xFE\xFF")) &&
        !convert_from_utf16(import, error))
        return FALSE;
    if (!*format || (*format == &format_perf && format_perf_data.recognise(import)))
        *format = recognise(import, error);
    return *format && check_options(*format, options, error) &&
           ((*format)->is_binary || import_check_text(import, error)) &&
           (*format)->read(import, error);
}

void format_note_omissions(const Format *format, Export *export)
{
    const Summary *summary = &export->profile->summary;
    const Ledger *ledger = export->ledger;
    g_autofree char *lost = g_strdup_printf("the %s lost", grouped(summary_lost(summary)).text);
    const struct {
        Carried part;
        gboolean is_there;
        const char *text;
    } parts[] = {{CARRIES_TIMES, summary->timed > 0, "the samples' times"},
                 {CARRIES_CONTEXTS, ledger->has_contexts, "their tasks, interrupts and cores"},
                 {CARRIES_STACKS, summary->with_stacks > 0, "whole call stacks"},
                 {CARRIES_CALLS, summary->has_calls, "counts of calls"},
                 {CARRIES_COUNTERS, ledger->has_readings, "counters"},
                 {CARRIES_MARKS, summary->has_marks, "zones, frames and values"},
                 {CARRIES_SWITCHES, ledger->has_switches, "task switches"},
                 {CARRIES_LOSS, summary_lost(summary) > 0, lost}};
    g_autoptr(GString) text = g_string_new("");
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].is_there && !(format->carries & parts[i].part))
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", parts[i].text);
    if (text->len)
        remark(export, "%s cannot carry: %s.", format->name, text->str);
    if (!ledger->counters->len)
        return;
    remark(export, "each reading of the counters is shared among the samples taken during it, so "
                   "their totals are exact and their places are estimates.");
    if (ledger->has_partial_counts)
        remark(export, "some counters took turns or may have wrapped, and are too low.\n"
                       "`mcuperf stat -i` scales and marks them.");
}
