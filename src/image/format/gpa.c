/* Reads General-Purpose ASCII files, as the Agilent 1670G user's guide defines them. Without
 * headings that is just names and addresses, so the -Symbols lists of RISC OS's linkers fit too. */
#include "image/format/listing.h"

#define NUMBER "&?" HEX
#define COMMENT "\\s*(?:#.*)?$"
#define HEADING "^\\s*\\[\\s*(sections|functions|variables|source\\s+lines|start\\s+address)\\s*\\]"

/* After the address can come a variable's size, a section's attribute, or a symbol's area. */
#define SYMBOL                                                                                     \
    "^\\s*([^\\s#]+)\\s+" NUMBER "(?:\\s*\\.\\.\\s*" NUMBER                                        \
    ")?(?:\\s+(?:[[:xdigit:]]+|normal|nonreloc|in\\s+area\\s.*))?" COMMENT

typedef enum { SECTIONS, FUNCTIONS, VARIABLES, SOURCE_LINES, START_ADDRESS } Record;

typedef struct {
    const Listing *listing;
    Pattern *heading, *symbol, *file, *line, *blank;
    Record record;
    const char *file_name;
    gboolean has_functions;
} Reader;

static guint count_signs(const Listing *listing)
{
    return listing_count(listing, HEADING) ? G_MAXUINT : listing_count(listing, SYMBOL);
}

static Record record_named(const char *name)
{
    static const char *const starts[] = {"se", "fu", "va", "so"};
    Record record = 0;
    while (record < START_ADDRESS && g_ascii_strncasecmp(name, starts[record], 2) != 0)
        record++;
    return record;
}

static gboolean read_source_line(Reader *self, const char *text)
{
    if (pattern_match(self->file, text)) {
        self->file_name = pattern_text(self->file, 1, self->listing);
        return TRUE;
    }
    if (!self->file_name || !pattern_match(self->line, text))
        return FALSE;
    RawLine line = {pattern_hex(self->line, 2), self->file_name,
                    (guint)g_ascii_strtoull(text, NULL, 10)};
    g_array_append_val(self->listing->object->lines, line);
    return TRUE;
}

static gboolean read_symbol(Reader *self, const char *text)
{
    if (!pattern_match(self->symbol, text))
        return FALSE;
    RawSymbol symbol = {.address = pattern_hex(self->symbol, 2),
                        .name = pattern_text(self->symbol, 1, self->listing),
                        .kind = self->record == FUNCTIONS ? SYMBOL_FUNCTION : SYMBOL_DATA};
    if (pattern_text(self->symbol, 3, self->listing)[0]) {
        guint64 last = pattern_hex(self->symbol, 3);
        if (last < symbol.address)
            return FALSE;
        symbol.size = last - symbol.address + 1;
    }
    if (self->record == SECTIONS)
        listing_add_section(self->listing, symbol.name,
                            (Span){symbol.address, symbol.address + symbol.size}, symbol.address,
                            TRUE);
    else
        g_array_append_val(self->listing->object->symbols, symbol);
    self->has_functions |= self->record == FUNCTIONS;
    return TRUE;
}

static gboolean read_lines(Reader *self, GError **error)
{
    const Listing *listing = self->listing;
    Object *object = listing->object;
    gboolean has_headings = listing_count(listing, HEADING) > 0;
    gboolean is_title = has_headings; /* until the first of them */
    for (char **line = listing->lines; *line; line++) {
        const char *text = *line;
        if (pattern_match(self->heading, text)) {
            self->record = record_named(pattern_text(self->heading, 1, listing));
            text = strchr(text, ']') + 1;
            is_title = FALSE;
        }
        if (self->record == START_ADDRESS || pattern_match(self->blank, text) ||
            (self->record == SOURCE_LINES ? read_source_line(self, text)
                                          : read_symbol(self, text)) ||
            is_title)
            continue;
        const char *example = self->record != SOURCE_LINES ? "main 00001000..00001009"
                              : self->file_name            ? "12 00001000"
                                                           : "File: main.c";
        if (has_headings)
            return listing_refuse(listing, line, example, error);
        if (!listing_pass_over(listing, line, example, error))
            return FALSE;
    }
    /* In a list with no functions as such, the other symbols are all that can name code. */
    for (guint i = 0; !self->has_functions && i < object->symbols->len; i++)
        g_array_index(object->symbols, RawSymbol, i).kind = SYMBOL_FUNCTION;
    return TRUE;
}

static gboolean read_gpa(const Listing *listing, GError **error)
{
    g_auto(Pattern) heading = pattern_new(HEADING);
    g_auto(Pattern) symbol = pattern_new(SYMBOL);
    g_auto(Pattern) file = pattern_new("^\\s*file\\s*:\\s*(\\S.*?)(?:\\s+#.*)?$");
    g_auto(Pattern) line = pattern_new("^\\s*(\\d+)\\s+" NUMBER COMMENT);
    g_auto(Pattern) blank = pattern_new("^" COMMENT);
    Reader reader = {listing, &heading, &symbol, &file, &line, &blank, .record = VARIABLES};
    return read_lines(&reader, error);
}

const ListingFormat gpa_format = {count_signs, read_gpa};
