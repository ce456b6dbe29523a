#include "link/transcript.h"

enum { MOST_TEXT_BYTES = 1 << 20 };

void transcript_pause(Transcript *self, gboolean is_paused)
{
    if (self)
        self->is_paused = is_paused;
}

void transcript_note(Transcript *self, gboolean is_sent, const guint8 *bytes, gsize size)
{
    if (!self || self->is_paused || size == 0 || self->text->len > MOST_TEXT_BYTES)
        return;
    gboolean is_text = TRUE;
    for (gsize i = 0; i < size; i++)
        is_text &= g_ascii_isprint(bytes[i]) || bytes[i] == '\n' || (bytes[i] == 0x1A && size > 1);
    g_string_append(self->text, is_sent ? "> " : "< ");
    for (gsize i = 0; i < size; i++)
        g_string_append_printf(self->text,
                               !is_text                    ? "%02x "
                               : g_ascii_isprint(bytes[i]) ? "%c"
                                                           : "\\x%02x",
                               bytes[i]);
    g_string_append_c(self->text, '\n');
}
