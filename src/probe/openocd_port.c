#include "probe/openocd_port.h"

#include <string.h>

#include "util/error.h"

/* Each look at a core's status costs as much as several samples. */
enum { SLICE_MICROSECONDS = 20000 };

/* RTT has a timer of its own, which fires between any two commands. */
#define SERVES_RTT "[llength [info commands {rtt channellist}]] && ![catch {rtt channellist}]"

typedef struct {
    Batch *batch;
    guint ticket, words;
} Pending;

typedef struct {
    DebugPort port;
    Tcl *tcl;
    GArray *buses; /* OpenocdBus */
    GQueue pending;
    gboolean was_polling;
} OpenocdPort;

void openocd_script_resume(OpenocdScript *script, const OpenocdBus *bus, const char *write)
{
    /* Each connection has a current target of its own. */
    g_string_append_printf(script->text,
                           "if {[%s curstate] eq {halted}} {targets %s; resume} else {%s}\n",
                           bus->target, bus->target, write);
}

static gboolean submit(DebugPort *port, Batch *batch, GError **error)
{
    OpenocdPort *self = (OpenocdPort *)port;
    g_autoptr(GString) text = g_string_new("set words {}\n");
    OpenocdScript script = {text};
    Pending pending = {batch};
    gboolean needs_solitude = FALSE;
    for (guint i = 0; i < batch->accesses->len; i++) {
        const Access *access = &g_array_index(batch->accesses, Access, i);
        if (access->kind == ACCESS_PAUSE) /* the server's own delays vary by more */
            continue;
        const OpenocdBus *bus = &g_array_index(self->buses, OpenocdBus, access->place.bus);
        bus->route->encode(bus, access, &script);
        script.last_bus = bus;
        needs_solitude |= bus->route->needs_solitude;
        pending.words += access->kind == ACCESS_WRITE ? 0 : access->count;
    }
    if (needs_solitude)
        g_string_prepend(text, "if {" SERVES_RTT "} {error busy}\n");
    g_string_append(text, "set words");
    if (!tcl_send(self->tcl, text->str, &pending.ticket, error))
        return FALSE;
    g_queue_push_tail(&self->pending, g_memdup2(&pending, sizeof pending));
    return TRUE;
}

/* Returns FALSE unless `text` is nothing but words in hex. */
static gboolean parse_words(const char *text, GArray *words)
{
    while (*(text += strspn(text, " \n"))) {
        char *end = NULL;
        guint64 value = g_ascii_strtoull(text, &end, 16);
        if (!g_ascii_isxdigit(*text) || value > G_MAXUINT32 || !strchr(" \n", *end))
            return FALSE;
        g_array_append_vals(words, &(guint32){(guint32)value}, 1);
        text = end;
    }
    return TRUE;
}

static Fault fault_of(const char *complaint)
{
    if (g_str_has_suffix(complaint, "busy"))
        return FAULT_BUSY;
    /* The second is from OpenOCD's log, when nothing answers on SWD. */
    gboolean is_silent = g_str_has_suffix(complaint, "wire") || strstr(complaint, "connecting DP");
    return is_silent ? FAULT_WIRE : FAULT_BUS;
}

static gboolean finish_oldest(OpenocdPort *self, GError **error)
{
    g_autofree Pending *oldest = g_queue_pop_head(&self->pending);
    Batch *batch = oldest->batch;
    g_auto(TclReply) reply = {0};
    if (!tcl_receive(self->tcl, oldest->ticket, &reply, error))
        return FALSE;
    if (reply.has_failed)
        batch_note_fault(batch, fault_of(reply.text));
    else if (!parse_words(reply.text, batch->words) || batch->words->len != oldest->words)
        return tcl_reject(self->tcl, reply.text, error);
    batch_finish(batch);
    return TRUE;
}

static gboolean wait(DebugPort *port, Batch *batch, GError **error)
{
    while (!batch->is_done)
        if (!finish_oldest((OpenocdPort *)port, error))
            return FALSE;
    return TRUE;
}

static gboolean recover(DebugPort *port, GError **error)
{
    OpenocdPort *self = (OpenocdPort *)port;
    while (self->pending.length) /* so that they are timed as they end */
        if (!finish_oldest(self, error))
            return FALSE;
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < self->buses->len; i++) {
        const OpenocdBus *bus = &g_array_index(self->buses, OpenocdBus, i);
        if (bus->route->recover)
            bus->route->recover(bus, text);
    }
    g_auto(TclReply) reply = {0};
    return text->len == 0 || tcl_try(self->tcl, &reply, error, "%s", text->str);
}

/* One look at each core brings OpenOCD up to date, even if its polling stays off. */
static void openocd_port_free(DebugPort *port)
{
    OpenocdPort *self = (OpenocdPort *)port;
    g_autoptr(GString) text = g_string_new(self->was_polling ? "poll on\n" : "");
    for (guint i = 0; i < self->buses->len; i++) {
        OpenocdBus *bus = &g_array_index(self->buses, OpenocdBus, i);
        g_string_append_printf(text, "catch {%s arp_poll}\n", bus->target);
        g_free(bus->target);
        g_free(bus->via);
    }
    tcl_close(self->tcl, text->len ? text->str : NULL);
    g_queue_clear_full(&self->pending, g_free);
    g_array_unref(self->buses);
    g_free(self);
}

/* `poll` prints its setting first, and may then fail on the current target. */
static gboolean stop_polling(OpenocdPort *self, GError **error)
{
    g_auto(TclReply) setting = {0};
    if (!tcl_try(self->tcl, &setting, error, "poll"))
        return FALSE;
    self->was_polling = !strstr(setting.text, "polling: off");
    g_autofree char *result = tcl_ask(self->tcl, error, "poll off");
    return result != NULL;
}

DebugPort *openocd_port_open(Tcl *tcl, GError **error)
{
    OpenocdPort *self = g_new(OpenocdPort, 1);
    *self = (OpenocdPort){{.submit = submit,
                           .wait = wait,
                           .recover = recover,
                           .free = openocd_port_free,
                           .slice_us = SLICE_MICROSECONDS},
                          tcl,
                          g_array_new(FALSE, FALSE, sizeof(OpenocdBus))};
    if (stop_polling(self, error))
        return &self->port;
    openocd_port_free(&self->port);
    return NULL;
}

Tcl *openocd_port_tcl(DebugPort *port)
{
    return port->submit == submit ? ((OpenocdPort *)port)->tcl : NULL;
}

OpenocdBus *openocd_port_bus(DebugPort *port, guint index)
{
    GArray *buses = ((OpenocdPort *)port)->buses;
    return index < buses->len ? &g_array_index(buses, OpenocdBus, index) : NULL;
}

gboolean openocd_check_solitude(Tcl *tcl, GError **error)
{
    guint32 serves_rtt = 0;
    return tcl_ask_number(tcl, &serves_rtt, error, "expr {" SERVES_RTT "}") &&
           (!serves_rtt || fail(error,
                                "%s serves RTT, whose reads would get between those of mcuperf.\n"
                                "Start it again without `rtt start`.",
                                tcl_name(tcl)));
}

gboolean openocd_port_add_bus(DebugPort *port, const OpenocdBus *bus, guint *index, GError **error)
{
    OpenocdPort *self = (OpenocdPort *)port;
    OpenocdBus copy = *bus;
    copy.target = g_strdup(bus->target);
    copy.via = g_strdup(bus->via);
    if (index)
        *index = self->buses->len;
    g_array_append_val(self->buses, copy);
    g_auto(TclReply) reply = {0};
    return (!bus->route->needs_solitude || openocd_check_solitude(self->tcl, error)) &&
           tcl_try(self->tcl, &reply, error, "%s arp_poll", bus->target);
}
