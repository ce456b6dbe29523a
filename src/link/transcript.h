/* The traffic with a probe or a server, for a bug report. */
#pragma once

#include "link/link.h"

typedef struct {
    GString *text;
    gboolean is_paused; /* while the firmware's own bytes pass */
} Transcript;

/* Both do nothing if `transcript` is NULL. */
void transcript_pause(Transcript *transcript, gboolean is_paused);
void transcript_note(Transcript *transcript, gboolean is_sent, const guint8 *bytes, gsize size);
