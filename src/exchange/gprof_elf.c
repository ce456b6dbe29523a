#include "exchange/gprof_elf.h"

#include "image/format/elf_file.h"
#include "util/error.h"

#define TEXT ".text"
#define LAST_SYMBOL "end_of_code"

static gboolean open_elf(const Ledger *ledger, ElfFile *elf)
{
    gsize size = 0;
    const char *bytes =
        ledger->image_contents ? g_bytes_get_data(ledger->image_contents, &size) : NULL;
    return bytes && elf_file_open(elf, cursor_over(bytes, size));
}

static gboolean has_text(const ElfFile *elf)
{
    Cursor names = elf_section_bytes(elf, elf_section(elf, elf->names));
    for (guint64 i = 0; i < elf->section_count; i++)
        if (!g_strcmp0(cursor_string_at(names, elf_get(elf, elf_section(elf, i), SH_NAME)), TEXT))
            return TRUE;
    return FALSE;
}

static gboolean is_passed_over(const char *symbol)
{
    return strpbrk(symbol, ".$") &&
           !g_regex_match_simple("^[^.$]*((\\.clone|\\.constprop)?\\.[0-9]+)*$", symbol,
                                 G_REGEX_RAW, 0);
}

void gprof_elf_advise(Export *export)
{
    const Ledger *ledger = export->ledger;
    ElfFile elf;
    if (!open_elf(ledger, &elf))
        return;
    if (!has_text(&elf)) {
        remark(export,
               "gprof will not open %s, which has no .text.\n--gprof-elf FILE writes a copy that "
               "it will.",
               ledger->image_path);
        return;
    }
    for (guint i = 0; i < ledger->paths->len; i++) {
        const Path *path = ledger->paths->pdata[i];
        if (path->weight && path->site->symbol && is_passed_over(path->site->symbol)) {
            remark(export,
                   "gprof gives the time of functions such as %s to whichever comes before them.\n"
                   "--gprof-elf FILE writes a copy of the ELF file in which it can name them.",
                   path->site->symbol);
            return;
        }
    }
}

/* Moves a table of strings to the end of the copy, where it can grow. Returns where it starts. */
static gsize move_to_end(const ElfFile *elf, GString *copy, guint64 header)
{
    Cursor strings = elf_section_bytes(elf, header);
    gsize start = copy->len;
    g_string_append_len(copy, (const char *)strings.at, (gssize)cursor_left(&strings));
    elf_set(elf, copy, header, SH_OFFSET, start);
    return start;
}

/* Adds to the table that was last moved, and returns the name's offset in it. */
static guint64 add_name(const ElfFile *elf, GString *copy, guint64 table, gsize start,
                        const char *name)
{
    guint64 offset = copy->len - start;
    g_string_append_len(copy, name, (gssize)strlen(name) + 1);
    elf_set(elf, copy, table, SH_SIZE, copy->len - start);
    return offset;
}

static guint64 busiest_section(const ElfFile *elf, const Ledger *ledger)
{
    guint64 best = 0;
    guint64 most = 0;
    for (guint64 i = 1; i < elf->section_count; i++) {
        guint64 header = elf_section(elf, i);
        guint64 start = elf_get(elf, header, SH_ADDR);
        Span span = {start, start + elf_get(elf, header, SH_SIZE)};
        if (!(elf_get(elf, header, SH_FLAGS) & FLAG_EXECUTE))
            continue;
        guint64 weight = 1;
        for (guint j = 0; j < ledger->paths->len; j++) {
            const Path *path = ledger->paths->pdata[j];
            weight += span_holds(span, path->site->address) ? path->weight : 0;
        }
        best = weight > most ? header : best;
        most = MAX(most, weight);
    }
    return best;
}

static void rename_functions(const ElfFile *elf, GString *copy, guint64 symbols, guint64 table,
                             gsize start)
{
    Cursor names = elf_section_bytes(elf, table);
    Cursor all = elf_section_bytes(elf, symbols);
    for (gsize at = 0; at + elf->symbol_bytes <= cursor_left(&all); at += elf->symbol_bytes) {
        guint64 entry = elf_get(elf, symbols, SH_OFFSET) + at;
        const char *symbol = cursor_string_at(names, elf_get(elf, entry, ST_NAME));
        if ((elf_get(elf, entry, ST_INFO) & TYPE_BITS) == TYPE_FUNCTION && symbol &&
            is_passed_over(symbol) && !name_is_label(symbol)) {
            g_autofree char *name =
                g_strdelimit(g_strndup(symbol, name_stem_length(symbol)), ".$", '_');
            elf_set(elf, copy, entry, ST_NAME, add_name(elf, copy, table, start, name));
        }
    }
}

/* Moves the symbols to the end of the copy, and adds one behind all the code. Returns where that
 * is. */
static guint64 add_last_symbol(const ElfFile *elf, GString *copy, guint64 symbols)
{
    Cursor all = elf_section_bytes(elf, symbols);
    gsize start = (copy->len + 7) / 8 * 8;
    gsize entry = start + cursor_left(&all);
    gsize had = copy->len;
    g_string_set_size(copy, entry + elf->symbol_bytes);
    memset(copy->str + had, 0, copy->len - had);
    memcpy(copy->str + start, copy->str + (all.overrun ? 0 : elf_get(elf, symbols, SH_OFFSET)),
           entry - start);
    elf_set(elf, copy, symbols, SH_OFFSET, start);
    elf_set(elf, copy, symbols, SH_SIZE, copy->len - start);
    elf_set(elf, copy, entry, ST_INFO, BIND_GLOBAL << BIND_SHIFT);
    for (guint64 i = 1, highest = 0; i < elf->section_count; i++) {
        guint64 end =
            elf_get(elf, elf_section(elf, i), SH_ADDR) + elf_get(elf, elf_section(elf, i), SH_SIZE);
        if ((elf_get(elf, elf_section(elf, i), SH_FLAGS) & FLAG_EXECUTE) && end > highest) {
            elf_set(elf, copy, entry, ST_VALUE, highest = end);
            elf_set(elf, copy, entry, ST_SHNDX, i);
        }
    }
    return entry;
}

gboolean gprof_elf_is_a_copy(const char *path)
{
    g_autoptr(Object) object = object_open(path, (Placement){0}, NULL);
    return object && object_find_symbol(object, LAST_SYMBOL);
}

gboolean gprof_elf_write(const Ledger *ledger, GString *out, GError **error)
{
    ElfFile elf;
    if (!open_elf(ledger, &elf))
        return fail(
            error,
            "--gprof-elf: the recording's first image is not an ELF file.\nPass one with --image.");
    g_string_append_len(out, (const char *)elf.file.at, (gssize)cursor_left(&elf.file));
    guint64 names = elf_section(&elf, elf.names);
    gsize start = move_to_end(&elf, out, names);
    if (!has_text(&elf)) {
        guint64 busiest = busiest_section(&elf, ledger);
        if (!busiest)
            return fail(error, "--gprof-elf: %s has no section of code.", ledger->image_path);
        elf_set(&elf, out, busiest, SH_NAME, add_name(&elf, out, names, start, TEXT));
    }
    guint64 symbols = elf_find_section(&elf, SECTION_SYMBOLS);
    if (symbols) {
        /* Some linkers have one table for both kinds of name. */
        guint64 table = elf_section(&elf, elf_get(&elf, symbols, SH_LINK));
        start = table == names ? start : move_to_end(&elf, out, table);
        rename_functions(&elf, out, symbols, table, start);
        guint64 name = add_name(&elf, out, table, start, LAST_SYMBOL);
        elf_set(&elf, out, add_last_symbol(&elf, out, symbols), ST_NAME, name);
    }
    return TRUE;
}
