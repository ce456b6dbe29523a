#include "probe/gdb/session.h"

#include "util/error.h"

/* Attaching makes a server probe the chip's flash, which can take seconds. */
enum { PATIENCE_MS = 5000, INTERRUPT_AGAIN_MS = 250, MOST_CONSOLE_BYTES = 16384, MOST_STRAYS = 4 };

gboolean hex_to_bytes(const char *text, guint8 *bytes, gsize count)
{
    for (gsize i = 0; i < count; i++, text += 2) {
        if (!g_ascii_isxdigit(text[0]) || !g_ascii_isxdigit(text[1]))
            return FALSE;
        bytes[i] = (guint8)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]));
    }
    return TRUE;
}

static gint64 deadline_in(guint milliseconds)
{
    return g_get_monotonic_time() + (gint64)milliseconds * 1000;
}

typedef enum { CAME_NOTHING, CAME_ANSWER, CAME_STOP, CAME_TEXT } Arrival;

static void print(Session *self, const char *hex)
{
    for (guint8 byte = 0; self->console->len < MOST_CONSOLE_BYTES && hex_to_bytes(hex, &byte, 1);
         hex += 2)
        g_string_append_c(self->console, (char)byte);
}

static Arrival classify(Session *self)
{
    const char *text = self->packets.packet->str;
    guint8 byte = 0;
    if (!text[0] || !strchr("OSTWX", text[0]) || !hex_to_bytes(text + 1, &byte, 1))
        return CAME_ANSWER;
    if (text[0] == 'O') {
        print(self, text + 1);
        return CAME_TEXT;
    }
    if (text[0] == 'W' || text[0] == 'X')
        self->state = RUN_ENDED;
    else if (self->state == RUN_GOING)
        self->state = RUN_STOPPED;
    return CAME_STOP;
}

/* Passes over all else, but not for ever. */
static gboolean await(Session *self, Arrival wanted, gint64 deadline, gboolean *has_come,
                      GError **error)
{
    do {
        if (!packets_receive(&self->packets, deadline, has_come, error))
            return FALSE;
        if (!*has_come || classify(self) == wanted)
            return TRUE;
    } while (g_get_monotonic_time() < deadline + PATIENCE_MS * 1000);
    *has_come = FALSE;
    return TRUE;
}

static gboolean await_or_fail(Session *self, Arrival wanted, GError **error)
{
    gboolean has_come = FALSE;
    return await(self, wanted, deadline_in(PATIENCE_MS), &has_come, error) &&
           (has_come || packets_fail_as_silent(&self->packets, error));
}

static gboolean exchange(Session *self, const char *request, Arrival wanted, GError **error)
{
    return packets_send(&self->packets, request, error) && await_or_fail(self, wanted, error);
}

gboolean session_ask(Session *self, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *request = g_strdup_vprintf(format, values);
    va_end(values);
    gboolean worked = exchange(self, request, CAME_ANSWER, error);
    /* rp2040js answers `c` too, with an OK, which no read is ever answered with. */
    for (guint strays = 0; worked && strays < MOST_STRAYS && strchr("gpm", request[0]) &&
                           strcmp(self->packets.packet->str, "OK") == 0;
         strays++)
        worked = await_or_fail(self, CAME_ANSWER, error);
    return worked;
}

gboolean session_ask_to_stop(Session *self, const char *request, GError **error)
{
    self->state = RUN_HELD;
    return exchange(self, request, CAME_STOP, error);
}

gboolean session_monitor(Session *self, const char *command, gboolean *worked, GError **error)
{
    g_autoptr(GString) hex = g_string_new("");
    for (; *command; command++)
        g_string_append_printf(hex, "%02x", *command);
    g_string_truncate(self->console, 0);
    if (!session_ask(self, error, "qRcmd,%s", hex->str))
        return FALSE;
    *worked = strcmp(self->packets.packet->str, "OK") == 0;
    print(self, self->packets.packet->str); /* the answer itself can be the output */
    return TRUE;
}

gboolean session_look(Session *self, GError **error)
{
    gboolean has_come = FALSE;
    return self->state != RUN_GOING ||
           await(self, CAME_STOP, g_get_monotonic_time(), &has_come, error);
}

gboolean session_halt(Session *self, GError **error)
{
    if (!session_look(self, error))
        return FALSE;
    if (self->state != RUN_GOING)
        return TRUE;
    self->state = RUN_HELD;
    gboolean has_come = FALSE;
    for (guint waited = 0; !has_come && waited < PATIENCE_MS; waited += INTERRUPT_AGAIN_MS)
        if (!packets_interrupt(&self->packets, error) ||
            !await(self, CAME_STOP, deadline_in(INTERRUPT_AGAIN_MS), &has_come, error))
            return FALSE;
    return has_come || packets_fail_as_silent(&self->packets, error);
}

gboolean session_resume(Session *self, GError **error)
{
    if (self->state != RUN_HELD)
        return TRUE;
    self->state = RUN_GOING;
    return packets_send(&self->packets, "c", error) &&
           packets_await_ack(&self->packets, PATIENCE_MS, error);
}
