/* The USB side of an FT2232H: vendor requests, status bytes and the latency timer. */
#include "mpsse.h"
#include "usb.h"

enum { RESET = 0x00, SET_LATENCY = 0x09, GET_LATENCY = 0x0A, SET_MODE = 0x0B };
enum { PURGE_OUT = 1, PURGE_IN = 2 };
enum { MODE_MPSSE = 2, SECOND_CHANNEL = 2 };
enum { STATUS_BYTES = 2, MODEM_STATUS = 0x32, LINE_STATUS = 0x60 };

typedef struct {
    Mpsse engine;
    bool in_mpsse_mode; /* otherwise it is a UART with nothing attached */
    uint8_t latency_ms;
    Time last_sent;
    bool owes_short_packet; /* a flush ended exactly on a full packet */
} Channel;

static void init(Probe *probe)
{
    Channel *channel = g_new0(Channel, 1);
    channel->engine.out.capacity = channel->engine.in.capacity = FIFO_MAX_CAPACITY;
    channel->latency_ms = 16;
    mpsse_reset(&channel->engine, 0);
    log_watch(-1, "ftdi.driven", &channel->engine.driven);
    probe->state = channel;
}

static Time can_receive(Probe *probe)
{
    const Channel *channel = probe->state;
    return fifo_room_at(&channel->engine.out, probe->speed->packet);
}

static Time can_send(Probe *probe)
{
    const Channel *channel = probe->state;
    if (channel->owes_short_packet)
        return channel->last_sent;
    Time filled = fifo_packet_at(&channel->engine.in, probe->speed->packet - STATUS_BYTES);
    return MIN(filled, channel->last_sent + channel->latency_ms * MS);
}

static void receive(Probe *probe, const uint8_t *packet, size_t size, Time at)
{
    Channel *channel = probe->state;
    for (size_t i = 0; channel->in_mpsse_mode && i < size; i++)
        fifo_put(&channel->engine.out, packet[i], at);
    mpsse_work(&channel->engine, at);
}

static size_t send(Probe *probe, uint8_t *packet, Time at)
{
    Channel *channel = probe->state;
    size_t room = channel->owes_short_packet ? 0 : probe->speed->packet - STATUS_BYTES;
    bool flushed = false;
    packet[0] = MODEM_STATUS;
    packet[1] = LINE_STATUS;
    size_t size = fifo_take_packet(&channel->engine.in, packet + STATUS_BYTES, room, at, &flushed);
    channel->owes_short_packet = flushed && size == room;
    channel->last_sent = at;
    mpsse_work(&channel->engine, at);
    return STATUS_BYTES + size;
}

static void purge(Fifo *fifo, Time at)
{
    while (fifo_count(fifo))
        fifo_take(fifo, at);
}

static int control(Probe *probe, const struct libusb_control_setup *setup, uint8_t *data, Time at)
{
    Channel *channel = probe->state;
    if (!(setup->bmRequestType & LIBUSB_REQUEST_TYPE_VENDOR))
        return -1;
    if ((setup->wIndex & 0xFF) == SECOND_CHANNEL)
        return 0;
    switch (setup->bRequest) {
    case RESET:
        if (setup->wValue != PURGE_IN)
            purge(&channel->engine.out, at);
        if (setup->wValue != PURGE_OUT)
            purge(&channel->engine.in, at);
        return 0;
    case SET_LATENCY:
        channel->latency_ms = MAX((uint8_t)setup->wValue, 1);
        return 0;
    case GET_LATENCY:
        data[0] = channel->latency_ms;
        return 1;
    case SET_MODE:
        channel->in_mpsse_mode = setup->wValue >> 8 == MODE_MPSSE;
        purge(&channel->engine.out, at);
        mpsse_reset(&channel->engine, at);
        return 0;
    default:
        return 0;
    }
}

const Firmware ftdi_firmware = {init, can_receive, can_send, receive, send, control};
