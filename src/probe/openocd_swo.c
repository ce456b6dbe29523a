#include "probe/openocd_swo.h"

#include <string.h>

#include "util/cursor.h"
#include "util/error.h"
#include "util/text.h"

enum { END = 0x1A, PATIENCE_MS = 5000, MOST_MESSAGE_BYTES = 1 << 20, MOST_SHOWN_BYTES = 200 };
/* OpenOCD asks such a probe for one packet a millisecond, and the smallest holds 60 bytes. */
enum { CMSIS_DAP_CAPACITY = 40000 };
#define TRACE_MARK "type target_trace data "

/* OpenOCD cannot delete an object, so one that is made here stays, and is found the next time. */
#define FIND_OBJECT                                                                                \
    "set found {}; foreach name [tpiu names] {"                                                    \
    "if {$found eq {} && [$name cget -baseaddr] == 0xE0040000} {set found $name}}; set found"
#define OWN_OBJECT "mcuperf.tpiu"
#define MAKE_OBJECT "tpiu create " OWN_OBJECT " -dap [lindex [dap names] 0] -ap-num 0"

static const char *const settings[] = {"-protocol", "-formatter", "-traceclk", "-pin-freq",
                                       "-output"};

typedef struct {
    SwoReceiver receiver;
    Tcl *tcl;
    char *source;
    char *object;   /* as a Tcl word; NULL until it is taken */
    GString *found; /* its settings, as arguments */
    Link *link;
    GByteArray *input;
} OpenocdSwo;

static gboolean refuse(const OpenocdSwo *self, const TclReply *reply, GError **error)
{
    g_strstrip(g_strdelimit(reply->text, "\n", ' '));
    g_autofree char *said =
        text_printable(reply->text, (gssize)MIN(strlen(reply->text), MOST_SHOWN_BYTES), "");
    return fail(error,
                "%s cannot capture SWO: \"%s\".\nIf its probe has an SWO input, try another "
                "--swo-baud. If not, wire the pin to a UART adapter, and add " USE_A_UART ".",
                tcl_name(self->tcl), said);
}

/* Gives NULL in `word` if there is none. An object that is enabled cannot be configured, even to
 * what it has already, and nothing else tells. */
static gboolean find_object(const OpenocdSwo *self, char **word, GError **error)
{
    g_autofree char *name = tcl_ask(self->tcl, error, FIND_OBJECT);
    if (!name || !*name)
        return name != NULL;
    g_autofree char *quoted = tcl_quote(name);
    g_auto(TclReply) reply = {0};
    if (!tcl_try(self->tcl, &reply, error, "%s configure -traceclk [%s cget -traceclk]", quoted,
                 quoted))
        return FALSE;
    if (reply.has_failed) {
        g_autofree char *shown = text_printable(name, -1, "");
        return fail(error,
                    "%s already has its SWO enabled.\nGive it the command `%s disable` first.",
                    tcl_name(self->tcl), shown);
    }
    *word = g_steal_pointer(&quoted);
    return TRUE;
}

static gboolean check(SwoReceiver *receiver, GError **error)
{
    g_autofree char *word = NULL;
    return find_object((OpenocdSwo *)receiver, &word, error);
}

static gboolean take_object(OpenocdSwo *self, GError **error)
{
    g_autofree char *word = NULL;
    g_auto(TclReply) made = {0};
    if (!find_object(self, &word, error) ||
        (!word && !tcl_try(self->tcl, &made, error, MAKE_OBJECT)))
        return FALSE;
    if (made.has_failed)
        return refuse(self, &made, error);
    word = word ? word : g_strdup(OWN_OBJECT);
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *value = tcl_ask(self->tcl, error, "%s cget %s", word, settings[i]);
        if (!value)
            return FALSE;
        g_autofree char *quoted = tcl_quote(value);
        g_string_append_printf(self->found, " %s %s", settings[i], quoted);
    }
    self->object = g_steal_pointer(&word);
    return TRUE;
}

static gboolean fail_as_gone(const OpenocdSwo *self, GError **error)
{
    return fail(error, "%s has stopped sending SWO.\nLook at its output, and restart it.",
                tcl_name(self->tcl));
}

static gboolean subscribe(OpenocdSwo *self, GError **error)
{
    static const guint8 request[] = "tcl_trace on\x1a";
    self->link = link_open(self->source, &(LinkOptions){0}, error);
    return self->link &&
           (self->link->send(self->link, request, sizeof request - 1, PATIENCE_MS, NULL) ||
            fail_as_gone(self, error));
}

static gboolean start(SwoReceiver *receiver, guint32 trace_hz, guint32 *baud, GError **error)
{
    OpenocdSwo *self = (OpenocdSwo *)receiver;
    g_auto(TclReply) reply = {0};
    if ((!self->object && !take_object(self, error)) || (!self->link && !subscribe(self, error)) ||
        !tcl_try(self->tcl, &reply, error,
                 "set unit %s; $unit disable; $unit configure -protocol uart -formatter off "
                 "-traceclk %u -pin-freq %u -output -; $unit enable",
                 self->object, trace_hz, *baud))
        return FALSE;
    if (reply.has_failed)
        return refuse(self, &reply, error);
    g_autofree char *adapter = tcl_ask(self->tcl, error, "adapter name");
    if (!adapter)
        return FALSE;
    receiver->capacity = g_str_has_prefix(adapter, "cmsis-dap") ? CMSIS_DAP_CAPACITY : 0;
    receiver->may_do_more = TRUE;
    return tcl_ask_number(self->tcl, baud, error, "%s cget -pin-freq", self->object);
}

static void take_message(Cursor message, GByteArray *bytes)
{
    const guint8 *mark = cursor_take(&message, strlen(TRACE_MARK));
    if (!mark || memcmp(mark, TRACE_MARK, strlen(TRACE_MARK)) != 0)
        return;
    for (const guint8 *digits = NULL; (digits = cursor_take(&message, 2));) {
        int high = g_ascii_xdigit_value((char)digits[0]);
        int low = g_ascii_xdigit_value((char)digits[1]);
        if (high >= 0 && low >= 0)
            g_byte_array_append(bytes, &(guint8){(guint8)(high << 4 | low)}, 1);
    }
}

/* OpenOCD does not pass on that its probe has overrun. */
static gboolean read_notices(SwoReceiver *receiver, GByteArray *bytes, guint timeout_ms,
                             gboolean *has_overrun, GError **error)
{
    OpenocdSwo *self = (OpenocdSwo *)receiver;
    *has_overrun = FALSE;
    if (self->link->read(self->link, self->input, timeout_ms, NULL) != LINK_OPEN)
        return fail_as_gone(self, error);
    Cursor in = cursor_over(self->input->data, self->input->len);
    for (const guint8 *end = NULL;
         cursor_left(&in) && (end = memchr(in.at, END, cursor_left(&in)));)
        take_message(cursor_split(&in, (guint64)(end + 1 - in.at)), bytes);
    g_byte_array_remove_range(self->input, 0, self->input->len - (guint)cursor_left(&in));
    return self->input->len < MOST_MESSAGE_BYTES || fail_as_gone(self, error);
}

static void stop(SwoReceiver *receiver)
{
    OpenocdSwo *self = (OpenocdSwo *)receiver;
    g_clear_pointer(&self->link, link_free);
    if (self->object)
        g_free(tcl_ask(self->tcl, NULL, "%s disable; %s configure%s", self->object, self->object,
                       self->found->str));
    g_clear_pointer(&self->object, g_free);
    g_string_truncate(self->found, 0);
}

static void free_receiver(SwoReceiver *receiver)
{
    OpenocdSwo *self = (OpenocdSwo *)receiver;
    g_string_free(self->found, TRUE);
    g_byte_array_unref(self->input);
    g_free(self->source);
    g_free(self);
}

SwoReceiver *openocd_swo_new(Tcl *tcl, const char *address)
{
    OpenocdSwo *self = g_new(OpenocdSwo, 1);
    *self = (OpenocdSwo){{check, start, read_notices, stop, free_receiver},
                         tcl,
                         g_strconcat("tcp:", address, NULL),
                         .found = g_string_new(""),
                         .input = g_byte_array_new()};
    return &self->receiver;
}
