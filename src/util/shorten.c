#include "util/shorten.h"

#include <string.h>

#define ELLIPSIS "…"

typedef struct {
    gsize start, end; /* of what is inside the brackets */
    guint depth;
} Group;

static glong width_of(const GString *text)
{
    return g_utf8_strlen(text->str, -1);
}

static void elide(GString *text, gsize start, gsize end)
{
    g_string_erase(text, (gssize)start, (gssize)(end - start));
    g_string_insert(text, (gssize)start, ELLIPSIS);
}

/* The brackets in operator<<, operator-> and Rust's -> pair with nothing. */
static gboolean is_operator(const char *text, const char *at)
{
    if (*at == '>' && at > text && at[-1] == '-')
        return TRUE;
    while (at > text && strchr("<>=", at[-1]))
        at--;
    return at - text >= 8 && strncmp(at - 8, "operator", 8) == 0;
}

/* Rust's `<Type as Trait>::method` has the type's name in brackets, so only brackets that follow a
 * name count. Returns FALSE if none has more in it than an ellipsis would take. */
static gboolean find_deepest_group(const GString *text, Group *best)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(gsize));
    *best = (Group){0};
    for (gsize i = 0; i < text->len; i++) {
        char letter = text->str[i];
        if (!strchr("<>()", letter) ||
            (strchr("<>", letter) && is_operator(text->str, text->str + i)))
            continue;
        if (letter == '<' || letter == '(') {
            g_array_append_val(open, i);
        } else if (open->len) {
            Group group = {g_array_index(open, gsize, open->len - 1) + 1, i, open->len};
            g_array_set_size(open, open->len - 1);
            gboolean follows_name = group.start > 1 && !strchr(": <&(", text->str[group.start - 2]);
            gsize size = group.end - group.start;
            if (follows_name && size > strlen(ELLIPSIS) &&
                (group.depth > best->depth ||
                 (group.depth == best->depth && size > best->end - best->start)))
                *best = group;
        }
    }
    return best->depth > 0;
}

/* Takes out the first scope that has another after it, so `Class::method` stays. */
static gboolean elide_scope(GString *text)
{
    for (const char *colons = text->str; (colons = strstr(colons, "::")); colons += 2) {
        const char *start = colons;
        while (start > text->str && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
            start--;
        const char *next = colons + 2 + strcspn(colons + 2, ":<> ,(");
        if (*next == '<' && strchr(next, '>'))
            next = strchr(next, '>') + 1;
        gboolean is_in_brackets =
            memchr(text->str, '<', (gsize)(start - text->str)) && strchr(colons, '>');
        if (start == colons || !(is_in_brackets || *next == ':'))
            continue;
        gsize from = (gsize)(start - text->str);
        gsize before = strlen(ELLIPSIS "::");
        if (from >= before && strncmp(start - before, ELLIPSIS "::", before) == 0)
            from -= before;
        elide(text, from, (gsize)(colons - text->str));
        return TRUE;
    }
    return FALSE;
}

char *text_shorten(const char *name, glong width)
{
    GString *text = g_string_new(name);
    Group group;
    while (width_of(text) > width && find_deepest_group(text, &group))
        elide(text, group.start, group.end);
    while (width_of(text) > width && elide_scope(text))
        continue;
    if (width_of(text) > width) {
        glong head = (width - 1) / 3;
        glong tail = width - 1 - head;
        elide(text, (gsize)(g_utf8_offset_to_pointer(text->str, head) - text->str),
              (gsize)(g_utf8_offset_to_pointer(text->str, width_of(text) - tail) - text->str));
    }
    return g_string_free(text, FALSE);
}

gboolean text_shortens_to(const char *name, const char *shortened)
{
    if (!strstr(shortened, ELLIPSIS))
        return strcmp(name, shortened) == 0;
    g_autofree char *escaped = g_regex_escape_string(shortened, -1);
    g_autoptr(GString) pattern = g_string_new(escaped);
    g_string_replace(pattern, ELLIPSIS, ".+", 0);
    return g_regex_match_simple(g_string_append_c(pattern, '$')->str, name, G_REGEX_ANCHORED, 0);
}
