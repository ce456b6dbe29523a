#include "probe/tcl.h"

#include <string.h>

#include "util/error.h"
#include "util/text.h"

enum { END = 0x1A, TELNET_COMMAND = 0xFF };
enum { PATIENCE_MS = 5000, PARTING_MS = 200, MOST_REPLY_BYTES = 4 << 20, MOST_SHOWN_BYTES = 200 };

/* The port does not tell an error from a result, so each reply is made to start with this mark, its
 * ticket and a status. `capture` is what keeps OpenOCD from polling between two commands. */
#define REPLY_MARK "mcuperf "
#define NOTICE_MARK "type target_"
#define ENVELOPE                                                                                   \
    "apply {{} {set log [capture {set failed [catch {%s} result]; list}]; "                        \
    "if {$failed} {set failed 1; set result $log$result}; "                                        \
    "return -code %s \"" REPLY_MARK "%u $failed $result\"}}\x1a"

/* OpenOCD copies each result to its console, but for that of a script that ends with the code
 * `exit`. Only this release does nothing else about that code: later ones hang up. */
#define QUIET_VERSION " 0.12.0"

#define WHICH_PORT "Name the port that OpenOCD lists \"for tcl connections\" when it starts."

struct Tcl {
    Link *link;
    char *source, *name;
    Transcript *transcript;
    GByteArray *input;
    GHashTable *replies; /* by ticket: a status, a space and the text */
    guint sent, received;
    gboolean is_quiet, is_broken;
};

void tcl_reply_clear(TclReply *reply)
{
    g_clear_pointer(&reply->text, g_free);
}

const char *tcl_name(const Tcl *self)
{
    return self->name;
}

char *tcl_quote(const char *text)
{
    GString *word = g_string_new(*text ? "" : "{}");
    for (; *text; text++)
        g_string_append_printf(
            word, g_ascii_isalnum(*text) || strchr("._/", *text) ? "%c" : "\\x%02x", (guint8)*text);
    return g_string_free(word, FALSE);
}

static char *shown(const char *text, gsize size)
{
    return text_printable(text, (gssize)MIN(size, MOST_SHOWN_BYTES), "");
}

static gboolean reject(Tcl *self, const char *text, gsize size, GError **error)
{
    self->is_broken = TRUE;
    g_autofree char *sample = shown(text, size);
    if (self->received)
        return fail(error,
                    "%s sent a reply that makes no sense: \"%s\".\n"
                    "Restart it. mcuperf needs version 0.12 or later.",
                    self->name, sample);
    const char *address = strchr(self->source, ':') + 1;
    if (size && (*text == '+' || *text == '$'))
        return fail(error,
                    "%s is a GDB port, and connecting to it may have halted the core.\n" WHICH_PORT
                    " --resume starts the core again.",
                    address);
    if (size && (guint8)*text == TELNET_COMMAND)
        return fail(error, "%s is a telnet port.\n" WHICH_PORT, address);
    return fail(error, "%s is not OpenOCD's Tcl port: it says \"%s\".\n" WHICH_PORT, address,
                sample);
}

gboolean tcl_reject(Tcl *self, const char *reply, GError **error)
{
    return reject(self, reply, strlen(reply), error);
}

static gboolean lose(Tcl *self, const char *how, GError **error)
{
    self->is_broken = TRUE;
    return fail(error, "%s %s.\n%s", self->name, how,
                self->received ? "Look at its output, and restart it."
                               : "It may be busy, or this may be another port, such as GDB's, "
                                 "which halts the core.\n" WHICH_PORT);
}

static gboolean check_whole(const Tcl *self, GError **error)
{
    return !self->is_broken || fail(error, "%s no longer answers.", self->name);
}

static gboolean transmit(Tcl *self, const char *script, guint timeout_ms)
{
    self->sent++;
    g_autofree char *request =
        g_strdup_printf(ENVELOPE, script, self->is_quiet ? "exit" : "ok", self->sent);
    gsize size = strlen(request);
    transcript_note(self->transcript, TRUE, (const guint8 *)request, size);
    return self->link->send(self->link, (const guint8 *)request, size, timeout_ms, NULL);
}

gboolean tcl_send(Tcl *self, const char *script, guint *ticket, GError **error)
{
    *ticket = self->sent + 1;
    return check_whole(self, error) &&
           (transmit(self, script, PATIENCE_MS) || lose(self, "has closed the connection", error));
}

static gboolean may_start_with(const char *text, gsize size, const char *start)
{
    return memcmp(text, start, MIN(size, strlen(start))) == 0;
}

/* Takes the first message from the input, if it is all there. What cannot become one is rejected at
 * once, since the other side may never end it. */
static gboolean take_message(Tcl *self, gboolean *took, GError **error)
{
    const char *text = (const char *)self->input->data;
    const char *end = memchr(text, END, self->input->len);
    gsize size = end ? (gsize)(end - text) : self->input->len;
    g_autofree char *start = g_strdup_printf(REPLY_MARK "%u ", self->received + 1);
    gsize skipped = strlen(start);
    gboolean is_reply = may_start_with(text, size, start);
    if ((!is_reply && !may_start_with(text, size, NOTICE_MARK)) || size > MOST_REPLY_BYTES)
        return reject(self, text, size, error);
    *took = end != NULL;
    if (!end)
        return TRUE;
    if (is_reply && (size < skipped + 2 || memchr(text, 0, size) || !strchr("01", text[skipped]) ||
                     text[skipped + 1] != ' ' || self->received == self->sent))
        return reject(self, text, size, error);
    if (is_reply)
        g_hash_table_insert(self->replies, GUINT_TO_POINTER(++self->received),
                            g_strndup(text + skipped, size - skipped));
    g_byte_array_remove_range(self->input, 0, (guint)size + 1);
    return TRUE;
}

static gboolean read_more(Tcl *self, gint64 deadline, GError **error)
{
    gint64 left_ms = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
    if (left_ms <= 0)
        return lose(self, self->received ? "has stopped answering" : "does not answer", error);
    guint had = self->input->len;
    if (self->link->read(self->link, self->input, (guint)left_ms, NULL) != LINK_OPEN)
        return lose(self, "has closed the connection", error);
    if (self->input->len > had)
        transcript_note(self->transcript, FALSE, self->input->data + had, self->input->len - had);
    return TRUE;
}

gboolean tcl_receive(Tcl *self, guint ticket, TclReply *reply, GError **error)
{
    if (!check_whole(self, error))
        return FALSE;
    gint64 deadline = g_get_monotonic_time() + PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
    const char *kept = NULL;
    while (!(kept = g_hash_table_lookup(self->replies, GUINT_TO_POINTER(ticket)))) {
        gboolean took = FALSE;
        if ((self->input->len && !take_message(self, &took, error)) ||
            (!took && !read_more(self, deadline, error)))
            return FALSE;
    }
    *reply = (TclReply){kept[0] == '1', g_strdup(kept + 2)};
    g_hash_table_remove(self->replies, GUINT_TO_POINTER(ticket));
    return TRUE;
}

G_GNUC_PRINTF(4, 0)
static gboolean run(Tcl *self, TclReply *reply, GError **error, const char *format, va_list values)
{
    g_autofree char *script = g_strdup_vprintf(format, values);
    guint ticket = 0;
    return tcl_send(self, script, &ticket, error) && tcl_receive(self, ticket, reply, error);
}

gboolean tcl_try(Tcl *self, TclReply *reply, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    gboolean ran = run(self, reply, error, format, values);
    va_end(values);
    return ran;
}

G_GNUC_PRINTF(3, 0)
static char *ask(Tcl *self, GError **error, const char *format, va_list values)
{
    g_auto(TclReply) reply = {0};
    if (!run(self, &reply, error, format, values))
        return NULL;
    if (!reply.has_failed)
        return g_steal_pointer(&reply.text);
    g_strstrip(g_strdelimit(reply.text, "\n", ' '));
    g_autofree char *said = shown(reply.text, strlen(reply.text));
    (void)fail(error,
               "%s refused a command: \"%s\".\nLook at its output. mcuperf needs version 0.12 or "
               "later.",
               self->name, said);
    return NULL;
}

char *tcl_ask(Tcl *self, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *result = ask(self, error, format, values);
    va_end(values);
    return result;
}

gboolean tcl_ask_number(Tcl *self, guint32 *number, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *result = ask(self, error, format, values);
    va_end(values);
    if (!result)
        return FALSE;
    gboolean is_hex = g_str_has_prefix(g_strstrip(result), "0x");
    guint64 value = 0;
    if (!g_ascii_string_to_unsigned(result + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, G_MAXUINT32,
                                    &value, NULL))
        return tcl_reject(self, result, error);
    *number = (guint32)value;
    return TRUE;
}

static gboolean connect_to(Tcl *self, const char *address, GError **error)
{
    g_autoptr(GError) cause = NULL;
    self->link = link_open(self->source, &(LinkOptions){0}, &cause);
    if (self->link)
        return TRUE;
    if (cause->code == ERROR_USAGE)
        return fail_usage(error, "--from: 'openocd:%s' is not openocd:HOST:PORT.", address);
    return fail(error,
                "cannot reach OpenOCD at %.*s\nStart it, as in: openocd -f interface/PROBE.cfg -f "
                "target/CHIP.cfg",
                (int)strcspn(cause->message + strlen("tcp:"), "\n"),
                cause->message + strlen("tcp:"));
}

Tcl *tcl_open(const char *address, Transcript *transcript, GError **error)
{
    Tcl *self = g_new(Tcl, 1);
    *self = (Tcl){.source = g_strconcat("tcp:", address, NULL),
                  .name = g_strconcat("OpenOCD at ", address, NULL),
                  .transcript = transcript,
                  .input = g_byte_array_new(),
                  .replies = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autofree char *version =
        connect_to(self, address, error) ? tcl_ask(self, error, "version") : NULL;
    if (!version) {
        tcl_close(self, NULL);
        return NULL;
    }
    self->is_quiet = g_str_has_suffix(version, QUIET_VERSION);
    return self;
}

void tcl_close(Tcl *self, const char *last_script)
{
    g_auto(TclReply) reply = {0};
    if (last_script && !tcl_try(self, &reply, NULL, "%s", last_script)) {
        link_free(self->link);
        self->link = link_open(self->source, &(LinkOptions){0}, NULL);
        if (self->link)
            transmit(self, last_script, PARTING_MS);
    }
    g_clear_pointer(&self->link, link_free);
    g_byte_array_unref(self->input);
    g_hash_table_unref(self->replies);
    g_free(self->source);
    g_free(self->name);
    g_free(self);
}
