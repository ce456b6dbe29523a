#include "image/xtensa_abi.h"
#include "probe/gdb/gdb_port.h"
#include "target/connect.h"
#include "util/error.h"

/* gdb:HOST:PORT, gdb::PORT or gdb:DEVICE[@BAUD]. Returns NULL on failure. */
static Link *open_link(const char *source, GError **error)
{
    const char *colon = strchr(source, ':');
    const char *where = colon ? colon + 1 : "";
    gboolean is_device = where[0] == '/' || (g_str_has_prefix(where, "COM") && !strchr(where, ':'));
    const char *port = strrchr(where, ':');
    if (!is_device &&
        (!port || !g_ascii_string_to_unsigned(port + 1, 10, 1, G_MAXUINT16, NULL, NULL))) {
        (void)fail_usage(error,
                         "--from: '%s' is not gdb:HOST:PORT or gdb:DEVICE.\nOpenOCD's, for one, is "
                         "gdb:localhost:3333.",
                         source);
        return NULL;
    }
    g_autofree char *link =
        g_strconcat(is_device ? "serial:" : "tcp:", where == port ? "localhost" : "", where, NULL);
    return link_open(link, &(LinkOptions){0}, error);
}

gboolean gdb_connect(Target *self, const TargetRequest *request, GError **error)
{
    const GPtrArray *files = request->images->files;
    GdbRequest wanted = {request->source,
                         files->len && ((const Object *)files->pdata[0])->big_endian,
                         request->is_live, request->transcript};
    const Image *first = request->images->all->len ? request->images->all->pdata[0] : NULL;
    wanted.is_xtensa = first && first->code->machine == MACHINE_XTENSA;
    wanted.has_windows = wanted.is_xtensa && xtensa_is_windowed(first);
    GdbServer server;
    Link *link = open_link(request->source, error);
    if (!link || !(self->port = gdb_port_open(link, &wanted, &server, error)))
        return FALSE;
    self->through = server.name ? g_strdup_printf("%s (%s)", request->source, server.name)
                                : g_strdup(request->source);
    self->served = served_kind(server.cpu);
    target_add_core(self, server.cpu == CPU_CORTEX_M ? &cortex_m_kind : &self->served, (Place){0});
    return TRUE;
}
