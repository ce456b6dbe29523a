#include "image/source_text.h"

#include <glib/gstdio.h>
#include <string.h>

#include "util/text.h"

enum { MOST_BYTES = 64 << 20, MOST_LINE_BYTES = 400, TAB_WIDTH = 4 };

gint64 source_built_at(const char *image, const char *recording)
{
    const char *paths[] = {image, recording};
    gint64 earliest = G_MAXINT64;
    GStatBuf file;
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && g_stat(paths[i], &file) == 0)
            earliest = MIN(earliest, (gint64)file.st_mtime);
    return earliest;
}

SourceText *source_text_read(const char *path, guint last_line, gint64 built_at)
{
    SourceText *self = g_new0(SourceText, 1);
    self->path = text_printable(path, -1, "");
    GStatBuf file;
    g_autofree char *text = NULL;
    if (g_stat(path, &file) != 0) {
        self->fault = "is missing. --source-map FROM=TO says where sources have moved";
    } else if (file.st_size > MOST_BYTES) {
        self->fault = "has over 64 MB, which is too much to show";
    } else if (!S_ISREG(file.st_mode) || !g_file_get_contents(path, &text, NULL, NULL)) {
        self->fault = "cannot be read";
    } else {
        gsize mark = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        self->lines = g_strsplit(text + mark, "\n", 0);
        self->count = g_strv_length(self->lines);
        if (file.st_mtime > built_at)
            self->fault = "is newer than the firmware, so its lines may have moved";
        else if (self->count < last_line)
            self->fault = "is too short to be the file that was compiled";
    }
    return self;
}

void source_text_free(SourceText *self)
{
    g_free(self->path);
    g_strfreev(self->lines);
    g_free(self);
}

char *source_text_line(const SourceText *self, guint number)
{
    g_autoptr(GString) line = g_string_new("");
    const char *text = number && number <= self->count ? self->lines[number - 1] : "";
    for (; *text && line->len < MOST_LINE_BYTES; text++) {
        if (*text == '\t')
            g_string_append_printf(line, "%*s", (int)(TAB_WIDTH - line->len % TAB_WIDTH), "");
        else
            g_string_append_c(line, *text);
    }
    return text_printable(g_strchomp(line->str), -1, "");
}
