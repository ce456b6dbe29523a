/* Finds the functions that have no symbol, as in a library whose local symbols were stripped. They
 * have no name, but their frames can be followed like any other's. */
#pragma once

#include "image/image.h"
#include "unwind/architecture.h"

/* Returns Functions, for the caller to clear. */
Spans unnamed_functions_find(const Architecture *architecture, const Image *image);
