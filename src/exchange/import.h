/* What a format is read from, and to. */
#pragma once

#include <stdio.h>

#include "exchange/intake.h"
#include "util/gauge.h"

/* Each is NULL or 0 unless the user gave it. */
typedef struct {
    const char *event;
    const char *radix, *columns;
    guint32 stamp_hz;
} ImportOptions;

typedef struct {
    const char *name; /* for messages */
    const char *path; /* NULL for standard input */
    GBytes *bytes;    /* owned */
    const Images *images;
    ImportOptions options;
    Intake *intake;
    EventSink *sink;    /* for a format that yields events itself, in place of the intake */
    GPtrArray *remarks; /* strings for the user */
    Gauge *gauge;
} Import;

/* Of what has to be held in memory, as a pipe's bytes do. A file is mapped, and has no limit. */
enum { MOST_HELD_BYTES = 500000000 };

Cursor import_cursor(const Import *import);
gboolean import_starts_with(const Import *import, const char *magic);

/* Takes over `bytes` in place of those that it had. */
void import_replace(Import *import, GBytes *bytes);

/* The same with those of a regular file, which may be closed afterwards. */
gboolean import_map(Import *import, FILE *file, GError **error);

gboolean import_looks_like_text(const Import *import);

/* Fails if there is a NUL in it. */
gboolean import_check_text(const Import *import, GError **error);

/* Fails with the place of `at`, a byte of the file, and `what` is wrong there. */
gboolean import_fail_at(const Import *import, const guint8 *at, const char *what, GError **error);

/* Picks the one of `events`, a list of names, that the user asked for, or else the one at `*index`.
 * Remarks on the others. */
gboolean import_choose_event(Import *import, const GPtrArray *events, guint *index, GError **error);

/* Every instruction's address is a multiple of this, by the images' machine. */
guint import_alignment(const Import *import);

/* The lines of a text, with any kind of ending. */
typedef struct {
    GString *text; /* without its ending or a byte-order mark; the reader may change it */
    guint64 number;
    gboolean is_ended;

    /* Private. */
    const Import *import;
    Cursor in, line;
} Lines;

Lines lines_of(const Import *import);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

gboolean lines_next(Lines *lines);

/* The same, but passes over those that are blank or start with #. */
gboolean lines_next_of_data(Lines *lines);

/* Fails with the line, quoted as it was read, and a sentence that goes on from there. */
gboolean lines_fail(const Lines *lines, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* For a format with no other way to tell: remarks if the file may have been cut in its last line.
 */
void import_doubt_end(Import *import);

/* Reads all of `text` as a number, with no sign. */
gboolean parse_whole(const char *text, guint radix, guint64 *number);
