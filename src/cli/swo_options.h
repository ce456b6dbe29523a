/* The options of `record --method swo`. */
#pragma once

#include "capture/swo.h"

typedef struct {
    char *uart, *baud, *trace_clock;
} SwoOptions;

/* For a table of GOptionEntry. */
/* clang-format off */
#define SWO_OPTION_ENTRIES(options)                                                                \
    {"swo", 0, 0, G_OPTION_ARG_FILENAME, &(options)->uart,                                         \
     "SWO: listen with this UART adapter", "serial:DEVICE@BAUD"},                                  \
    {"swo-baud", 0, 0, G_OPTION_ARG_FILENAME, &(options)->baud,                                    \
     "SWO: the rate at which the probe listens (about 2M)", "BAUD"},                               \
    {"trace-clock", 0, 0, G_OPTION_ARG_FILENAME, &(options)->trace_clock,                          \
     "SWO: the trace unit's clock (the core's, as measured)", "HZ"}
/* clang-format on */

void swo_options_clear(SwoOptions *options);

/* Fails if any is given, unless the method is swo and a probe or a server sets the chip up. */
gboolean swo_options_check(const SwoOptions *options, gboolean sets_up, GError **error);

/* Opens the adapter, if one is named. The caller frees that receiver. */
gboolean swo_options_open(const SwoOptions *options, SwoRequest *request, GError **error);

/* The same for a stream that carries what the firmware has set up. */
gboolean swo_stream_open(const char *source, const LinkOptions *lines, SwoRequest *request,
                         GError **error);
