#include "probe/gdb/session.h"

#include "util/error.h"

enum { INTERRUPT_AGAIN_MS = 250, MOST_CONSOLE_BYTES = 16384, MOST_STRAYS = 4 };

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

typedef enum {
    CAME_ANSWER = 1,
    CAME_STOP = 2,
    CAME_TEXT = 4,
    CAME_LOSS = 8,
    CAME_FILE_CALL = 16
} Arrival;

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
    if (text[0] == 'F' && g_ascii_islower(text[1]) && strchr(text, ','))
        return CAME_FILE_CALL;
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
    return text[0] == 'X' ? CAME_LOSS : CAME_STOP;
}

/* The core waits for an answer to a call, and gets EINTR. */
static gboolean check_arrival(Session *self, Arrival arrival, GError **error)
{
    if (arrival == CAME_LOSS)
        return fail(error, "%s has lost the chip.\nCheck its power and the wiring.",
                    self->packets.name);
    if (arrival != CAME_FILE_CALL)
        return TRUE;
    self->state = RUN_GOING;
    return packets_send(&self->packets, "F-1,4", error) &&
           fail(error,
                "the firmware makes semihosting calls, which %s hands on, and mcuperf does not "
                "serve.\nBuild it without them.",
                self->packets.name);
}

/* Passes over all else, but not for ever. */
static gboolean await(Session *self, guint wanted, gint64 deadline, gboolean *has_come,
                      GError **error)
{
    do {
        if (!packets_receive(&self->packets, deadline, has_come, error))
            return FALSE;
        Arrival arrival = *has_come ? classify(self) : CAME_TEXT;
        if (!check_arrival(self, arrival, error))
            return FALSE;
        if (!*has_come || arrival & wanted)
            return TRUE;
    } while (g_get_monotonic_time() < deadline + PATIENCE_MS * 1000);
    *has_come = FALSE;
    return TRUE;
}

static gboolean await_or_fail(Session *self, guint wanted, GError **error)
{
    gboolean has_come = FALSE;
    return await(self, wanted, deadline_in(self->patience_ms), &has_come, error) &&
           (has_come || packets_fail_as_silent(&self->packets, error));
}

static gboolean exchange(Session *self, const char *request, guint wanted, GError **error)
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

gboolean session_ask_to_stop(Session *self, const char *request, gboolean *worked, GError **error)
{
    self->state = RUN_HELD;
    if (!exchange(self, request, CAME_STOP | CAME_ANSWER, error))
        return FALSE;
    *worked = classify(self) == CAME_STOP;
    return TRUE;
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
    for (guint sent = 0; !has_come && sent < PATIENCE_MS / INTERRUPT_AGAIN_MS; sent++) {
        self->spare_interrupts = sent;
        if (!packets_interrupt(&self->packets, error) ||
            !await(self, CAME_STOP, deadline_in(INTERRUPT_AGAIN_MS), &has_come, error))
            return FALSE;
    }
    return has_come || packets_fail_as_silent(&self->packets, error);
}

/* Some servers keep an interrupt that came late, and act on it once the core runs. */
gboolean session_resume(Session *self, GError **error)
{
    for (gboolean is_held = self->state == RUN_HELD; is_held;) {
        self->state = RUN_GOING;
        is_held = FALSE;
        if (!packets_send(&self->packets, "c", error) ||
            !packets_await_ack(&self->packets, PATIENCE_MS, error) ||
            (self->spare_interrupts &&
             !await(self, CAME_STOP, deadline_in(INTERRUPT_AGAIN_MS), &is_held, error)))
            return FALSE;
        is_held &= self->state == RUN_STOPPED;
        self->spare_interrupts = is_held ? self->spare_interrupts - 1 : 0;
    }
    return TRUE;
}
