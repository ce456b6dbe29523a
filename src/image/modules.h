/* Code that the firmware loads at run time: finds each module's file, and puts it where it ran.
 *
 * A module's code is in a file that was given as PATH@module and is named after it; or it is the
 * overlay, in any other image, whose section has its name. */
#pragma once

#include "image/images.h"

typedef struct Modules Modules;

/* `images` are finished, and must outlive the result. Warnings are added to theirs. */
Modules *modules_new(Images *images);
void modules_free(Modules *modules);

/* The images as they were with these modules loaded. They are valid as long as `modules` is, and
 * are for modules_free_view(). */
Images *modules_view(Modules *modules, const Module *loaded, guint count);
void modules_free_view(Images *view);

/* For files that were given as modules, and that no view has needed. */
void modules_warn_of_unused(const Modules *modules);
