/* Reads the map that TI's linker writes for --map_file.
 *
 * It lists each output section with its input sections, and then the global symbols. A static
 * function shows only where --gen_func_subsections has named an input section after it. */
#include "image/format/listing.h"

#define SECTIONS "^\\s*SECTION ALLOCATION MAP"
#define SYMBOLS "^\\s*GLOBAL SYMBOLS"
#define NUMBER "([[:xdigit:]]{8,16})"

typedef struct {
    guint64 start, end;
    const char *function; /* that it is named after, or NULL */
} Input;

static guint count_signs(const Listing *listing)
{
    return listing_count(listing, SECTIONS "|" SYMBOLS ": SORTED");
}

static const char *function_of(const char *section)
{
    const char *colon = strrchr(section, ':');
    return colon && g_ascii_strcasecmp(colon, ":retain") != 0 ? colon + 1 : NULL;
}

/* Appends the input sections that hold code to `inputs`. */
static void read_sections(const Listing *listing, Spans *inputs)
{
    g_auto(Pattern) heading = pattern_new(SECTIONS);
    g_auto(Pattern) next_part = pattern_new("^\\s*(?:MODULE SUMMARY|LINKER GENERATED|GLOBAL )");
    /* A long name has a line to itself, and a star stands for it on the next. */
    g_auto(Pattern) output =
        pattern_new("^(\\S+)(?:\\s+(\\d+)\\s+" NUMBER "\\s+" NUMBER "\\s*(?:RUN ADDR = " NUMBER
                    ")?,?\\s*(UNINIT|DSECT|NOLOAD|COPY)?.*)?$");
    g_auto(Pattern) input = pattern_new("^\\s+" NUMBER "\\s+" NUMBER "\\s.*?\\(([^()]*)\\)");
    const char *name = "";
    gboolean is_program = FALSE;
    guint64 run_offset = 0;
    char **line = listing->lines;
    while (*line && !pattern_match(&heading, *line))
        line++;
    for (; *line && !pattern_match(&next_part, *line); line++) {
        if (pattern_match(&output, *line)) {
            name = **line == '*' ? name : pattern_text(&output, 1, listing);
            /* A C28x has its data in page 1, where addresses can be the same as the program's. */
            is_program = pattern_hex(&output, 2) == 0 && !*pattern_text(&output, 6, listing) &&
                         !section_name_is_data(name);
            run_offset = *pattern_text(&output, 5, listing)
                             ? pattern_hex(&output, 5) - pattern_hex(&output, 3)
                             : 0;
        } else if (is_program && pattern_match(&input, *line)) {
            const char *section = pattern_text(&input, 3, listing);
            guint64 stored_at = pattern_hex(&input, 1);
            Span span = {stored_at + run_offset, stored_at + run_offset + pattern_hex(&input, 2)};
            gboolean is_code = !section_name_is_data(section);
            listing_add_section(listing, name, span, stored_at, is_code);
            if (is_code)
                g_array_append_vals(inputs->elements,
                                    &(Input){span.start, span.end, function_of(section)}, 1);
        }
    }
}

/* Returns whether the list came to its end. */
static gboolean read_symbols(const Listing *listing, GArray *symbols)
{
    g_auto(Pattern) heading = pattern_new(SYMBOLS);
    g_auto(Pattern) entry = pattern_new("^\\s*(?:0\\s+)?" NUMBER "\\s+(\\S+)$");
    g_auto(Pattern) ending = pattern_new("^\\s*\\[\\d+ symbols\\]");
    gboolean has_begun = FALSE;
    for (char **line = listing->lines; *line; line++) {
        has_begun |= pattern_match(&heading, *line);
        if (has_begun && pattern_match(&entry, *line)) {
            RawSymbol symbol = {pattern_hex(&entry, 1), .name = pattern_text(&entry, 2, listing)};
            g_array_append_val(symbols, symbol);
        } else if (pattern_match(&ending, *line)) {
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean read_ti_map(const Listing *listing, GError **error)
{
    (void)error;
    Object *object = listing->object;
    Spans inputs = spans_new(sizeof(Input));
    read_sections(listing, &inputs);
    spans_finish(&inputs);
    g_autoptr(GArray) globals = g_array_new(FALSE, FALSE, sizeof(RawSymbol));
    object->caveat = STATIC_FUNCTIONS_ARE_MISSING;
    object->is_cut_short = !read_symbols(listing, globals);
    g_array_sort(globals, compare_by_address);

    if (inputs.elements->len == 0)
        g_array_append_vals(object->symbols, globals->data, globals->len);
    for (guint i = 0; i < inputs.elements->len; i++) {
        const Input *input = &g_array_index(inputs.elements, Input, i);
        guint first = object->symbols->len;
        guint from = input->start ? count_up_to(globals, input->start - 1) : 0;
        for (; from < globals->len && g_array_index(globals, RawSymbol, from).address < input->end;
             from++)
            g_array_append_val(object->symbols, g_array_index(globals, RawSymbol, from));
        listing_end_input_section(listing, (Span){input->start, input->end}, first,
                                  input->function);
    }
    spans_clear(&inputs);

    /* Under COFF every name from C has an underscore before it. */
    gboolean is_coff = listing_count(listing, "\\s(?:_main|___cinit__|___text__)$") > 0 &&
                       listing_count(listing, "\\smain$") == 0;
    for (guint i = 0; is_coff && i < object->symbols->len; i++) {
        RawSymbol *symbol = &g_array_index(object->symbols, RawSymbol, i);
        symbol->name += symbol->name[0] == '_';
    }
    if (listing_count(listing, "TMS320C2000 Linker"))
        object->machine = MACHINE_C28X;
    return TRUE;
}

const ListingFormat ti_map_format = {count_signs, read_ti_map};
