/* The timing model of the bus. It carries one packet at a time, and never starts one that is later
 * than the host's time, since the host might yet submit something that goes before it. */
#include <string.h>

#include "usb.h"

/* The next thing to happen: a packet of `request`, or its timeout. */
typedef struct {
    Time at;
    Request *request;
    bool times_out;
} Step;

static Time bus_free_at;
static bool unplugged;
static GQueue finished; /* by rising time of report */

static Time round_up(Time time, Time unit)
{
    return unit ? (time + unit - 1) / unit * unit : time;
}

static void finish(Request *request, enum libusb_transfer_status status, Time at)
{
    const Speed *speed = request->probe->speed;
    g_queue_remove(&request->probe->pending[request->pipe], request);
    request->status = status;
    /* An interrupt endpoint has waited for its frame already. */
    request->report_at =
        round_up(at, probe_is_hid(request->probe) ? 0 : speed->quantum) + speed->host_delay;
    GList *before = finished.tail;
    while (before && ((Request *)before->data)->report_at > request->report_at)
        before = before->prev;
    g_queue_insert_after(&finished, before, request);
}

static Time next_packet_at(const Request *request)
{
    Probe *probe = request->probe;
    if (request->pipe == PIPE_UNSERVED)
        return NEVER;
    if (request->pipe == PIPE_CONTROL)
        return MAX(request->submitted, bus_free_at);
    const Firmware *firmware = probe->product->firmware;
    Time ready =
        request->pipe == PIPE_OUT ? firmware->can_receive(probe) : firmware->can_send(probe);
    if (ready == NEVER)
        return NEVER;
    ready = MAX(ready, request->submitted);
    if (probe_is_hid(probe))
        ready = round_up(MAX(ready, probe->last_packet[request->pipe] + 1), probe->speed->frame);
    return MAX(ready, bus_free_at);
}

static Time last_served(const Request *request)
{
    return request->probe->last_packet[request->pipe];
}

static void consider_pipe(const GQueue *queue, Step *best)
{
    if (!queue->head)
        return;
    Request *first = queue->head->data;
    Time at = next_packet_at(first);
    /* Endpoints that are both ready take turns. */
    if (at < best->at ||
        (at == best->at && best->request && last_served(first) < last_served(best->request)))
        *best = (Step){at, first, false};
    for (const GList *link = queue->head; link; link = link->next) {
        Request *request = link->data;
        if (request->deadline < best->at)
            *best = (Step){request->deadline, request, true};
    }
}

static Step next_step(void)
{
    Step best = {.at = NEVER};
    for (size_t i = 0; i < probe_count; i++)
        for (int pipe = 0; pipe < PIPES; pipe++)
            consider_pipe(&probes[i].pending[pipe], &best);
    return best;
}

/* Returns when the packet ends. */
static Time occupy(const Request *request, Time start, size_t payload)
{
    const Speed *speed = request->probe->speed;
    request->probe->last_packet[request->pipe] = start;
    bus_free_at = start + (Time)(payload + speed->overhead) * 8 * SECOND / speed->bits_per_second;
    return bus_free_at;
}

static void carry_out(Request *request, Time start)
{
    Probe *probe = request->probe;
    size_t size = MIN(request->length - request->actual, probe->speed->packet);
    Time end = occupy(request, start, size);
    if (size)
        probe->product->firmware->receive(probe, request->buffer + request->actual, size, end);
    request->actual += size;
    if (request->actual == request->length &&
        !(request->add_empty_packet && size == probe->speed->packet))
        finish(request, LIBUSB_TRANSFER_COMPLETED, end);
}

static void carry_in(Request *request, Time start)
{
    Probe *probe = request->probe;
    uint8_t packet[MAX_PACKET];
    size_t size = probe->product->firmware->send(probe, packet, start);
    Time end = occupy(request, start, size);
    size_t kept = MIN(size, request->length - request->actual);
    if (kept)
        memcpy(request->buffer + request->actual, packet, kept);
    request->actual += kept;
    if (kept < size)
        finish(request, LIBUSB_TRANSFER_OVERFLOW, end);
    else if (size < probe->speed->packet || request->actual == request->length)
        finish(request, LIBUSB_TRANSFER_COMPLETED, end);
}

static void carry_control(Request *request, Time start)
{
    Probe *probe = request->probe;
    const Firmware *firmware = probe->product->firmware;
    struct libusb_control_setup setup;
    memcpy(&setup, request->buffer, sizeof setup);
    Time end = occupy(request, start, sizeof setup);
    uint8_t data[MAX_PACKET];
    int size = firmware && firmware->control ? firmware->control(probe, &setup, data, end) : -1;
    if (size > 0) {
        request->actual = MIN((size_t)size, request->length - sizeof setup);
        memcpy(request->buffer + sizeof setup, data, request->actual);
        end = occupy(request, end, request->actual);
    }
    finish(request, size < 0 ? LIBUSB_TRANSFER_STALL : LIBUSB_TRANSFER_COMPLETED,
           occupy(request, end, 0));
}

static void unplug(void)
{
    Time at = MAX(event_due(EVENT_UNPLUG), bus_free_at);
    event_take(EVENT_UNPLUG);
    unplugged = true;
    for (size_t i = 0; i < probe_count; i++)
        for (int pipe = 0; pipe < PIPES; pipe++)
            while (probes[i].pending[pipe].head)
                finish(probes[i].pending[pipe].head->data, LIBUSB_TRANSFER_NO_DEVICE, at);
}

/* Lets one thing happen, if any is due by `limit`. */
static bool take_step(Time limit)
{
    Step step = next_step();
    Time unplug_at = event_due(EVENT_UNPLUG);
    if (unplug_at != NEVER && unplug_at <= MIN(step.at, limit))
        unplug();
    else if (!step.request || step.at > limit)
        return false;
    else if (step.times_out)
        finish(step.request, LIBUSB_TRANSFER_TIMED_OUT, MAX(step.at, bus_free_at));
    else if (step.request->pipe == PIPE_OUT)
        carry_out(step.request, step.at);
    else if (step.request->pipe == PIPE_IN)
        carry_in(step.request, step.at);
    else
        carry_control(step.request, step.at);
    return true;
}

void bus_catch_up(void)
{
    Time now = clock_now();
    while (take_step(now))
        ;
}

bool bus_unplugged(void)
{
    bus_catch_up();
    return unplugged;
}

bool bus_submit(Request *request, unsigned timeout_ms)
{
    if (bus_unplugged())
        return false;
    request->actual = 0;
    request->in_flight = true;
    request->submitted = clock_now();
    request->deadline = timeout_ms ? request->submitted + timeout_ms * MS : NEVER;
    request->report_at = NEVER;
    g_queue_push_tail(&request->probe->pending[request->pipe], request);
    return true;
}

bool bus_cancel(Request *request)
{
    bus_catch_up();
    if (!request->in_flight || request->report_at != NEVER)
        return false;
    finish(request, LIBUSB_TRANSFER_CANCELLED, MAX(clock_now(), bus_free_at));
    return true;
}

void bus_forget(Request *request)
{
    if (!request->in_flight)
        return;
    g_queue_remove(&request->probe->pending[request->pipe], request);
    g_queue_remove(&finished, request);
    request->in_flight = false;
}

static Time next_report_at(void)
{
    return finished.head ? ((Request *)finished.head->data)->report_at : NEVER;
}

bool bus_handle_events(Time deadline)
{
    Time signal_at = MIN(event_due(EVENT_SIGINT), event_due(EVENT_SIGTERM));
    Time limit = MIN(deadline, signal_at);
    while (take_step(MIN(limit, next_report_at())))
        ;
    if (!clock_wait_until(MIN(deadline, next_report_at())))
        return false;
    bus_catch_up();
    Time now = clock_now();
    while (next_report_at() <= now) {
        Request *request = g_queue_pop_head(&finished);
        request->in_flight = false;
        if (request->on_report)
            request->on_report(request);
    }
    return true;
}

void bus_transfer(Request *request, unsigned timeout_ms)
{
    if (!bus_submit(request, timeout_ms))
        request->status = LIBUSB_TRANSFER_NO_DEVICE;
    while (request->in_flight)
        bus_handle_events(NEVER);
}
