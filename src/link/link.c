#include "link/link.h"

#include <string.h>

#include "link/kinds.h"
#include "util/error.h"

typedef struct {
    const char *name, *target; /* as in NAME:TARGET */
    /* One of these, by whether it has the lines of a serial port. */
    Link *(*open)(const char *target, GError **error);
    Link *(*open_with_lines)(const char *target, const LinkOptions *options, GError **error);
    gboolean is_saved;
} Kind;

static const Kind kinds[] = {
    {"serial", "DEVICE[@BAUD]", .open_with_lines = serial_link_open},
    {"tcp", "HOST:PORT", tcp_link_open},
    {"file", "PATH", file_link_open, .is_saved = TRUE},
    {"exec", "COMMAND", exec_link_open},
};

gboolean source_has_kind(const char *source, const char *kind)
{
    gsize length = strlen(kind);
    return source && g_ascii_strncasecmp(source, kind, length) == 0 &&
           (!source[length] || source[length] == ':');
}

static const Kind *kind_of(const char *source)
{
    for (const Kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        if (source_has_kind(source, kind->name) && strlen(source) > strlen(kind->name) + 1)
            return kind;
    return NULL;
}

gboolean source_is_link(const char *source)
{
    return kind_of(source) != NULL;
}

gboolean source_is_saved(const char *source)
{
    return source_is_link(source) && kind_of(source)->is_saved;
}

void link_append_kinds(GString *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_string_append_printf(text, "%s:%s, ", kinds[i].name, kinds[i].target);
}

Link *link_open(const char *source, const LinkOptions *options, GError **error)
{
    const Kind *kind = kind_of(source);
    if (!kind) {
        (void)fail_usage(error, "'%s' names no byte stream.", source);
        return NULL;
    }
    const char *target = source + strlen(kind->name) + 1;
    if (kind->open_with_lines)
        return kind->open_with_lines(target, options, error);
    if (options->dtr == LINE_DEFAULT && options->rts == LINE_DEFAULT)
        return kind->open(target, error);
    (void)fail_usage(error, "--dtr and --rts need a serial: source, and '%s' is not one.", source);
    return NULL;
}

void link_free(Link *link)
{
    link->free(link);
}
