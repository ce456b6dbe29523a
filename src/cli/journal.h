/* Where the events of a recording go, whatever their source: into the file, and into the status
 * line. */
#pragma once

#include "cli/status.h"
#include "recording/writer.h"

typedef struct {
    const char *output;
    const Images *images;
    gboolean embed;
    double duration; /* seconds; INFINITY to go on until stopped */
} JournalPlan;

/* The output is not touched before the first event that belongs in it. */
typedef struct {
    EventSink sink;
    const JournalPlan *plan;
    RecordingWriter *writer; /* NULL until then */
    StatusLine status;
    Progress progress;
    double began_at; /* in the host's seconds */

    /* Private. */
    double clock_hz, flushed_at;
} Journal;

/* `baud` is 0 unless the source is a serial port. */
Journal journal_new(const JournalPlan *plan, guint32 baud);
void journal_clear(Journal *journal);

/* Call this often. It writes out what has gathered, and updates the status line. `sink` is the
 * journal. */
gboolean journal_tend(EventSink *sink, GError **error);

#define journal_say(journal, ...) (status_line_erase(&(journal)->status), say(__VA_ARGS__))

double host_seconds(void);
