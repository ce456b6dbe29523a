/* Links over GIO streams: the common part, and tcp: and file:. */
#include <gio/gnetworking.h>

#include "link/kinds.h"
#include "util/error.h"

enum { READ_BYTES = 64 * 1024, CONNECT_SECONDS = 10 };
enum { SEND_BYTES = 4096 }; /* a pipe that says it has room blocks on more */

typedef struct {
    Link link;
    Streams streams;
    GCancellable *cancel;
    gboolean reading;
    GAsyncResult *result;
} StreamLink;

static void keep_result(GObject *source, GAsyncResult *result, gpointer data)
{
    (void)source;
    ((StreamLink *)data)->result = g_object_ref(result);
}

static gboolean raise_flag(gpointer flag)
{
    *(gboolean *)flag = TRUE;
    return G_SOURCE_CONTINUE;
}

static void await_result(StreamLink *self, guint timeout_ms)
{
    gboolean late = FALSE;
    guint timer = g_timeout_add(timeout_ms, raise_flag, &late);
    while (!self->result && !late)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
}

static LinkStatus read_stream(Link *link, GByteArray *bytes, guint timeout_ms, GError **error)
{
    StreamLink *self = (StreamLink *)link;
    Streams *streams = &self->streams;
    if (!self->reading)
        g_input_stream_read_bytes_async(streams->input, READ_BYTES, G_PRIORITY_DEFAULT,
                                        self->cancel, keep_result, self);
    await_result(self, timeout_ms);
    self->reading = !self->result;
    if (self->reading)
        return LINK_OPEN;

    g_autoptr(GAsyncResult) result = g_steal_pointer(&self->result);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) piece = g_input_stream_read_bytes_finish(streams->input, result, &cause);
    /* A peer that closes without having read our commands resets the connection. */
    if (!piece && !g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED)) {
        (void)fail(error, "the link failed: %s.", cause->message);
        return LINK_FAILED;
    }
    if (!piece || g_bytes_get_size(piece) == 0)
        return !streams->check_end || streams->check_end(streams->owner, error) ? LINK_ENDED
                                                                                : LINK_FAILED;
    g_byte_array_append(bytes, g_bytes_get_data(piece, NULL), (guint)g_bytes_get_size(piece));
    return LINK_OPEN;
}

static void write_stream(Link *link, const guint8 *bytes, gsize count)
{
    GOutputStream *output = ((StreamLink *)link)->streams.output;
    g_pollable_output_stream_write_nonblocking(G_POLLABLE_OUTPUT_STREAM(output), bytes, count, NULL,
                                               NULL);
}

static gboolean raise_flag_when_ready(GObject *stream, gpointer flag)
{
    (void)stream;
    return raise_flag(flag);
}

static void await_room(GPollableOutputStream *output, const gboolean *late)
{
    gboolean ready = FALSE;
    g_autoptr(GSource) source = g_pollable_output_stream_create_source(output, NULL);
    g_source_set_callback(source, G_SOURCE_FUNC(raise_flag_when_ready), &ready, NULL);
    g_source_attach(source, NULL);
    while (!ready && !*late)
        g_main_context_iteration(NULL, TRUE);
    g_source_destroy(source);
}

static gboolean send_stream(Link *link, const guint8 *bytes, gsize count, guint timeout_ms,
                            GError **error)
{
    GPollableOutputStream *output = G_POLLABLE_OUTPUT_STREAM(((StreamLink *)link)->streams.output);
    g_autoptr(GError) cause = NULL;
    gboolean late = FALSE;
    guint timer = g_timeout_add(timeout_ms, raise_flag, &late);
    gsize sent = 0;
    while (sent < count && !late && !cause) {
        gssize taken = g_pollable_output_stream_write_nonblocking(
            output, bytes + sent, MIN(count - sent, SEND_BYTES), NULL, &cause);
        sent += (gsize)MAX(taken, 0);
        if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK)) {
            g_clear_error(&cause);
            await_room(output, &late);
        }
    }
    g_source_remove(timer);
    return sent == count || fail(error, "the link failed: %s.",
                                 cause ? cause->message : "the other side takes no more data");
}

static void free_stream(Link *link)
{
    StreamLink *self = (StreamLink *)link;
    g_cancellable_cancel(self->cancel);
    if (self->streams.finish)
        self->streams.finish(self->streams.owner);
    if (self->reading) {
        await_result(self, 100);
        /* A read from a named pipe cannot be cancelled, and it still refers to the link. */
        if (!self->result)
            return;
    }
    g_clear_object(&self->result);
    g_clear_object(&self->cancel);
    g_clear_object(&self->streams.input);
    g_clear_object(&self->streams.output);
    g_clear_object(&self->streams.owner);
    g_free(self);
}

Link *stream_link_new(const Streams *streams)
{
    StreamLink *self = g_new0(StreamLink, 1);
    self->link = (Link){.read = read_stream,
                        .write = streams->output ? write_stream : NULL,
                        .send = streams->output ? send_stream : NULL,
                        .free = free_stream};
    self->streams = *streams;
    self->cancel = g_cancellable_new();
    return &self->link;
}

Link *tcp_link_open(const char *target, GError **error)
{
    g_autoptr(GSocketConnectable) address = g_network_address_parse(target, 0, NULL);
    if (!address || g_network_address_get_port(G_NETWORK_ADDRESS(address)) == 0) {
        (void)fail_usage(error, "--from: 'tcp:%s' is not tcp:HOST:PORT.", target);
        return NULL;
    }
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_socket_client_set_enable_proxy(client, FALSE);
    g_socket_client_set_timeout(client, CONNECT_SECONDS);
    g_autoptr(GError) cause = NULL;
    GSocketConnection *connection = g_socket_client_connect(client, address, NULL, &cause);
    if (!connection) {
        (void)fail(error, "tcp:%s: %s.\nCheck that the server is running, and on that port.",
                   target, cause->message);
        return NULL;
    }
    GSocket *socket = g_socket_connection_get_socket(connection);
    g_socket_set_timeout(socket, 0);
    /* A small request must not wait for the acknowledgement of the one before. */
    g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
    GIOStream *both = G_IO_STREAM(connection);
    return stream_link_new(&(Streams){.input = g_object_ref(g_io_stream_get_input_stream(both)),
                                      .output = g_object_ref(g_io_stream_get_output_stream(both)),
                                      .owner = G_OBJECT(connection)});
}

Link *file_link_open(const char *path, GError **error)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GError) cause = NULL;
    GFileInputStream *input = g_file_read(file, NULL, &cause);
    if (!input) {
        (void)fail(error, "%s.", cause->message);
        return NULL;
    }
    Link *link = stream_link_new(&(Streams){.input = G_INPUT_STREAM(input)});
    link->is_saved = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return link;
}
