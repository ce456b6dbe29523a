/* Writes events to a recording. Whatever has been flushed survives a crash. */
#pragma once

#include "recording/event.h"

typedef struct RecordingWriter RecordingWriter;

typedef enum {
    WRITE_IN_PLACE,    /* the file can be read while it grows */
    WRITE_THEN_RENAME, /* nothing changes at `path` unless the writer is finished */
} WriteMode;

/* A file that is at `path` is kept as PATH.old. Returns NULL on failure. */
RecordingWriter *recording_writer_open(const char *path, WriteMode mode, GError **error);

/* It flushes by itself at least once a second of the samples' time. */
EventSink *recording_writer_sink(RecordingWriter *writer);

gboolean recording_writer_flush(RecordingWriter *writer, GError **error);

/* Marks the recording as whole and closes it. Only freeing may follow. */
gboolean recording_writer_finish(RecordingWriter *writer, GError **error);

void recording_writer_free(RecordingWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordingWriter, recording_writer_free)
