#include "probe/hid.h"

#include <hidapi.h>

#include "probe/usb.h"

enum { LARGEST_REPORT_BYTES = 1024 };

typedef struct {
    Pipe pipe;
    hid_device *device;
    guint8 report[LARGEST_REPORT_BYTES];
} HidPipe;

/* A report has its full size, behind its number. */
static gboolean send_report(Pipe *pipe, const guint8 *bytes, gsize size, GError **error)
{
    guint8 report[1 + LARGEST_REPORT_BYTES] = {0};
    transcript_note(pipe->transcript, TRUE, bytes, size);
    memcpy(report + 1, bytes, MIN(size, pipe->packet_bytes));
    return hid_write(((HidPipe *)pipe)->device, report, 1 + pipe->packet_bytes) >= 0 ||
           fail_as_unplugged(error);
}

/* The system keeps reads queued. */
static gboolean receive(Pipe *pipe, Cursor *bytes, guint timeout_ms, GError **error)
{
    HidPipe *self = (HidPipe *)pipe;
    int size = hid_read_timeout(self->device, self->report, sizeof self->report, (int)timeout_ms);
    if (size < 0) /* a signal interrupts the wait, and only a second failure means more */
        size = hid_read_timeout(self->device, self->report, sizeof self->report, (int)timeout_ms);
    *bytes = cursor_over(self->report, (gsize)MAX(size, 0));
    transcript_note(pipe->transcript, FALSE, bytes->at, cursor_left(bytes));
    return size >= 0 || fail_as_unplugged(error);
}

static gboolean expect(Pipe *pipe, guint size, GError **error)
{
    (void)error;
    pipe->packet_bytes = MIN(size, LARGEST_REPORT_BYTES);
    return TRUE;
}

static void hid_pipe_free(Pipe *pipe)
{
    hid_close(((HidPipe *)pipe)->device);
    g_free(pipe);
}

Pipe *hid_pipe_open(const char *path, guint report_bytes, const char *name, GError **error)
{
    hid_device *device = hid_open_path(path);
    if (!device) { /* hidapi gives no reason, and any number of programs can have one open */
        fail_to_open(name, LIBUSB_ERROR_ACCESS, error);
        return NULL;
    }
    HidPipe *self = g_new(HidPipe, 1);
    *self = (HidPipe){{send_report, receive, expect, hid_pipe_free, report_bytes}, device};
    return &self->pipe;
}
