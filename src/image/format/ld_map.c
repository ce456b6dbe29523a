/* Reads the map that GNU ld writes for -Map.
 *
 * It lists each output section, the input sections in it, and the global symbols in those. A static
 * function shows only where -ffunction-sections has named an input section after it. */
#include "image/format/listing.h"

#define HEADING "^\\s*Linker script and memory map"
#define NUMBER "0x([[:xdigit:]]+)"

typedef struct {
    const Listing *listing;
    const char *output;  /* NULL while the section takes no memory */
    guint64 load_offset; /* from where it runs to where it is stored */
    const char *input;   /* NULL unless the section holds code */
    Span span;
    guint first_symbol;
    gboolean has_ended; /* the script has */
} Reader;

static guint count_signs(const Listing *listing)
{
    return listing_count(listing, HEADING);
}

/* Returns NULL if the section is not named after a function. */
static const char *function_of(const char *section)
{
    static const char *const starts[] = {".text.startup", ".text.unlikely", ".text.hot",
                                         ".text.exit",    ".text",          ".time_critical"};
    if (g_str_has_suffix(section, ".__stub"))
        return "[veneers]";
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++) {
        gsize length = strlen(starts[i]);
        if (g_ascii_strncasecmp(section, starts[i], length) != 0)
            continue;
        if (!section[length])
            return NULL;
        if (section[length] == '.')
            return section + length + 1;
    }
    return NULL;
}

static void end_input(Reader *self)
{
    if (self->input)
        listing_end_input_section(self->listing, self->span, self->first_symbol,
                                  function_of(self->input));
    self->input = NULL;
}

static void begin_input(Reader *self, const char *name, guint64 start, guint64 size)
{
    if (!self->output || size == 0 || name[0] == '*')
        return;
    gboolean is_code = !section_name_is_data(name);
    self->input = is_code ? name : NULL;
    self->span = (Span){start, start + size};
    self->first_symbol = self->listing->object->symbols->len;
    listing_add_section(self->listing, self->output, self->span, start + self->load_offset,
                        is_code);
}

/* `named` is the line that starts with the section's name, which is indented for an input section.
 */
static void begin_section(Reader *self, const Pattern *section, const char *named)
{
    end_input(self);
    const char *word = named + strspn(named, " \t");
    const char *name = g_string_chunk_insert_len(self->listing->object->strings, word,
                                                 (gssize)strcspn(word, " \t"));
    guint64 start = pattern_hex(section, 2);
    if (word != named) {
        begin_input(self, name, start, pattern_hex(section, 3));
    } else if (*named) {
        /* Sections that the script does not place come last, and at 0. */
        self->output = start == 0 && (self->has_ended || section_name_is_data(name)) ? NULL : name;
        self->load_offset =
            *pattern_text(section, 4, self->listing) ? pattern_hex(section, 4) - start : 0;
    }
}

static gboolean read_ld_map(const Listing *listing, GError **error)
{
    (void)error;
    g_auto(Pattern) heading = pattern_new(HEADING);
    g_auto(Pattern) ending = pattern_new("^OUTPUT\\(");
    /* A long name has a line to itself. */
    g_auto(Pattern) name = pattern_new("^\\s?([^\\s(]+)$");
    g_auto(Pattern) section = pattern_new("^(?:\\s?(\\S+))?\\s+" NUMBER "\\s+" NUMBER
                                          "(?:\\s+load address\\s+" NUMBER ")?(?:\\s|$)");
    g_auto(Pattern) symbol =
        pattern_new("^\\s+" NUMBER "\\s++(?!\\(|PROVIDE|ASSERT|\\S+ [^\\s\\w]{0,2}= )(.+)$");
    Object *object = listing->object;
    Reader self = {listing};
    char **line = listing->lines;
    while (!pattern_match(&heading, *line))
        line++;
    for (const char *named = ""; *line; line++) {
        if (pattern_match(&section, *line)) {
            begin_section(&self, &section, *pattern_text(&section, 1, listing) ? *line : named);
            named = "";
        } else if (self.input && pattern_match(&symbol, *line)) {
            RawSymbol found = {.address = pattern_hex(&symbol, 1),
                               .name = pattern_text(&symbol, 2, listing)};
            g_array_append_val(object->symbols, found);
        } else if (pattern_match(&name, *line)) {
            named = *line;
        } else {
            self.has_ended |= pattern_match(&ending, *line);
        }
    }
    end_input(&self);
    object->caveat = STATIC_FUNCTIONS_ARE_MISSING;
    object->is_cut_short = !self.has_ended;
    return TRUE;
}

const ListingFormat ld_map_format = {count_signs, read_ld_map};
