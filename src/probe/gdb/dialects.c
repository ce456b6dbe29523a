#include "probe/gdb/dialects.h"

#include "util/error.h"

static gboolean read_by_command(Session *session, guint32 address, guint count, guint32 *words,
                                gboolean *worked, GError **error)
{
    g_autofree char *command = g_strdup_printf("read_memory 0x%x 32 %u", address, count);
    if (!session_monitor(session, command, worked, error))
        return FALSE;
    g_auto(GStrv) numbers = g_strsplit(g_strstrip(session->console->str), " ", 0);
    *worked = g_strv_length(numbers) == count;
    for (guint i = 0; *worked && i < count; i++) {
        guint64 word = 0;
        *worked = g_str_has_prefix(numbers[i], "0x") &&
                  g_ascii_string_to_unsigned(numbers[i] + 2, 16, 0, G_MAXUINT32, &word, NULL);
        words[i] = (guint32)word;
    }
    return TRUE;
}

/* Every version of its firmware knows these two names. */
static gboolean scan_and_attach(Session *session, GError **error)
{
    gboolean found = FALSE;
    if (!session_monitor(session, "swdp_scan", &found, error) ||
        (!found && !session_monitor(session, "jtag_scan", &found, error)))
        return FALSE;
    if (!found)
        return fail(error, "the Black Magic Probe finds no chip.\nCheck its power and the wiring.");
    if (!session_ask(session, error, "!") ||
        !session_ask_to_stop(session, "vAttach;1", &found, error))
        return FALSE;
    if (!found)
        return fail(error, "the Black Magic Probe cannot attach to the chip.\nIt may be locked, or "
                           "in deep sleep.");
    /* It would hold the core at each reset and fault. */
    return session_monitor(session, "vector_catch disable hard reset", &found, error);
}

/* It hears nothing but an interrupt while the core runs. Detaching resumes it. */
static gboolean halt_and_detach(Session *session, GError **error)
{
    return session_halt(session, error) &&
           (session->state != RUN_HELD || session_ask(session, error, "D"));
}

/* It notices a closed connection only while it is not waiting for the core to stop. */
static gboolean resume_unawaited(Session *session, GError **error)
{
    gboolean worked = FALSE;
    if (!session_halt(session, error) ||
        (session->state == RUN_HELD && !session_monitor(session, "continue", &worked, error)))
        return FALSE;
    return session->state == RUN_HELD && !worked ? session_resume(session, error)
                                                 : session_ask(session, error, "D");
}

/* It exits if the connection just closes. */
static gboolean detach_while_running(Session *session, GError **error)
{
    return session_ask(session, error, "D");
}

static const Dialect qemu = {"QEMU", .never_reads_live = TRUE, .has_biased_halts = TRUE};
static const Dialect openocd = {"OpenOCD", .reads_cortex_m_live = TRUE,
                                .read_again = read_by_command};
static const Dialect black_magic = {"Black Magic Probe", .needs_acks = TRUE,
                                    .never_reads_live = TRUE, .attach = scan_and_attach,
                                    .detach = halt_and_detach};
static const Dialect pyocd = {"pyOCD", .never_reads_live = TRUE, .detach = resume_unawaited};
static const Dialect probe_rs = {"probe-rs", .detach = detach_while_running};
static const Dialect plain = {NULL};

const Dialect *dialect_identify(Session *session, const char *features, GError **error)
{
    gboolean worked = FALSE;
    if (!session_ask(session, error, "qqemu.sstepbits"))
        return NULL;
    if (g_str_has_prefix(session->packets.packet->str, "ENABLE"))
        return &qemu;
    if (strstr(features, "QNonStop+"))
        return &pyocd;
    if (!session_monitor(session, "version", &worked, error))
        return NULL;
    const char *version = session->console->str;
    return strstr(version, "Open On-Chip Debugger") ? &openocd
           : strstr(version, "Black Magic")         ? &black_magic
           : strstr(version, "Supported Commands:") ? &probe_rs
                                                    : &plain;
}
