/* The packet buffers of a CMSIS-DAP probe. Each USB packet is one request or one reply, and a
 * buffer is taken from the arrival of the request until the host has read the reply. */
#include <string.h>

#include "cmsis_dap.h"

typedef struct {
    Packet request, reply;
    Time ready_at;
} Buffer;

typedef struct {
    Dap dap;
    Buffer buffers[DAP_BUFFERS];
    uint64_t received, executed, sent;
} Queue;

static void init(Probe *probe)
{
    Queue *queue = g_new0(Queue, 1);
    queue->dap = (Dap){.probe = probe, .hz = 1000000, .wait_retries = 100};
    probe->state = queue;
    if (options.swo)
        dap_swo_init();
}

static Time can_receive(Probe *probe)
{
    const Queue *queue = probe->state;
    return queue->received - queue->sent < DAP_BUFFERS ? 0 : NEVER;
}

static Time can_send(Probe *probe)
{
    const Queue *queue = probe->state;
    return queue->sent < queue->executed ? queue->buffers[queue->sent % DAP_BUFFERS].ready_at
                                         : NEVER;
}

static void receive(Probe *probe, const uint8_t *packet, size_t size, Time at)
{
    Queue *queue = probe->state;
    if (packet[0] == DAP_TRANSFER_ABORT)
        return;
    Packet *request = &queue->buffers[queue->received++ % DAP_BUFFERS].request;
    memcpy(request->bytes, packet, size);
    request->size = size;
    if (packet[0] == DAP_QUEUE_COMMANDS && !options.no_atomic) {
        request->bytes[0] = DAP_EXECUTE_COMMANDS;
        return;
    }
    queue->dap.now = MAX(queue->dap.now, at);
    while (queue->executed < queue->received) {
        Buffer *buffer = &queue->buffers[queue->executed++ % DAP_BUFFERS];
        dap_execute(&queue->dap, &buffer->request, &buffer->reply);
        buffer->ready_at = queue->dap.now;
    }
}

static size_t send(Probe *probe, uint8_t *packet, Time at)
{
    (void)at;
    Queue *queue = probe->state;
    const Packet *reply = &queue->buffers[queue->sent++ % DAP_BUFFERS].reply;
    /* A report is always whole, and ends in whatever the buffer held before. */
    size_t size = probe_is_hid(probe) ? probe->speed->packet : reply->size;
    memcpy(packet, reply->bytes, size);
    return size;
}

const Firmware cmsis_dap_firmware = {init, can_receive, can_send, receive, send};
