#include "cli/swo_options.h"

#include <string.h>

#include "cli/source_options.h"
#include "util/error.h"
#include "util/units.h"

void swo_options_clear(SwoOptions *self)
{
    g_free(self->uart);
    g_free(self->baud);
    g_free(self->trace_clock);
}

gboolean swo_options_check(const SwoOptions *self, gboolean sets_up, GError **error)
{
    return sets_up ||
           REFUSE("--method swo through a probe or a debug server", error, {"--swo", !!self->uart},
                  {"--swo-baud", !!self->baud}, {"--trace-clock", !!self->trace_clock});
}

static gboolean open_receiver(const char *source, const LinkOptions *lines, SwoRequest *request,
                              GError **error)
{
    Link *link = link_open(source, lines, error);
    request->receiver = link ? swo_receiver_on_link(link) : NULL;
    return link != NULL;
}

gboolean swo_options_open(const SwoOptions *self, SwoRequest *request, GError **error)
{
    if (self->uart && (!source_has_kind(self->uart, "serial") || !strchr(self->uart, '@')))
        return fail_usage(error, "--swo: '%s' is not serial:DEVICE@BAUD.", self->uart);
    if (self->uart && self->baud)
        return fail_usage(error, "--swo-baud does not go with --swo, which has a rate of its own.");
    return (!self->baud ||
            parse_rate("--swo-baud", self->baud, G_MAXINT32, &request->baud, error)) &&
           (!self->trace_clock || parse_rate("--trace-clock", self->trace_clock, G_MAXINT32,
                                             &request->trace_hz, error)) &&
           (!self->uart || open_receiver(self->uart, &(LinkOptions){0}, request, error));
}

gboolean swo_stream_open(const char *source, const LinkOptions *lines, SwoRequest *request,
                         GError **error)
{
    if (source_is_saved(source))
        return fail_usage(error, "--method swo times samples as they come, which a file's do not.\n"
                                 "Use: mcuperf import --format swo FILE");
    return open_receiver(source, lines, request, error);
}
