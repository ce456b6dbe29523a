/* The stand-in for hidapi. As the kernel does, it keeps reading reports while a device is open. */
#include <hidapi.h>
#include <string.h>
#include <wchar.h>

#include "usb.h"

enum { BUFFERED_REPORTS = 32, WRITE_TIMEOUT_MS = 5000, VENDOR_USAGE_PAGE = 0xFF00 };

struct hid_device_ {
    Probe *probe;
    Request reads[BUFFERED_REPORTS];
    uint8_t reports[BUFFERED_REPORTS][MAX_PACKET];
    size_t next_read;
};

static const wchar_t *last_error = L"Success";

static int fail(const wchar_t *error)
{
    last_error = error;
    return -1;
}

static wchar_t *widen(const char *text)
{
    return (wchar_t *)g_utf8_to_ucs4_fast(text ? text : "", -1, NULL);
}

static char *path_of(const Probe *probe)
{
    return g_strdup_printf("simulated-hid-%d", probe->address);
}

static bool matches(const Probe *probe, unsigned short vendor_id, unsigned short product_id)
{
    return probe_is_hid(probe) && !bus_unplugged() &&
           (!vendor_id || vendor_id == probe->product->vendor_id) &&
           (!product_id || product_id == probe->product->product_id);
}

EXPORT int hid_init(void)
{
    probes_start();
    return 0;
}

EXPORT int hid_exit(void)
{
    return 0;
}

EXPORT struct hid_device_info *hid_enumerate(unsigned short vendor_id, unsigned short product_id)
{
    hid_init();
    struct hid_device_info *first = NULL;
    for (size_t i = probe_count; i-- > 0;) {
        const Probe *probe = &probes[i];
        if (!matches(probe, vendor_id, product_id))
            continue;
        struct hid_device_info *info = g_new(struct hid_device_info, 1);
        *info = (struct hid_device_info){
            .path = path_of(probe),
            .vendor_id = probe->product->vendor_id,
            .product_id = probe->product->product_id,
            .serial_number = widen(probe->serial),
            .release_number = probe->product->release,
            .manufacturer_string = widen(probe->product->manufacturer),
            .product_string = widen(probe->product->product),
            .usage_page = VENDOR_USAGE_PAGE,
            .usage = 1,
            .interface_number = probe->product->debug_interface,
            .next = first,
        };
        first = info;
    }
    return first;
}

EXPORT void hid_free_enumeration(struct hid_device_info *info)
{
    while (info) {
        struct hid_device_info *next = info->next;
        g_free(info->path);
        g_free(info->serial_number);
        g_free(info->manufacturer_string);
        g_free(info->product_string);
        g_free(info);
        info = next;
    }
}

static void start_read(Request *read)
{
    if (!bus_submit(read, 0))
        read->status = LIBUSB_TRANSFER_NO_DEVICE;
}

static hid_device *open_probe(Probe *probe)
{
    if (!probe)
        last_error = L"No such device";
    else if (options.denied)
        last_error = L"Permission denied";
    else if (options.busy)
        last_error = L"Device or resource busy";
    if (!probe || options.denied || options.busy)
        return NULL;
    hid_device *device = g_new0(hid_device, 1);
    device->probe = probe;
    for (size_t i = 0; i < BUFFERED_REPORTS; i++) {
        device->reads[i] = (Request){probe, PIPE_IN, device->reports[i], probe->speed->packet};
        start_read(&device->reads[i]);
    }
    return device;
}

EXPORT hid_device *hid_open(unsigned short vendor_id, unsigned short product_id,
                            const wchar_t *serial)
{
    hid_init();
    for (Probe *probe = probes; probe < probes + probe_count; probe++) {
        g_autofree wchar_t *own = widen(probe->serial);
        if (matches(probe, vendor_id, product_id) && (!serial || wcscmp(serial, own) == 0))
            return open_probe(probe);
    }
    return open_probe(NULL);
}

EXPORT hid_device *hid_open_path(const char *path)
{
    hid_init();
    for (Probe *probe = probes; probe < probes + probe_count; probe++) {
        g_autofree char *own = path_of(probe);
        if (matches(probe, 0, 0) && strcmp(path, own) == 0)
            return open_probe(probe);
    }
    return open_probe(NULL);
}

EXPORT void hid_close(hid_device *device)
{
    for (size_t i = 0; device && i < BUFFERED_REPORTS; i++)
        bus_forget(&device->reads[i]);
    g_free(device);
}

/* The first byte is the report's number, which is not sent when it is 0. */
EXPORT int hid_write(hid_device *device, const unsigned char *data, size_t length)
{
    uint8_t report[MAX_PACKET] = {0};
    size_t skipped = length > 0 && data[0] == 0;
    if (length < 2 || length - skipped > device->probe->speed->packet)
        return fail(L"Invalid argument");
    memcpy(report, data + skipped, length - skipped);
    Request request = {device->probe, PIPE_OUT, report, device->probe->speed->packet};
    bus_transfer(&request, WRITE_TIMEOUT_MS);
    if (request.status == LIBUSB_TRANSFER_COMPLETED)
        return (int)length;
    return fail(request.status == LIBUSB_TRANSFER_TIMED_OUT ? L"Connection timed out"
                                                            : L"No such device");
}

EXPORT int hid_read_timeout(hid_device *device, unsigned char *data, size_t length,
                            int milliseconds)
{
    Request *read = &device->reads[device->next_read];
    Time deadline = milliseconds < 0 ? NEVER : clock_now() + milliseconds * MS;
    while (read->in_flight) {
        if (!bus_handle_events(deadline))
            return fail(L"Interrupted system call");
        if (read->in_flight && clock_now() >= deadline)
            return 0;
    }
    if (read->status != LIBUSB_TRANSFER_COMPLETED)
        return fail(L"No such device");
    size_t size = MIN(length, read->actual);
    memcpy(data, read->buffer, size);
    start_read(read);
    device->next_read = (device->next_read + 1) % BUFFERED_REPORTS;
    return (int)size;
}

EXPORT int hid_read(hid_device *device, unsigned char *data, size_t length)
{
    return hid_read_timeout(device, data, length, -1);
}

EXPORT const wchar_t *hid_error(hid_device *device)
{
    (void)device;
    return last_error;
}
