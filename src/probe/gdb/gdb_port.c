#include "probe/gdb/gdb_port.h"

#include "probe/gdb/description.h"
#include "probe/gdb/dialects.h"
#include "probe/gdb/xtensa.h"
#include "util/cursor.h"
#include "util/error.h"

enum { WORD = 4, USUAL_PACKET_BYTES = 256, MOST_PACKET_BYTES = 4096, FRAME_BYTES = 16 };
enum { MOST_FILE_BYTES = 1 << 20 };

typedef struct {
    DebugPort port;
    RunControl control;
    Session session;
    const Dialect *dialect;
    Description description;
    guint packet_bytes; /* that the server takes */
    gboolean is_big_endian, is_xtensa, has_windows;
    guint window_layout;
    gint64 held_since_us;
} GdbPort;

static const GString *answer_of(const GdbPort *self)
{
    return self->session.packets.packet;
}

static gboolean hold(GdbPort *self, GError **error)
{
    if (self->session.state == RUN_GOING)
        self->held_since_us = g_get_monotonic_time();
    return session_halt(&self->session, error);
}

/* A server that listens while the core runs can be asked when it has done so. */
static gboolean release(GdbPort *self, GError **error)
{
    if (self->session.state != RUN_HELD)
        return TRUE;
    if (!session_resume(&self->session, error) ||
        (self->dialect && self->dialect->reads_cortex_m_live &&
         !session_ask(&self->session, error, "qAttached")))
        return FALSE;
    self->control.halted_us += (guint64)(g_get_monotonic_time() - self->held_since_us);
    return TRUE;
}

static guint64 number_of(const GdbPort *self, const guint8 *bytes, guint count)
{
    Cursor in = cursor_over(bytes, count);
    in.big_endian = self->is_big_endian;
    return cursor_fixed(&in, count);
}

/* A server may give fewer words than `*count`. It is 0 after a fault. */
static gboolean read_packet(GdbPort *self, guint32 address, guint *count, guint32 *words,
                            GError **error)
{
    guint8 bytes[MOST_PACKET_BYTES / 2];
    if (!session_ask(&self->session, error, "m%x,%x", address, *count * WORD))
        return FALSE;
    guint given = (guint)(answer_of(self)->len / 2 / WORD);
    gboolean worked =
        given <= *count && hex_to_bytes(answer_of(self)->str, bytes, (gsize)given * WORD);
    guint32 any_bits = 0;
    for (guint i = 0; worked && i < given; i++)
        any_bits |= words[i] = (guint32)number_of(self, bytes + (gsize)i * WORD, WORD);
    if (worked && given && !any_bits && self->dialect->read_again &&
        !self->dialect->read_again(&self->session, address, given, words, &worked, error))
        return FALSE;
    *count = worked ? given : 0;
    return TRUE;
}

static gboolean read_words(GdbPort *self, guint32 address, guint left, Batch *batch, GError **error)
{
    guint32 words[MOST_PACKET_BYTES / 2 / WORD];
    while (left && !batch->fault) {
        guint count = MIN(left, (self->packet_bytes - FRAME_BYTES) / 2 / WORD);
        if (!read_packet(self, address, &count, words, error))
            return FALSE;
        batch_note_fault(batch, count ? FAULT_NONE : FAULT_BUS);
        g_array_append_vals(batch->words, words, count);
        address += count * WORD;
        left -= count;
    }
    return TRUE;
}

static gboolean perform(GdbPort *self, const Access *access, Batch *batch, GError **error)
{
    guint32 address = access->place.address;
    if (access->kind == ACCESS_READ)
        return read_words(self, address, access->count, batch, error);
    for (guint i = 0; access->kind == ACCESS_REPEAT && i < access->count; i++)
        if (!read_words(self, address, 1, batch, error))
            return FALSE;
    if (access->kind != ACCESS_WRITE)
        return TRUE;
    if (!session_ask(&self->session, error, "M%x,4:%08x", address,
                     self->is_big_endian ? access->value : GUINT32_SWAP_LE_BE(access->value)))
        return FALSE;
    if (strcmp(answer_of(self)->str, "OK") != 0)
        batch_note_fault(batch, FAULT_BUS);
    return TRUE;
}

/* The protocol has one request under way at a time, so a batch is done here and now. */
static gboolean submit(DebugPort *port, Batch *batch, GError **error)
{
    GdbPort *self = (GdbPort *)port;
    gboolean halts = port->needs_halt && self->session.state == RUN_GOING;
    if (!(halts ? hold(self, error) : session_look(&self->session, error)))
        return FALSE;
    if (self->session.state == RUN_ENDED)
        batch_note_fault(batch, FAULT_WIRE);
    for (guint i = 0; i < batch->accesses->len && !batch->fault; i++)
        if (!perform(self, &g_array_index(batch->accesses, Access, i), batch, error))
            return FALSE;
    batch_finish(batch);
    return !halts || release(self, error);
}

static gboolean recover(DebugPort *port, GError **error)
{
    (void)port;
    (void)error;
    return TRUE;
}

static void read_xtensa(GdbPort *self, char *answer, Halted *halted)
{
    guint8 bytes[80 * WORD];
    gsize size = MIN(strlen(answer) / 2, sizeof bytes);
    g_strdelimit(answer, "x", '0'); /* registers that the server cannot read */
    halted->has_registers =
        hex_to_bytes(answer, bytes, size) &&
        xtensa_read_registers(cursor_over(bytes, size), &self->window_layout, halted);
    halted->windows.count = self->has_windows ? halted->windows.count : 0;
}

/* Those that the answer to `g` lacks are asked for singly. */
static gboolean read_registers(GdbPort *self, Halted *halted, GError **error)
{
    if (!session_ask(&self->session, error, "g"))
        return FALSE;
    g_autofree char *all = g_strdup(answer_of(self)->str);
    gsize size = strlen(all) / 2;
    if (self->is_xtensa) {
        read_xtensa(self, all, halted);
        return TRUE;
    }
    halted->has_registers = TRUE;
    for (RegisterRole role = 0; role < ROLE_COUNT && halted->has_registers; role++) {
        RemoteRegister wanted = self->description.registers[role];
        guint8 bytes[sizeof(guint64)] = {0};
        gboolean is_there = wanted.offset + wanted.bytes <= size;
        if (!is_there && !session_ask(&self->session, error, "p%x", wanted.number))
            return FALSE;
        halted->has_registers = hex_to_bytes(
            is_there ? all + 2 * wanted.offset : answer_of(self)->str, bytes, wanted.bytes);
        halted->registers[role] = number_of(self, bytes, wanted.bytes);
    }
    return TRUE;
}

static gboolean halt(DebugPort *port, Halted *halted, GError **error)
{
    GdbPort *self = (GdbPort *)port;
    gboolean worked = hold(self, error);
    *halted = (Halted){.was_stopped = self->session.state == RUN_STOPPED,
                       .has_ended = self->session.state == RUN_ENDED};
    port->is_broken =
        !worked || (self->session.state == RUN_HELD && !read_registers(self, halted, error));
    return !port->is_broken;
}

static gboolean resume(DebugPort *port, GError **error)
{
    port->is_broken = !release((GdbPort *)port, error);
    return !port->is_broken;
}

/* Few servers resume the core on `D`, so without a dialect's own way, the link just closes while it
 * runs. */
static void gdb_port_free(DebugPort *port)
{
    GdbPort *self = (GdbPort *)port;
    if (port->is_broken && self->session.state == RUN_HELD)
        packets_send(&self->session.packets, "c", NULL);
    else if (!port->is_broken && release(self, NULL) && self->dialect && self->dialect->detach)
        self->dialect->detach(&self->session, NULL);
    packets_clear(&self->session.packets);
    g_string_free(self->session.console, TRUE);
    g_free(self);
}

static GString *fetch_file(gpointer port, const char *name, GError **error)
{
    GdbPort *self = port;
    g_autoptr(GString) text = g_string_new("");
    for (char kind = 'm'; kind == 'm';) {
        if (!session_ask(&self->session, error, "qXfer:features:read:%s:%zx,%x", name, text->len,
                         self->packet_bytes - FRAME_BYTES))
            return NULL;
        const GString *answer = answer_of(self);
        kind = answer->str[0];
        if ((kind != 'l' && (kind != 'm' || answer->len == 1)) || text->len > MOST_FILE_BYTES) {
            (void)fail(error,
                       "%s does not give its %s, which names the core's registers.\nFor an Xtensa, "
                       "pass the firmware's ELF file.",
                       self->session.packets.name, name);
            return NULL;
        }
        g_string_append_len(text, answer->str + 1, (gssize)answer->len - 1);
    }
    return g_steal_pointer(&text);
}

static gboolean greet(GdbPort *self, GError **error)
{
    Session *session = &self->session;
    self->port.is_broken = !session_ask(session, error, "qSupported:xmlRegisters=arm,i386");
    if (self->port.is_broken)
        return FALSE;
    session->patience_ms = PATIENCE_MS;
    g_autofree char *features = g_strdup(answer_of(self)->str);
    const char *size = strstr(features, "PacketSize=");
    guint64 packet_bytes =
        size ? g_ascii_strtoull(size + strlen("PacketSize="), NULL, 16) : USUAL_PACKET_BYTES;
    self->packet_bytes = (guint)CLAMP(packet_bytes, 2 * FRAME_BYTES, MOST_PACKET_BYTES);
    if (!(self->dialect = dialect_identify(session, features, error)))
        return FALSE;
    /* An acknowledgement that is sent by itself can hold the answer up for 40 ms. */
    if (!self->dialect->needs_acks && strstr(features, "QStartNoAckMode+")) {
        if (!session_ask(session, error, "QStartNoAckMode"))
            return FALSE;
        session->packets.has_acks = strcmp(answer_of(self)->str, "OK") != 0;
    }
    return !self->dialect->attach || self->dialect->attach(session, error);
}

static gboolean attach(GdbPort *self, const GdbRequest *request, GError **error)
{
    self->is_xtensa = request->is_xtensa;
    self->has_windows = request->has_windows;
    if (request->is_xtensa)
        self->description.cpu = CPU_XTENSA;
    if (!greet(self, error) ||
        (!request->is_xtensa && !description_read(fetch_file, self, &self->description, error)))
        return FALSE;
    self->control.gives_stacks =
        request->is_xtensa || self->description.registers[ROLE_LINK].bytes == WORD;
    const Dialect *dialect = self->dialect;
    if (request->is_live && dialect->never_reads_live)
        return fail(error, "--live: %s cannot read memory while the core runs.", dialect->name);
    self->port.needs_halt = !request->is_live && !(dialect->reads_cortex_m_live &&
                                                   self->description.cpu == CPU_CORTEX_M);
    self->control.may_be_live = !dialect->never_reads_live;
    self->control.is_biased = dialect->has_biased_halts;
    return release(self, error);
}

DebugPort *gdb_port_open(Link *link, const GdbRequest *request, GdbServer *server, GError **error)
{
    GdbPort *self = g_new(GdbPort, 1);
    *self = (GdbPort){.port = {.submit = submit,
                               .recover = recover,
                               .free = gdb_port_free,
                               .control = &self->control},
                      .control = {halt, resume},
                      .session = {packets_new(link, request->name, request->transcript), RUN_HELD,
                                  GREETING_PATIENCE_MS, 0, g_string_new("")},
                      .is_big_endian = request->is_big_endian,
                      .held_since_us = g_get_monotonic_time()};
    g_autoptr(GError) cause = NULL;
    if (!attach(self, request, &cause)) {
        (void)fail(error, "%s%s", cause->message,
                   self->port.is_broken && !self->session.packets.noise
                       ? "\nConnecting may have left the core halted. With OpenOCD, --from openocd "
                         "--resume starts it."
                       : "");
        gdb_port_free(&self->port);
        return NULL;
    }
    *server = (GdbServer){self->dialect->name, self->description.cpu};
    return &self->port;
}
