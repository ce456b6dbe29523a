/* Folded stacks, as flame graph tools read them: "outer;inner WEIGHT" on each line. */
#pragma once

#include "profile/profile.h"

/* `profile` is a finished tree of functions. */
void folded_write(const Profile *profile, GString *out);
