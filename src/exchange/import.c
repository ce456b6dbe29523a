#include "exchange/import.h"

#include "exchange/export.h"
#include "util/error.h"
#include "util/text.h"

enum { SNIFFED_BYTES = 512, LINES_A_STEP = 4096, QUOTED_BYTES = 60, END_OF_DOS_TEXT = 0x1A };

Cursor import_cursor(const Import *self)
{
    gsize size = 0;
    const void *bytes = g_bytes_get_data(self->bytes, &size);
    return cursor_over(size ? bytes : "", size);
}

static gboolean starts_with(Cursor in, const char *magic)
{
    return cursor_left(&in) >= strlen(magic) && memcmp(in.at, magic, strlen(magic)) == 0;
}

gboolean import_starts_with(const Import *self, const char *magic)
{
    return starts_with(import_cursor(self), magic);
}

void import_replace(Import *self, GBytes *bytes)
{
    g_bytes_unref(self->bytes);
    self->bytes = bytes;
}

gboolean import_map(Import *self, FILE *file, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fileno(file), FALSE, &cause);
    if (mapped)
        import_replace(self, g_mapped_file_get_bytes(mapped));
    return mapped || fail(error, "cannot read %s: %s.", self->name, cause->message);
}

gboolean import_looks_like_text(const Import *self)
{
    Cursor in = import_cursor(self);
    return !memchr(in.at, '\0', MIN(cursor_left(&in), SNIFFED_BYTES));
}

gboolean import_check_text(const Import *self, GError **error)
{
    Cursor in = import_cursor(self);
    const guint8 *nul = memchr(in.at, '\0', cursor_left(&in));
    return !nul || import_fail_at(self, nul,
                                  "there is a NUL byte, so it is damaged, or is not text", error);
}

gboolean import_fail_at(const Import *self, const guint8 *at, const char *what, GError **error)
{
    return fail(error, "%s, offset %td: %s.", self->name, at - import_cursor(self).at, what);
}

gboolean import_choose_event(Import *self, const GPtrArray *events, guint *index, GError **error)
{
    const char *wanted = self->options.event;
    g_autoptr(GString) others = g_string_new("");
    if (wanted)
        *index = events->len;
    for (guint i = 0; i < events->len; i++) {
        if (wanted && g_ascii_strcasecmp(wanted, events->pdata[i]) == 0)
            *index = i;
        if (i != *index)
            g_string_append_printf(others, "%s%s", others->len ? ", " : "",
                                   (const char *)events->pdata[i]);
    }
    if (*index == events->len)
        return fail(error, "-e: %s has no event '%s'.\nIt has %s.", self->name, wanted,
                    others->str);
    if (others->len && !wanted)
        remark(self, "took the event %s, and left out %s.\n-e takes another.",
               (const char *)events->pdata[*index], others->str);
    return TRUE;
}

guint import_alignment(const Import *self)
{
    const GPtrArray *all = self->images->all;
    return machine_alignment(all->len ? ((const Image *)all->pdata[0])->names->machine
                                      : MACHINE_UNKNOWN);
}

Lines lines_of(const Import *import)
{
    return (Lines){g_string_new(""), .import = import, .in = import_cursor(import)};
}

void lines_clear(Lines *self)
{
    g_string_free(self->text, TRUE);
}

gboolean lines_next(Lines *self)
{
    Cursor *in = &self->in;
    if (starts_with(*in, BYTE_ORDER_MARK))
        cursor_take(in, strlen(BYTE_ORDER_MARK));
    if (cursor_left(in) && in->end[-1] == END_OF_DOS_TEXT)
        in->end--;
    if (!cursor_left(in))
        return FALSE;
    const guint8 *end = in->at;
    while (end < in->end && *end != '\n' && *end != '\r')
        end++;
    self->line = cursor_split(in, (guint64)(end - in->at));
    self->is_ended = cursor_left(in) > 0;
    /* A terminal that adds a CR to each LF gives two. */
    gsize ending = starts_with(*in, "\r\r\n") ? 3 : starts_with(*in, "\r\n") ? 2 : 1;
    cursor_take(in, self->is_ended ? ending : 0);
    gsize total = g_bytes_get_size(self->import->bytes);
    if (++self->number % LINES_A_STEP == 0)
        gauge_show(self->import->gauge, "reading", total - cursor_left(in), total);
    g_string_truncate(self->text, 0);
    g_string_append_len(self->text, (const char *)self->line.at, (gssize)cursor_left(&self->line));
    return TRUE;
}

gboolean lines_next_of_data(Lines *self)
{
    while (lines_next(self)) {
        char first = self->text->str[strspn(self->text->str, " \t")];
        if (first && first != '#')
            return TRUE;
    }
    return FALSE;
}

gboolean lines_fail(const Lines *self, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *what = g_strdup_vprintf(format, values);
    va_end(values);
    gsize length = cursor_left(&self->line);
    return fail(error, "%s, line %" G_GUINT64_FORMAT ": '%.*s%s' %s", self->import->name,
                self->number, (int)MIN(length, QUOTED_BYTES),
                length ? (const char *)self->line.at : "", length > QUOTED_BYTES ? "..." : "",
                what);
}

void import_doubt_end(Import *self)
{
    Cursor in = import_cursor(self);
    if (cursor_left(&in) && g_ascii_isalnum(in.end[-1]))
        remark(self, "the last line of %s has no ending. If the file was cut there, it is wrong.",
               self->name);
}

gboolean parse_whole(const char *text, guint radix, guint64 *number)
{
    *number = 0;
    for (const char *at = text; *at; at++) {
        guint digit = (guint)g_ascii_xdigit_value(*at);
        if (digit >= radix || !g_uint64_checked_mul(number, *number, radix) ||
            !g_uint64_checked_add(number, *number, digit))
            return FALSE;
    }
    return *text != '\0';
}
