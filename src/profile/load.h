/* Reads a recording into a profile, and settles which images name its addresses. */
#pragma once

#include "profile/profile.h"

typedef struct {
    char **arguments; /* these images stand in for any of the recording's at the same addresses */
    gboolean force;   /* even if they are not the firmware that ran */
} ImageChoice;

/* What can be read in spite of a fault is read, and the fault goes into the profile's warnings. */
gboolean profile_load(Profile *profile, const char *path, const ImageChoice *choice,
                      GError **error);
