#include "probe/usb.h"

#include "util/error.h"

enum { QUEUED_READS = 32, LAST_WRITES_MS = 200 };

typedef struct {
    struct libusb_transfer *transfer;
    gboolean is_queued;
} Read;

typedef struct {
    Pipe pipe;
    libusb_context *context;
    libusb_device_handle *handle;
    UsbInterface interface;
    Read reads[QUEUED_READS];
    guint next;    /* the read that will finish first */
    gboolean lent; /* the caller has the bytes of the one before it */
    GPtrArray *writes;
    enum libusb_transfer_status write_status; /* of the first that failed */
} UsbPipe;

gboolean fail_as_silent(GError **error)
{
    return fail(error, "the probe has stopped answering.\nUnplug it, and plug it in again.");
}

gboolean fail_as_unplugged(GError **error)
{
    return fail(error, "the probe was unplugged, or its chip went into deep sleep.");
}

gboolean fail_to_open(const char *name, int reason, GError **error)
{
    if (reason == LIBUSB_ERROR_ACCESS)
        return fail(error,
                    "no permission to open %s.\nCopy lib/udev/rules.d/60-mcuperf.rules, from where "
                    "mcuperf is installed, to "
                    "/etc/udev/rules.d, and plug the probe in again.",
                    name);
    if (reason == LIBUSB_ERROR_BUSY)
        return fail(error,
                    "%s is held by another program.\nClose OpenOCD, pyOCD or the IDE's debugger.",
                    name);
    return fail(error, "cannot open %s: %s.", name, libusb_strerror(reason));
}

static gboolean check(int result, GError **error)
{
    if (result == LIBUSB_ERROR_NO_DEVICE)
        return fail_as_unplugged(error);
    return result >= 0 || fail(error, "USB failed: %s.", libusb_strerror(result));
}

static gboolean check_status(enum libusb_transfer_status status, GError **error)
{
    return status == LIBUSB_TRANSFER_COMPLETED ||
           check(status == LIBUSB_TRANSFER_NO_DEVICE ? LIBUSB_ERROR_NO_DEVICE : LIBUSB_ERROR_IO,
                 error);
}

/* Returns FALSE once the deadline has passed. */
static gboolean handle_events(UsbPipe *self, gint64 deadline)
{
    gint64 left = deadline - g_get_monotonic_time();
    struct timeval timeout = {left / G_USEC_PER_SEC, left % G_USEC_PER_SEC};
    if (left > 0)
        libusb_handle_events_timeout_completed(self->context, &timeout, NULL);
    return left > 0;
}

static gint64 deadline_in(guint milliseconds)
{
    return g_get_monotonic_time() + (gint64)milliseconds * 1000;
}

static void LIBUSB_CALL write_finished(struct libusb_transfer *transfer)
{
    UsbPipe *self = transfer->user_data;
    if (self->write_status == LIBUSB_TRANSFER_COMPLETED)
        self->write_status = transfer->status;
    g_ptr_array_remove(self->writes, transfer);
}

static void transfer_free(gpointer transfer)
{
    g_free(((struct libusb_transfer *)transfer)->buffer);
    libusb_free_transfer(transfer);
}

static gboolean send_bytes(Pipe *pipe, const guint8 *bytes, gsize size, GError **error)
{
    UsbPipe *self = (UsbPipe *)pipe;
    transcript_note(pipe->transcript, TRUE, bytes, size);
    struct libusb_transfer *transfer = libusb_alloc_transfer(0);
    libusb_fill_bulk_transfer(transfer, self->handle, self->interface.out, g_memdup2(bytes, size),
                              (int)size, write_finished, self, 0);
    if (!check(libusb_submit_transfer(transfer), error)) {
        transfer_free(transfer);
        return FALSE;
    }
    g_ptr_array_add(self->writes, transfer);
    return TRUE;
}

static void LIBUSB_CALL read_finished(struct libusb_transfer *transfer)
{
    ((Read *)transfer->user_data)->is_queued = FALSE;
}

static gboolean queue_read(Read *read, GError **error)
{
    return read->is_queued = check(libusb_submit_transfer(read->transfer), error);
}

static gboolean receive(Pipe *pipe, Cursor *bytes, guint timeout_ms, GError **error)
{
    UsbPipe *self = (UsbPipe *)pipe;
    *bytes = (Cursor){0};
    if (self->lent &&
        !queue_read(&self->reads[(self->next + QUEUED_READS - 1) % QUEUED_READS], error))
        return FALSE;
    Read *read = &self->reads[self->next];
    gint64 deadline = deadline_in(timeout_ms);
    while (read->is_queued && self->write_status == LIBUSB_TRANSFER_COMPLETED &&
           handle_events(self, deadline))
        continue;
    self->lent = !read->is_queued;
    if (read->is_queued)
        return check_status(self->write_status, error);
    self->next = (self->next + 1) % QUEUED_READS;
    *bytes = cursor_over(read->transfer->buffer, (gsize)read->transfer->actual_length);
    transcript_note(pipe->transcript, FALSE, bytes->at, cursor_left(bytes));
    return check_status(read->transfer->status, error);
}

static void drop_reads(UsbPipe *self)
{
    for (guint i = 0; i < QUEUED_READS; i++)
        if (self->reads[i].is_queued)
            libusb_cancel_transfer(self->reads[i].transfer);
    for (guint i = 0; i < QUEUED_READS; i++) {
        while (self->reads[i].is_queued)
            handle_events(self, deadline_in(PROBE_PATIENCE_MS));
        g_clear_pointer(&self->reads[i].transfer, transfer_free);
    }
    self->next = 0;
    self->lent = FALSE;
}

static gboolean expect(Pipe *pipe, guint size, GError **error)
{
    UsbPipe *self = (UsbPipe *)pipe;
    drop_reads(self);
    for (Read *read = self->reads; read < self->reads + QUEUED_READS; read++) {
        read->transfer = libusb_alloc_transfer(0);
        libusb_fill_bulk_transfer(read->transfer, self->handle, self->interface.in, g_malloc(size),
                                  (int)size, read_finished, read, 0);
        if (!queue_read(read, error))
            return FALSE;
    }
    return TRUE;
}

static void usb_pipe_free(Pipe *pipe)
{
    UsbPipe *self = (UsbPipe *)pipe;
    gint64 deadline = deadline_in(LAST_WRITES_MS);
    while (self->writes->len && handle_events(self, deadline))
        continue;
    for (guint i = 0; i < self->writes->len; i++)
        libusb_cancel_transfer(self->writes->pdata[i]);
    while (self->writes->len)
        handle_events(self, deadline_in(PROBE_PATIENCE_MS));
    drop_reads(self);
    libusb_release_interface(self->handle, self->interface.number);
    libusb_close(self->handle);
    g_ptr_array_unref(self->writes);
    g_free(self);
}

Pipe *usb_pipe_open(libusb_context *context, const UsbInterface *interface, const char *name,
                    GError **error)
{
    libusb_device_handle *handle = NULL;
    int result = libusb_open(interface->device, &handle);
    if (result == 0) {
        /* Linux takes an FTDI chip for a serial port, and gets it back afterwards. */
        libusb_set_auto_detach_kernel_driver(handle, 1);
        result = libusb_claim_interface(handle, interface->number);
        if (result != 0)
            libusb_close(handle);
    }
    if (result != 0) {
        fail_to_open(name, result, error);
        return NULL;
    }
    UsbPipe *self = g_new(UsbPipe, 1);
    *self = (UsbPipe){{send_bytes, receive, expect, usb_pipe_free, interface->packet_bytes},
                      context,
                      handle,
                      *interface,
                      .writes = g_ptr_array_new_with_free_func(transfer_free)};
    return &self->pipe;
}

int usb_control(Pipe *pipe, guint8 type, guint8 request, guint16 value, guint16 index,
                guint8 *bytes, guint16 size, GError **error)
{
    int result = libusb_control_transfer(((UsbPipe *)pipe)->handle, type, request, value, index,
                                         bytes, size, PROBE_PATIENCE_MS);
    return check(result, error) ? result : -1;
}
