/* serial: 8 data bits, no parity, no flow control, at any speed that the adapter has.
 *
 * DTR and RTS are both on by default. A Pico's USB console sends nothing without DTR, and an ESP32
 * board is held in reset while RTS is on and DTR is off, so that state is never passed through.
 */
#include <errno.h>
#include <glib/gstdio.h>
#include <libserialport.h>
#include <string.h>

#include "link/kinds.h"
#include "link/tty.h"
#include "util/error.h"
#include "util/units.h"

enum { DEFAULT_BAUD = 115200 };

typedef struct {
    Link link;
    char *path;
    LinkOptions options;
    /* At most one of these is open. */
    struct sp_port *port;
    int pseudo;
} SerialLink;

static void close_port(SerialLink *self)
{
    if (self->port) {
        sp_close(self->port);
        sp_free_port(g_steal_pointer(&self->port));
    }
    if (self->pseudo >= 0)
        g_close(self->pseudo, NULL);
    self->pseudo = -1;
}

static gboolean fail_to_open(const SerialLink *self, int reason, GError **error)
{
    switch (reason) {
    case ENOENT:
        return fail(error,
                    "there is no serial port %s.\n"
                    "Plug the board in, and look for its name in /dev/serial/by-id.",
                    self->path);
    case EACCES:
    case EPERM:
        return fail(error,
                    "no permission to open %s.\n"
                    "Join the group that owns it (often: sudo usermod -aG dialout $USER), "
                    "and log in again.",
                    self->path);
    case EBUSY:
    case EAGAIN:
        return fail(error,
                    "%s is busy: another program has it open.\n"
                    "Close that terminal or monitor; `fuser %s` names it.",
                    self->path, self->path);
    case ENOTTY:
        return fail(error, "%s is not a serial port.\nFor a saved stream, use file:%s.", self->path,
                    self->path);
    default:
        return fail(error, "cannot open %s: %s.", self->path, g_strerror(reason));
    }
}

static gboolean set_lines(struct sp_port *port, const LinkOptions *options)
{
    enum sp_rts rts = options->rts == LINE_OFF ? SP_RTS_OFF : SP_RTS_ON;
    if (options->dtr == LINE_OFF)
        return sp_set_rts(port, rts) == SP_OK && sp_set_dtr(port, SP_DTR_OFF) == SP_OK;
    return sp_set_dtr(port, SP_DTR_ON) == SP_OK && sp_set_rts(port, rts) == SP_OK;
}

static gboolean open_device(SerialLink *self, const char *device, GError **error)
{
    if (sp_get_port_by_name(device, &self->port) != SP_OK)
        return fail_to_open(self, g_access(device, R_OK | W_OK) == 0 ? ENOTTY : errno, error);
    int fd = -1;
    if (sp_open(self->port, SP_MODE_READ_WRITE) != SP_OK ||
        sp_get_port_handle(self->port, &fd) != SP_OK || !tty_claim(fd))
        return fail_to_open(self, errno, error);
    if (sp_set_baudrate(self->port, (int)self->link.baud) != SP_OK)
        return fail(error, "%s cannot run at %u baud.\nChoose a speed that the adapter has.",
                    self->path, self->link.baud);
    /* Setting the two lines also ends hardware flow control. */
    if (sp_set_bits(self->port, 8) != SP_OK || sp_set_parity(self->port, SP_PARITY_NONE) != SP_OK ||
        sp_set_stopbits(self->port, 1) != SP_OK ||
        sp_set_xon_xoff(self->port, SP_XONXOFF_DISABLED) != SP_OK ||
        !set_lines(self->port, &self->options))
        return fail_to_open(self, errno, error);
    return TRUE;
}

static gboolean open_port(SerialLink *self, GError **error)
{
    g_autofree char *device = tty_resolve(self->path);
    if (!device)
        return fail_to_open(self, errno, error);
    if (!tty_is_pseudo(device)) {
        if (open_device(self, device, error))
            return TRUE;
        close_port(self);
        return FALSE;
    }
    if (self->options.dtr != LINE_DEFAULT || self->options.rts != LINE_DEFAULT)
        return fail(error,
                    "%s is a pseudo-terminal, which has no DTR or RTS.\nLeave those flags out.",
                    self->path);
    self->pseudo = tty_open_pseudo(device);
    return self->pseudo >= 0 || fail_to_open(self, errno, error);
}

static gssize read_port(SerialLink *self, guint8 *bytes, gsize capacity, guint timeout_ms)
{
    if (!self->port)
        return tty_read(self->pseudo, bytes, capacity, timeout_ms);
    gssize count = sp_blocking_read_next(self->port, bytes, capacity, timeout_ms);
    /* An unplugged port reads as merely quiet, but it fails every other request. */
    return count == 0 && sp_input_waiting(self->port) < 0 ? -1 : count;
}

static LinkStatus read_serial(Link *link, GByteArray *bytes, guint timeout_ms, GError **error)
{
    (void)error;
    SerialLink *self = (SerialLink *)link;
    if (!self->port && self->pseudo < 0 && !open_port(self, NULL)) {
        g_usleep(timeout_ms * 1000UL);
        return LINK_AWAY;
    }
    guint8 piece[4096];
    gssize count = read_port(self, piece, sizeof piece, timeout_ms);
    if (count >= 0) {
        g_byte_array_append(bytes, piece, (guint)count);
        return LINK_OPEN;
    }
    close_port(self);
    /* A pseudo-terminal's number goes to whoever asks next, so only a link to one can come back. */
    return tty_is_pseudo(self->path) ? LINK_ENDED : LINK_AWAY;
}

static void write_serial(Link *link, const guint8 *bytes, gsize count)
{
    SerialLink *self = (SerialLink *)link;
    if (self->port)
        sp_nonblocking_write(self->port, bytes, count);
    else if (self->pseudo >= 0)
        tty_write(self->pseudo, bytes, count);
}

static gboolean send_serial(Link *link, const guint8 *bytes, gsize count, guint timeout_ms,
                            GError **error)
{
    SerialLink *self = (SerialLink *)link;
    gssize sent = -1;
    if (self->port) /* to libserialport, 0 ms mean for ever */
        sent = sp_blocking_write(self->port, bytes, count, MAX(timeout_ms, 1));
    else if (self->pseudo >= 0)
        sent = tty_send(self->pseudo, bytes, count, timeout_ms);
    return sent == (gssize)count ||
           fail(error, "%s %s.", self->path, sent < 0 ? "has gone" : "takes no more data");
}

static void free_serial(Link *link)
{
    SerialLink *self = (SerialLink *)link;
    close_port(self);
    g_free(self->path);
    g_free(self);
}

Link *serial_link_open(const char *target, const LinkOptions *options, GError **error)
{
    guint32 baud = DEFAULT_BAUD;
    const char *at = strrchr(target, '@');
    if (at && !parse_rate("the baud rate in --from", at + 1, G_MAXINT32, &baud, error))
        return NULL;
    SerialLink *self = g_new0(SerialLink, 1);
    self->link = (Link){.read = read_serial,
                        .write = write_serial,
                        .send = send_serial,
                        .free = free_serial,
                        .baud = baud};
    self->path = at ? g_strndup(target, (gsize)(at - target)) : g_strdup(target);
    self->options = *options;
    self->pseudo = -1;
    if (open_port(self, error))
        return &self->link;
    free_serial(&self->link);
    return NULL;
}
