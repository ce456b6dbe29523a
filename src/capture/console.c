#include "capture/console.h"

#include "core/wire.h"

enum { LONGEST_LINE = 1024, SHORTEST_TEXT_AFTER_NOISE = 6, SHORTEST_BLANK = 16 };

static gboolean is_plain(char byte)
{
    return g_ascii_isprint(byte) || byte == '\t' || byte == '\033';
}

/* Text may hold a few odd bytes, such as a degree sign in Latin-1. */
static gboolean is_noise(const GString *line)
{
    gboolean is_utf8 = g_utf8_validate_len(line->str, line->len, NULL);
    gsize odd = 0;
    for (gsize i = 0; i < line->len; i++) {
        if ((guint8)line->str[i] == WIRE_SYNC || line->str[i] == '\0')
            return TRUE;
        odd += !is_plain(line->str[i]) && !(is_utf8 && (guint8)line->str[i] >= 0x80);
    }
    return odd * 4 > line->len;
}

static void drop_noise(Console *self, gsize size)
{
    self->noise_bytes += size;
    g_string_erase(self->line, 0, (gssize)size);
}

static GString *end_line(Console *self)
{
    GString *line = self->line;
    if (self->after_noise || is_noise(line)) {
        /* What a plain printf() wrote into the middle of a frame is still worth showing. */
        gsize text = 0;
        while (text < line->len && is_plain(line->str[line->len - 1 - text]))
            text++;
        self->after_noise = text < SHORTEST_TEXT_AFTER_NOISE;
        drop_noise(self, self->after_noise ? line->len : line->len - text);
        if (self->after_noise)
            return NULL;
    }
    self->text_bytes += line->len + 1;
    self->line = g_string_new("");
    return line;
}

/* A file that lost power has these where it was never written. Returns whether `byte` is far enough
 * into a run of them to be left out of the line. */
static gboolean skip_blank(Console *self, guint8 byte)
{
    if (byte != 0x00 && byte != 0xFF) {
        self->blank_run = 0;
    } else if (self->blank_run == SHORTEST_BLANK) {
        self->blank_bytes++;
        self->noise_bytes++;
        return TRUE;
    } else if (++self->blank_run == SHORTEST_BLANK) {
        self->blank_bytes += SHORTEST_BLANK;
    }
    return FALSE;
}

/* Returns whether the line is now at its end. Drivers make CR CR LF and LF CR of one ending too. */
static gboolean add_byte(Console *self, char byte)
{
    if (byte == '\r') {
        self->after_return |= self->line->len > 0;
        return self->line->len > 0;
    }
    gboolean after_return = self->after_return;
    self->after_return = FALSE;
    if (byte == '\n')
        return !after_return;
    return g_string_append_c(self->line, byte)->len == LONGEST_LINE;
}

GString *console_take(Console *self, Cursor *bytes)
{
    while (cursor_left(bytes)) {
        guint8 byte = (guint8)cursor_fixed(bytes, 1);
        gboolean is_end = !skip_blank(self, byte) && add_byte(self, (char)byte);
        GString *line = is_end ? end_line(self) : NULL;
        if (line)
            return line;
    }
    return NULL;
}

void console_note_frame(Console *self)
{
    /* A frame can come in the middle of a UTF-8 sequence, which takes up to four bytes. */
    const char *valid_end = NULL;
    g_utf8_validate_len(self->line->str, self->line->len, &valid_end);
    gsize rest = self->line->len - (gsize)(valid_end - self->line->str);
    gboolean is_split =
        rest > 0 && rest < 4 && g_utf8_get_char_validated(valid_end, (gssize)rest) == (gunichar)-2;
    if (self->after_noise || (!is_split && is_noise(self->line)))
        drop_noise(self, self->line->len);
    self->after_noise = FALSE;
    self->blank_run = 0;
}

GString *console_finish(Console *self)
{
    return self->line->len ? end_line(self) : NULL;
}
