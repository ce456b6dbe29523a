#include "exchange/addresses.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "util/error.h"
#include "util/text.h"

#define TICKS_A_SECOND 1000000000U
enum { MAX_FIELDS = 3, MAX_HEADING_LINES = 8, QUOTED_BYTES = 60 };

/* Splits `line` in place, and returns how many fields it has, up to MAX_FIELDS. A comma separates
 * them unless something else does too, when it is a decimal comma. */
static guint split(char *line, char *fields[MAX_FIELDS])
{
    line[strcspn(line, "#")] = '\0';
    for (char *space = line; (space = strstr(space, NO_BREAK_SPACE));)
        memset(space, ' ', strlen(NO_BREAK_SPACE));
    char *comma = strchr(line, ',');
    if (comma && comma > line && g_ascii_isdigit(comma[-1])) {
        char *after = comma + 1 + strspn(comma + 1, "0123456789eE+-");
        if (g_ascii_isdigit(comma[1]) && *after != ',' && after[strspn(after, " \t;\"")] != '\0' &&
            strchr(" \t;\"", *after))
            *comma = '.';
    }
    guint count = 0;
    char *rest = NULL;
    for (char *field = strtok_r(line, " \t;,\"", &rest); field && count < MAX_FIELDS;
         field = strtok_r(NULL, " \t;,\"", &rest))
        fields[count++] = field;
    return count;
}

static gboolean parse_address(const char *text, guint64 *address)
{
    if (g_ascii_strncasecmp(text, "0x", 2) == 0)
        text += 2;
    gsize digits = strspn(text, "0123456789abcdefABCDEF");
    *address = g_ascii_strtoull(text, NULL, 16);
    return digits > 0 && digits <= 16 && text[digits] == '\0';
}

static gboolean parse_time(const char *text, guint64 *ticks)
{
    /* "08000400 08000520" is far more likely two addresses than a time and an address. */
    if (text[strspn(text, "0123456789.eE+-")] ||
        (text[0] == '0' && strlen(text) >= 6 && !strchr(text, '.')))
        return FALSE;
    char *end = NULL;
    double seconds = g_ascii_strtod(text, &end);
    if (end == text || *end || !(seconds >= 0 && seconds < (double)G_MAXINT64 / TICKS_A_SECOND))
        return FALSE;
    *ticks = (guint64)llround(seconds * TICKS_A_SECOND);
    return TRUE;
}

typedef struct {
    const char *name;
    EventSink *sink;
    ImportCounts *counts;
    guint64 line_number;
    GString *scratch;
} Reader;

static gboolean read_line(Reader *self, const char *line, GError **error)
{
    char *fields[MAX_FIELDS];
    guint count = split(g_string_assign(self->scratch, line)->str, fields);
    if (count == 0)
        return TRUE;
    Event event = {EVENT_SAMPLE,
                   .sample.how = {.weight = 1, .timing = count == 2 ? TIME_EXACT : TIME_NONE}};
    gboolean has_address = count <= 2 && parse_address(fields[count - 1], &event.sample.pc);
    if (has_address && (count == 1 || parse_time(fields[0], &event.sample.time))) {
        self->counts->samples++;
        return self->sink->take(self->sink, &event, error);
    }
    /* A title or the names of columns. A line that starts or ends like a sample is not one. */
    gboolean like_a_sample = strchr("0123456789+-.", fields[0][0]) ||
                             (has_address && strpbrk(fields[count - 1], "0123456789"));
    if (self->counts->samples == 0 && !like_a_sample &&
        self->counts->heading_lines < MAX_HEADING_LINES) {
        self->counts->heading_lines++;
        return TRUE;
    }
    return fail(
        error,
        "%s, line %" G_GUINT64_FORMAT ": '%.*s' is not a sample.\n"
        "Each line has an address in hex, with an optional time in seconds before it, as in "
        "'0.0125 0x08001a3c'.",
        self->name, self->line_number, QUOTED_BYTES, line);
}

/* `text` ends with LF or CRLF, but inside it a CR can end a line too. */
static gboolean read_text(Reader *self, char *text, gsize length, GError **error)
{
    if (memchr(text, '\0', length))
        return fail(error,
                    "%s is not a list of addresses: it is binary, or text in UTF-16.\n"
                    "Save a list as UTF-8. For an agent's stream, use `mcuperf record --from "
                    "file:PATH`.",
                    self->name);
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    do {
        char *line = text;
        text += strcspn(text, "\r\n\x1A");
        if (*text)
            *text++ = '\0';
        self->line_number++;
        if (!read_line(self, line, error))
            return FALSE;
    } while (text[strspn(text, "\r\n")]);
    return TRUE;
}

gboolean addresses_read(FILE *file, const char *name, EventSink *sink, ImportCounts *counts,
                        GError **error)
{
    Event clock = {EVENT_CLOCK, .clock = {.name = "imported", .hz = TICKS_A_SECOND}};
    Event method = {EVENT_METHOD, .method = {.method = "import"}};
    if (!sink->take(sink, &clock, error) || !sink->take(sink, &method, error))
        return FALSE;

    *counts = (ImportCounts){0};
    g_autoptr(GString) scratch = g_string_new("");
    Reader self = {name, sink, counts, 0, scratch};
    g_autofree char *text = NULL;
    size_t capacity = 0;
    for (ssize_t length = 0; (length = getline(&text, &capacity, file)) > 0;)
        if (!read_text(&self, text, (gsize)length, error))
            return FALSE;
    if (ferror(file))
        return fail(error, "cannot read %s: %s.", name, g_strerror(errno));
    return counts->samples > 0 || fail(error, "no samples: %s has no addresses in it.", name);
}
