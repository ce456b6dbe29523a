/* Makes lines of the bytes between frames, and tells the firmware's text from noise. */
#pragma once

#include "util/cursor.h"

typedef struct {
    GString *line;
    gboolean after_noise;  /* since the last frame or line of text */
    gboolean after_return; /* the last line ended with CR, and an LF may belong to that */
    guint blank_run;
    guint64 text_bytes, noise_bytes;
    guint64 blank_bytes; /* of the noise, those in long runs of 0x00 and 0xFF */
} Console;

/* Takes bytes up to the end of a line of text, and returns that line without its ending, which is
 * CR, LF or both; or takes them all and returns NULL. The caller frees the line. */
GString *console_take(Console *console, Cursor *bytes);

/* Says that a whole frame has come. A line can go on after a frame, but noise ends there. */
void console_note_frame(Console *console);

/* Returns the unfinished line, if there is one and it is text. */
GString *console_finish(Console *console);
