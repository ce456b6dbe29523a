#include "image/format/listing.h"

#include "image/format/formats.h"
#include "image/names.h"
#include "util/error.h"
#include "util/text.h"

enum { QUOTED_BYTES = 60 };

/* A function of no stated size reaches to the next symbol. If that is too far away to be in the
 * same memory, the function gets a modest size. */
enum { FARTHEST_NEXT_SYMBOL = 1 << 18, MODEST_SIZE = 1 << 12 };

/* Functions with no more than this between them are in one section. */
enum { PADDING = 64 };

/* A list that starts below this counts from 0, as the list of a relocatable module does. */
enum { MOST_HEADER_BYTES = 1 << 12 };
enum { LARGEST_MEMORY = 1 << 24 };

Pattern pattern_new(const char *text)
{
    return (Pattern){g_regex_new(text, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL),
                     NULL};
}

void pattern_clear(Pattern *self)
{
    g_clear_pointer(&self->match, g_match_info_unref);
    g_clear_pointer(&self->regex, g_regex_unref);
}

gboolean pattern_match(Pattern *self, const char *line)
{
    g_clear_pointer(&self->match, g_match_info_unref);
    return g_regex_match(self->regex, line, 0, &self->match);
}

guint64 pattern_hex(const Pattern *self, int group)
{
    g_autofree char *digits = g_match_info_fetch(self->match, group);
    return digits ? g_ascii_strtoull(digits, NULL, 16) : 0;
}

const char *pattern_text(const Pattern *self, int group, const Listing *listing)
{
    g_autofree char *text = g_match_info_fetch(self->match, group);
    return g_string_chunk_insert_const(listing->object->strings, text ? text : "");
}

guint listing_count(const Listing *self, const char *text)
{
    g_auto(Pattern) pattern = pattern_new(text);
    guint count = 0;
    for (char **line = self->lines; *line; line++)
        count += g_regex_match(pattern.regex, *line, 0, NULL) ? 1 : 0;
    return count;
}

gboolean listing_refuse(const Listing *self, char **line, const char *example, GError **error)
{
    return fail(error, "%s, line %ld: '%.*s' is not an entry.\nOne looks like '%s'.",
                self->object->path, (long)(line - self->lines) + 1, QUOTED_BYTES, *line, example);
}

gboolean listing_pass_over(const Listing *self, char **line, const char *example, GError **error)
{
    gboolean starts_like_an_entry =
        g_regex_match_simple("^\\s*\\d\\w{5,}(\\s+\\S+){0,2}$", *line, G_REGEX_RAW, 0);
    gboolean is_title = self->object->symbols->len == 0 && !starts_like_an_entry;
    return !**line || is_title || listing_refuse(self, line, example, error);
}

void listing_add_section(const Listing *self, const char *name, Span span, guint64 load_address,
                         gboolean holds_code)
{
    Section section = {span.start, span.end,       load_address,
                       name,       .loaded = TRUE, .holds_code = holds_code};
    g_array_append_val(self->object->sections, section);
}

gboolean section_name_is_data(const char *name)
{
    static const char *const starts[] = {
        "COMMON",    ".ARM.",       ".binit",      ".bss",     ".cinit",  ".cio",   ".comment",
        ".const",    ".ctors",      ".data",       ".debug",   ".dram",   ".dtors", ".ebss",
        ".econst",   ".eh_frame",   ".esysmem",    ".fini_",   ".gcc_",   ".gnu.",  ".got",
        ".heap",     ".init_array", ".isr_vector", ".literal", ".noinit", ".note",  ".pinit",
        ".preinit_", ".riscv.",     ".rodata",     ".sbss",    ".sdata",  ".stab",  ".srodata",
        ".stack",    ".switch",     ".sysmem",     ".tbss",    ".tdata",  ".xt.",   ".xtensa.",
        "__TI_"};
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_ascii_strncasecmp(name, starts[i], strlen(starts[i])) == 0)
            return TRUE;
    return g_str_has_suffix(name, ".literal");
}

void listing_end_input_section(const Listing *self, Span span, guint first, const char *own)
{
    GArray *symbols = self->object->symbols;
    for (guint i = first; own && i < symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(symbols, RawSymbol, i);
        if (symbol->address == span.start || strcmp(symbol->name, own) == 0)
            return;
    }
    if (own)
        g_array_append_vals(symbols,
                            &(RawSymbol){span.start, 0, own, SYMBOL_FUNCTION, BINDING_LOCAL}, 1);
}

/* A list gives the marks of a linker script as it gives functions. A program can have a
 * transfer_end(), so only names of the reserved kind are taken for marks. */
static void untype_ends(GArray *symbols)
{
    for (guint i = 0; i < symbols->len; i++) {
        RawSymbol *symbol = &g_array_index(symbols, RawSymbol, i);
        if (symbol->kind == SYMBOL_FUNCTION && !symbol->size && name_is_reserved(symbol->name) &&
            name_boundary(symbol->name) == BOUNDARY_END)
            symbol->kind = SYMBOL_DATA;
    }
}

/* Tools that do not know Arm print each Thumb function with its lowest bit set. No other code has
 * most of its functions at odd addresses. */
static void clear_thumb_bits(GArray *symbols)
{
    guint functions = 0;
    guint odd = 0;
    for (guint i = 0; i < symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(symbols, RawSymbol, i);
        if (symbol->kind == SYMBOL_FUNCTION && !name_is_label(symbol->name)) {
            functions++;
            odd += symbol->address & 1;
        }
    }
    for (guint i = 0; 3 * odd > 2 * functions && i < symbols->len; i++)
        if (g_array_index(symbols, RawSymbol, i).kind == SYMBOL_FUNCTION)
            g_array_index(symbols, RawSymbol, i).address &= ~(guint64)1;
}

static void cover(const Listing *self, guint64 start, guint64 size, GArray *boundaries)
{
    if (size == 0) {
        guint count = count_up_to(boundaries, start);
        size = count < boundaries->len ? g_array_index(boundaries, guint64, count) - start
                                       : G_MAXUINT64;
        size = size > FARTHEST_NEXT_SYMBOL ? MODEST_SIZE : size;
    }
    listing_add_section(self, "", (Span){start, start + size}, start, TRUE);
}

static void make_up_sections(const Listing *self)
{
    Object *object = self->object;
    g_autoptr(GArray) boundaries = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint i = 0; i < object->symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(object->symbols, RawSymbol, i);
        if (symbol->kind != SYMBOL_ABSOLUTE && !name_is_label(symbol->name))
            g_array_append_val(boundaries, symbol->address);
    }
    for (guint i = 0; i < object->lines->len; i++)
        g_array_append_val(boundaries, g_array_index(object->lines, RawLine, i).address);
    g_array_sort(boundaries, compare_by_address);

    g_array_set_size(object->sections, 0);
    for (guint i = 0; i < object->symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(object->symbols, RawSymbol, i);
        if (symbol->kind == SYMBOL_FUNCTION && !name_is_label(symbol->name))
            cover(self, symbol->address, symbol->size, boundaries);
    }
    for (guint i = 0; object->symbols->len == 0 && i < object->lines->len; i++)
        cover(self, g_array_index(object->lines, RawLine, i).address, 0, boundaries);

    GArray *sections = object->sections;
    g_array_sort(sections, compare_by_address);
    guint count = 0;
    for (guint i = 0; i < sections->len; i++) {
        Section section = g_array_index(sections, Section, i);
        Section *last = count ? &g_array_index(sections, Section, count - 1) : NULL;
        if (last && section.start <= last->end + PADDING)
            last->end = MAX(last->end, section.end);
        else
            g_array_index(sections, Section, count++) = section;
    }
    g_array_set_size(sections, count);
    guint64 lowest = boundaries->len ? g_array_index(boundaries, guint64, 0) : 0;
    object->base = lowest < MOST_HEADER_BYTES ? 0 : lowest;
    /* Code in another memory was copied there, so it does not move with the rest. */
    for (guint i = 0; i < count; i++)
        if (g_array_index(sections, Section, i).start - lowest >= LARGEST_MEMORY)
            g_array_index(sections, Section, i).load_address = lowest;
    if (object->placement.is_set && object->base)
        object->caveat = "the list does not say where the image starts, so its lowest symbol was "
                         "placed at that address";
}

static void finish(const Listing *self)
{
    Object *object = self->object;
    untype_ends(object->symbols);
    clear_thumb_bits(object->symbols);
    gboolean has_code = FALSE;
    for (guint i = 0; i < object->sections->len; i++)
        has_code |= g_array_index(object->sections, Section, i).holds_code;
    if (!has_code)
        make_up_sections(self);
    for (guint i = 0; i < object->sections->len; i++)
        if (g_array_index(object->sections, Section, i).start > G_MAXUINT32)
            object->address_bytes = 8;
}

static char **split_lines(Cursor file)
{
    g_autoptr(GString) text = g_string_new_len((const char *)file.at, (gssize)cursor_left(&file));
    g_string_replace(text, BYTE_ORDER_MARK, "", 0);
    g_string_replace(text, NO_BREAK_SPACE, " ", 0);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (char *line = text->str; *line;) {
        char *end = line + strcspn(line, "\r\n\x1A");
        char *next = end + (g_str_has_prefix(end, "\r\n") ? 2 : *end ? 1 : 0);
        *end = '\0';
        g_strv_builder_add(lines, g_strchomp(line));
        line = next;
    }
    return g_strv_builder_end(lines);
}

gboolean listing_read(Object *object, Cursor file, GError **error)
{
    /* A map's heading settles it, whatever its other lines look like. */
    static const ListingFormat *const maps[] = {&ld_map_format, &armlink_map_format,
                                                &ti_map_format};
    g_auto(GStrv) lines = split_lines(file);
    Listing self = {object, lines};
    const ListingFormat *format = NULL;
    for (gsize i = 0; !format && i < G_N_ELEMENTS(maps); i++)
        format = maps[i]->count_signs(&self) ? maps[i] : NULL;
    if (!format) {
        guint as_nm = nm_format.count_signs(&self);
        guint as_gpa = gpa_format.count_signs(&self);
        format = as_gpa > as_nm ? &gpa_format : as_nm ? &nm_format : NULL;
        /* The maps of other linkers have a few lines that would pass. */
        if (MAX(as_nm, as_gpa) < listing_count(&self, "^\\s*(?!#|[uvw]\\s|\\w+\\s[n?]$)\\S") / 2)
            format = NULL;
    }
    if (!format)
        return fail(error,
                    "%s is text, but not a symbol list of a kind that mcuperf reads.\nPass the ELF "
                    "file that the linker wrote, "
                    "the output of nm, a GPA file, or a map from GNU ld, armlink or TI's linker.",
                    object->path);
    object->kind = OBJECT_LIST;
    if (!format->read(&self, error))
        return FALSE;
    finish(&self);
    return TRUE;
}
