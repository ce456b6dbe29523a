/* The part of libusb that moves data. libusb_error_name() and libusb_strerror() need no device,
 * and are left to the real library. */
#include <stdlib.h>
#include <string.h>

#include "libusb_handle.h"

/* libusb's own timeout for calls that name none. */
#define DEFAULT_WAIT (60 * SECOND)

/* A libusb_transfer ends in an array of open length, so it follows this in memory. */
static struct libusb_transfer *transfer_of(Request *request)
{
    return (struct libusb_transfer *)(request + 1);
}

static Request *request_of(struct libusb_transfer *transfer)
{
    return (Request *)transfer - 1;
}

/* Fills in the probe and the pipe. */
static int route(Request *request, const libusb_device_handle *handle, uint8_t endpoint)
{
    Probe *probe = handle->probe;
    const Product *product = probe->product;
    request->probe = probe;
    request->pipe = PIPE_CONTROL;
    if (endpoint == 0)
        return request->length >= LIBUSB_CONTROL_SETUP_SIZE ? 0 : LIBUSB_ERROR_INVALID_PARAM;
    for (uint8_t i = 0; i < product->interface_count; i++) {
        if (!memchr(product->interfaces[i].endpoints, endpoint, 2))
            continue;
        if (i != product->debug_interface || !product->firmware)
            request->pipe = PIPE_UNSERVED;
        else
            request->pipe = endpoint & LIBUSB_ENDPOINT_IN ? PIPE_IN : PIPE_OUT;
        if (bus_unplugged())
            return LIBUSB_ERROR_NO_DEVICE;
        return probe->claimed_by[i] == handle ? LIBUSB_SUCCESS : LIBUSB_ERROR_IO;
    }
    return LIBUSB_ERROR_NOT_FOUND;
}

static int error_of(const Request *request)
{
    switch (request->status) {
    case LIBUSB_TRANSFER_COMPLETED:
        return LIBUSB_SUCCESS;
    case LIBUSB_TRANSFER_TIMED_OUT:
        return LIBUSB_ERROR_TIMEOUT;
    case LIBUSB_TRANSFER_STALL:
        return LIBUSB_ERROR_PIPE;
    case LIBUSB_TRANSFER_NO_DEVICE:
        return LIBUSB_ERROR_NO_DEVICE;
    case LIBUSB_TRANSFER_OVERFLOW:
        return LIBUSB_ERROR_OVERFLOW;
    default:
        return LIBUSB_ERROR_IO;
    }
}

EXPORT int libusb_control_transfer(libusb_device_handle *handle, uint8_t type, uint8_t code,
                                   uint16_t value, uint16_t index, unsigned char *data,
                                   uint16_t length, unsigned int timeout)
{
    size_t size = LIBUSB_CONTROL_SETUP_SIZE + length;
    g_autofree uint8_t *buffer = g_malloc0(size);
    libusb_fill_control_setup(buffer, type, code, value, index, length);
    Request request = {handle->probe, PIPE_CONTROL, buffer, size};
    bus_transfer(&request, timeout);
    if (request.actual)
        memcpy(data, buffer + LIBUSB_CONTROL_SETUP_SIZE, request.actual);
    int error = error_of(&request);
    return error ? error : (int)request.actual;
}

EXPORT int libusb_bulk_transfer(libusb_device_handle *handle, unsigned char endpoint,
                                unsigned char *data, int length, int *actual, unsigned int timeout)
{
    Request request = {.length = (size_t)length};
    request.buffer = data;
    int error = route(&request, handle, endpoint);
    if (!error) {
        bus_transfer(&request, timeout);
        error = error_of(&request);
    }
    if (actual)
        *actual = (int)request.actual;
    return error;
}

EXPORT int libusb_interrupt_transfer(libusb_device_handle *handle, unsigned char endpoint,
                                     unsigned char *data, int length, int *actual,
                                     unsigned int timeout)
{
    return libusb_bulk_transfer(handle, endpoint, data, length, actual, timeout);
}

EXPORT struct libusb_transfer *libusb_alloc_transfer(int iso_packets)
{
    (void)iso_packets;
    return transfer_of(g_malloc0(sizeof(Request) + sizeof(struct libusb_transfer)));
}

EXPORT void libusb_free_transfer(struct libusb_transfer *transfer)
{
    if (!transfer)
        return;
    Request *request = request_of(transfer);
    if (request->in_flight) {
        log_line(clock_now(), "hazard transfer freed in flight");
        g_queue_remove(&transfer->dev_handle->in_flight, request);
        bus_forget(request);
    }
    if (transfer->flags & LIBUSB_TRANSFER_FREE_BUFFER)
        free(transfer->buffer);
    g_free(request);
}

void handle_drop_transfers(libusb_device_handle *handle)
{
    if (handle->in_flight.head)
        log_line(clock_now(), "hazard device closed with transfers in flight");
    while (handle->in_flight.head)
        bus_forget(g_queue_pop_head(&handle->in_flight));
}

static void call_back(Request *request)
{
    struct libusb_transfer *transfer = transfer_of(request);
    bool free_after = transfer->flags & LIBUSB_TRANSFER_FREE_TRANSFER;
    g_queue_remove(&transfer->dev_handle->in_flight, request);
    transfer->status = request->status;
    transfer->actual_length = (int)request->actual;
    if (transfer->callback)
        transfer->callback(transfer);
    if (free_after)
        libusb_free_transfer(transfer);
}

EXPORT int libusb_submit_transfer(struct libusb_transfer *transfer)
{
    Request *request = request_of(transfer);
    if (request->in_flight)
        return LIBUSB_ERROR_BUSY;
    *request = (Request){.buffer = transfer->buffer,
                         .length = (size_t)transfer->length,
                         .add_empty_packet = transfer->flags & LIBUSB_TRANSFER_ADD_ZERO_PACKET,
                         .on_report = call_back};
    int error = route(request, transfer->dev_handle, transfer->endpoint);
    if (error)
        return error;
    if (!bus_submit(request, transfer->timeout))
        return LIBUSB_ERROR_NO_DEVICE;
    g_queue_push_tail(&transfer->dev_handle->in_flight, request);
    return LIBUSB_SUCCESS;
}

EXPORT int libusb_cancel_transfer(struct libusb_transfer *transfer)
{
    return bus_cancel(request_of(transfer)) ? LIBUSB_SUCCESS : LIBUSB_ERROR_NOT_FOUND;
}

/* NOLINTBEGIN(readability-non-const-parameter): the prototypes are libusb's. */

EXPORT int libusb_handle_events_timeout_completed(libusb_context *context, struct timeval *timeout,
                                                  int *completed)
{
    (void)context;
    if (completed && *completed)
        return LIBUSB_SUCCESS;
    Time wait = timeout ? timeout->tv_sec * SECOND + timeout->tv_usec * US : DEFAULT_WAIT;
    return bus_handle_events(clock_now() + wait) ? LIBUSB_SUCCESS : LIBUSB_ERROR_INTERRUPTED;
}

/* NOLINTEND(readability-non-const-parameter) */

EXPORT int libusb_handle_events_timeout(libusb_context *context, struct timeval *timeout)
{
    return libusb_handle_events_timeout_completed(context, timeout, NULL);
}

EXPORT int libusb_handle_events_completed(libusb_context *context, int *completed)
{
    return libusb_handle_events_timeout_completed(context, NULL, completed);
}

EXPORT int libusb_handle_events(libusb_context *context)
{
    return libusb_handle_events_timeout_completed(context, NULL, NULL);
}
