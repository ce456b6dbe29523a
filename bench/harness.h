/* What the harness offers to the glue of a C library. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stddef.h>

/* Sends console text between the agent's frames. */
void harness_print(const char *text, size_t count);

/* Sends the last samples, and ends the emulator. */
_Noreturn void harness_exit(int status);

#endif
