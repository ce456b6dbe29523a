/* Finds the agent's stream in lines of console text, behind whatever a terminal or a logger has
 * added to them. */
#pragma once

#include <glib.h>

typedef struct {
    GByteArray *bytes; /* of the stream; the caller removes those that it has used */
    gboolean is_seen;  /* a line of it has come, whole or not */

    /* Private. */
    GString *unfinished; /* the firmware's text before a line of the stream */
    char *stamp;         /* the shape of what stood before the last such line */
    gboolean follows_stream;
} TextMode;

TextMode text_mode_new(void);
void text_mode_clear(TextMode *mode);

/* Takes over `line`, and adds its part of the stream to `bytes`. Returns a line of the firmware's
 * own text, which the caller frees; or NULL. */
GString *text_mode_take(TextMode *mode, GString *line);

/* The same for what came after the last line ending, which may be NULL. */
GString *text_mode_finish(TextMode *mode, GString *rest);
