/* What `doctor` finds. Each line is printed as it comes, and kept for the report. */
#pragma once

#include "image/images.h"

typedef struct {
    GString *text; /* all that has been printed */
    int fault;     /* of printing it */
} Checkup;

typedef enum { FOUND_GOOD, FOUND_NOTE, FOUND_BAD } Outcome;

void checkup_heading(Checkup *checkup, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Further lines of the text are indented under the first. */
void checkup_add(Checkup *checkup, Outcome outcome, const char *subject, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* What an image offers. No name or byte from it is given. */
void checkup_add_image(Checkup *checkup, Image *image, gboolean is_first);

gboolean image_has_agent(const Image *image);
