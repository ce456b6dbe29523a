/* What the readers of symbol lists share. A list is text, with names but no code. */
#pragma once

#include "image/object.h"

typedef struct {
    Object *object;
    char **lines; /* without line endings or trailing blanks, and ending with NULL */
} Listing;

typedef struct {
    /* How many lines only this format would have. The format with the most reads the file. */
    guint (*count_signs)(const Listing *listing);
    gboolean (*read)(const Listing *listing, GError **error);
} ListingFormat;

extern const ListingFormat nm_format, gpa_format, ld_map_format, armlink_map_format, ti_map_format;

/* In patterns: a number in hex, as one group. */
#define HEX "(?:0x)?([[:xdigit:]]{1,16})"

/* A pattern that ignores case, with the groups of its last match. */
typedef struct {
    GRegex *regex;
    GMatchInfo *match;
} Pattern;

Pattern pattern_new(const char *text);
void pattern_clear(Pattern *pattern);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pattern, pattern_clear)

gboolean pattern_match(Pattern *pattern, const char *line);

/* A group that took no part is 0, or "". The text belongs to the listing's Object. */
guint64 pattern_hex(const Pattern *pattern, int group);
const char *pattern_text(const Pattern *pattern, int group, const Listing *listing);

guint listing_count(const Listing *listing, const char *pattern);

/* Fails on a line that fits no pattern. `example` shows a good one. */
gboolean listing_refuse(const Listing *listing, char **line, const char *example, GError **error);

/* The same, unless the line is blank or a title, which comes before the first entry. */
gboolean listing_pass_over(const Listing *listing, char **line, const char *example,
                           GError **error);

/* The caveat of a map that lists only global symbols. */
#define STATIC_FUNCTIONS_ARE_MISSING                                                               \
    "a static function that has no section of its own is not in a map, and counts for the "        \
    "function before it"

/* Where a list declares no section of code, sections are made up around its functions. */
void listing_add_section(const Listing *listing, const char *name, Span span, guint64 load_address,
                         gboolean holds_code);

/* A map has no flags, so the name of an input section must say. */
gboolean section_name_is_data(const char *name);

/* The functions of a map's input section are the symbols from index `first` on. If it is named
 * after one more, `own`, that is a static function, and is added. `own` may be NULL. */
void listing_end_input_section(const Listing *listing, Span span, guint first, const char *own);
