/* Reads the map that Keil's armlink writes for --map --symbols. */
#include "image/format/listing.h"
#include "util/error.h"

#define NUMBER "0x([[:xdigit:]]+)"
#define GLOBALS "^\\s*Global Symbols$"
#define REGION                                                                                     \
    "^\\s*Execution Region (\\S+) \\((?:Exec )?base: " NUMBER "(?:, Load base: " NUMBER            \
    ")?, Size: " NUMBER

static guint count_signs(const Listing *listing)
{
    return listing_count(listing, "^\\s*Image Symbol Table$|Tool: armlink|" GLOBALS "|" REGION);
}

static void add_region(const Listing *listing, const Pattern *region)
{
    guint64 start = pattern_hex(region, 2);
    listing_add_section(listing, pattern_text(region, 1, listing),
                        (Span){start, start + pattern_hex(region, 4)},
                        *pattern_text(region, 3, listing) ? pattern_hex(region, 3) : start, FALSE);
}

static void mark_regions_with_code(Object *object)
{
    for (guint i = 0; i < object->symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(object->symbols, RawSymbol, i);
        for (guint j = 0; symbol->kind == SYMBOL_FUNCTION && j < object->sections->len; j++) {
            Section *region = &g_array_index(object->sections, Section, j);
            region->holds_code |= span_holds((Span){region->start, region->end}, symbol->address);
        }
    }
}

static gboolean read_armlink_map(const Listing *listing, GError **error)
{
    g_auto(Pattern) globals = pattern_new(GLOBALS);
    g_auto(Pattern) region = pattern_new(REGION);
    g_auto(Pattern) entry = pattern_new("^\\s*(\\S.*?)\\s+" NUMBER "\\s+(?:\\d+\\s+)?"
                                        "(?:(Thumb|ARM|A64) Code|Data)\\s+(\\d+)\\s");
    g_auto(Pattern) ending = pattern_new("^\\s*={20}");
    Object *object = listing->object;
    Binding binding = BINDING_LOCAL;
    gboolean has_ended = FALSE;
    for (char **line = listing->lines; *line; line++) {
        if (pattern_match(&entry, *line)) {
            gboolean is_code = *pattern_text(&entry, 3, listing) != '\0';
            RawSymbol symbol = {pattern_hex(&entry, 2) & ~(guint64)is_code,
                                g_ascii_strtoull(pattern_text(&entry, 4, listing), NULL, 10),
                                pattern_text(&entry, 1, listing),
                                is_code ? SYMBOL_FUNCTION : SYMBOL_DATA, binding};
            g_array_append_val(object->symbols, symbol);
        } else if (pattern_match(&region, *line)) {
            add_region(listing, &region);
        } else if (pattern_match(&globals, *line)) {
            binding = BINDING_GLOBAL;
        } else {
            has_ended |= binding == BINDING_GLOBAL && pattern_match(&ending, *line);
        }
    }
    mark_regions_with_code(object);
    object->machine = MACHINE_ARM;
    object->is_cut_short = !has_ended;
    return object->symbols->len ||
           fail(error,
                "%s is an armlink map with no symbol table, or one that is cut short.\n"
                "Link with --symbols, which is Listing > Symbols in uVision.",
                object->path);
}

const ListingFormat armlink_map_format = {count_signs, read_armlink_map};
