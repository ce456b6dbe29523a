#include "probe/gdb/dialects.h"

#include "util/error.h"

/* OpenOCD otherwise answers a failed read with zeroes. It cannot be asked what the setting was. */
static gboolean report_failed_reads(Session *session, GError **error)
{
    gboolean worked = FALSE;
    return session_monitor(session, "gdb_report_data_abort enable", &worked, error) &&
           (worked || fail(error, "OpenOCD refuses gdb_report_data_abort.\nUse --from openocd."));
}

static gboolean hide_failed_reads(Session *session, GError **error)
{
    gboolean worked = FALSE;
    return session_monitor(session, "gdb_report_data_abort disable", &worked, error);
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
    if (!session_ask(session, error, "!"))
        return FALSE;
    return session_ask_to_stop(session, "vAttach;1", error);
}

/* It hears nothing but an interrupt while the core runs. Detaching resumes it. */
static gboolean halt_and_detach(Session *session, GError **error)
{
    return session_halt(session, error) &&
           (session->state != RUN_HELD || session_ask(session, error, "D"));
}

static const Dialect qemu = {"QEMU", .never_reads_live = TRUE, .has_biased_halts = TRUE};
static const Dialect openocd = {"OpenOCD", .reads_cortex_m_live = TRUE,
                                .attach = report_failed_reads, .detach = hide_failed_reads};
static const Dialect black_magic = {"Black Magic Probe", .never_reads_live = TRUE,
                                    .attach = scan_and_attach, .detach = halt_and_detach};
static const Dialect pyocd = {"pyOCD", .never_reads_live = TRUE};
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
                                                    : &plain;
}
