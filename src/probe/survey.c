#include "probe/survey.h"

#include <hidapi.h>

#define DAP_MARK "CMSIS-DAP"
enum { FTDI_VENDOR = 0x0403, ESP_JTAG_PROTOCOL = 1 };

/* A CMSIS-DAP probe is known by a string, which cannot be read without permission. So the common
 * ones are listed too, for the sake of the message. */
static const struct {
    guint16 vendor, first, last;
    ProbeKind kind;
    const char *name;
} known[] = {
    {0x303A, 0x1001, 0x1001, PROBE_ESP_BUILT_IN, "Espressif USB-JTAG"},
    {0x303A, 0x1002, 0x1002, PROBE_ESP_BRIDGE, "Espressif USB bridge"},
    {0x0483, 0x3744, 0x3744, PROBE_ST_LINK, "ST-Link"},
    {0x0483, 0x3748, 0x3757, PROBE_ST_LINK, "ST-Link"},
    {0x1366, 0x0000, 0xFFFF, PROBE_J_LINK, "J-Link"},
    {RASPBERRY_PI_VENDOR, 0x000C, 0x000C, PROBE_CMSIS_DAP, "Raspberry Pi Debug Probe"},
    {0x0D28, 0x0204, 0x0204, PROBE_CMSIS_DAP, "DAPLink"},
};

static void sighting_free(gpointer data)
{
    Sighting *self = data;
    g_clear_pointer(&self->interface.device, libusb_unref_device);
    g_free(self->name);
    g_free(self->serial);
    g_free(self->hid_path);
    g_free(self);
}

/* Gives "" if there is none. `handle` may be NULL. */
static char *string_of(libusb_device_handle *handle, guint8 index)
{
    unsigned char text[256];
    int size =
        handle && index ? libusb_get_string_descriptor_ascii(handle, index, text, sizeof text) : 0;
    return g_strndup((const char *)text, (gsize)MAX(size, 0));
}

/* Returns FALSE unless it is a vendor's own, with a bulk endpoint each way. */
static gboolean read_interface(const struct libusb_interface_descriptor *from, UsbInterface *to)
{
    *to = (UsbInterface){.number = from->bInterfaceNumber};
    for (guint i = from->bNumEndpoints; i > 0; i--) { /* a second IN is for SWO */
        const struct libusb_endpoint_descriptor *endpoint = &from->endpoint[i - 1];
        if ((endpoint->bmAttributes & LIBUSB_TRANSFER_TYPE_MASK) != LIBUSB_TRANSFER_TYPE_BULK)
            continue;
        *(endpoint->bEndpointAddress & LIBUSB_ENDPOINT_IN ? &to->in : &to->out) =
            endpoint->bEndpointAddress;
        to->packet_bytes = endpoint->wMaxPacketSize;
    }
    return from->bInterfaceClass == LIBUSB_CLASS_VENDOR_SPEC && to->in && to->out &&
           to->packet_bytes;
}

typedef struct {
    libusb_device *device;
    struct libusb_device_descriptor descriptor;
    libusb_device_handle *handle; /* NULL until it is needed, and without permission */
    gboolean was_tried;
} Device;

static libusb_device_handle *handle_of(Device *self)
{
    if (!self->was_tried && libusb_open(self->device, &self->handle) != 0)
        self->handle = NULL;
    self->was_tried = TRUE;
    return self->handle;
}

static void add(GPtrArray *sightings, Device *device, ProbeKind kind, const char *name,
                UsbInterface interface)
{
    Sighting *sighting = g_new(Sighting, 1);
    interface.device = libusb_ref_device(device->device);
    *sighting = (Sighting){kind,
                           device->descriptor.idVendor,
                           device->descriptor.idProduct,
                           g_strdup(name),
                           string_of(handle_of(device), device->descriptor.iSerialNumber),
                           interface};
    g_ptr_array_add(sightings, sighting);
}

static int known_index(const struct libusb_device_descriptor *descriptor)
{
    for (guint i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i].vendor == descriptor->idVendor && descriptor->idProduct >= known[i].first &&
            descriptor->idProduct <= known[i].last)
            return (int)i;
    return -1;
}

/* An interface that names itself counts before one that only the product's name speaks for. */
static gboolean add_if_dap(GPtrArray *sightings, Device *device,
                           const struct libusb_config_descriptor *config)
{
    UsbInterface best = {0};
    g_autofree char *product = NULL;
    for (guint i = 0; i < config->bNumInterfaces; i++) {
        const struct libusb_interface_descriptor *descriptor = config->interface[i].altsetting;
        UsbInterface interface;
        if (!read_interface(descriptor, &interface))
            continue;
        product = product ? product : string_of(handle_of(device), device->descriptor.iProduct);
        g_autofree char *name = string_of(handle_of(device), descriptor->iInterface);
        if (strstr(name, DAP_MARK) || (!best.in && strstr(product, DAP_MARK)))
            best = interface;
    }
    if (best.in)
        add(sightings, device, PROBE_CMSIS_DAP, *product ? product : DAP_MARK, best);
    return best.in != 0;
}

static void add_if_probe(GPtrArray *sightings, Device *device,
                         const struct libusb_config_descriptor *config, gconstpointer unused)
{
    (void)unused;
    if (device->descriptor.idVendor == FTDI_VENDOR || add_if_dap(sightings, device, config))
        return;
    int index = known_index(&device->descriptor);
    if (index < 0 || (known[index].kind == PROBE_CMSIS_DAP && handle_of(device)))
        return;
    UsbInterface found = {0};
    for (guint i = 0; i < config->bNumInterfaces; i++) {
        const struct libusb_interface_descriptor *descriptor = config->interface[i].altsetting;
        UsbInterface interface;
        if (read_interface(descriptor, &interface) &&
            (!found.in || descriptor->bInterfaceProtocol == ESP_JTAG_PROTOCOL))
            found = interface;
    }
    if (found.in || known[index].kind >= PROBE_ST_LINK)
        add(sightings, device, known[index].kind, known[index].name, found);
}

typedef void (*Inspector)(GPtrArray *sightings, Device *device,
                          const struct libusb_config_descriptor *config, gconstpointer wanted);

static GPtrArray *inspect_all(libusb_context *context, Inspector inspect, gconstpointer wanted)
{
    GPtrArray *sightings = g_ptr_array_new_with_free_func(sighting_free);
    libusb_device **devices = NULL;
    ssize_t count = libusb_get_device_list(context, &devices);
    for (ssize_t i = 0; i < count; i++) {
        Device device = {devices[i]};
        struct libusb_config_descriptor *config = NULL;
        if (libusb_get_device_descriptor(devices[i], &device.descriptor) != 0 ||
            libusb_get_config_descriptor(devices[i], 0, &config) != 0)
            continue;
        inspect(sightings, &device, config, wanted);
        libusb_free_config_descriptor(config);
        g_clear_pointer(&device.handle, libusb_close);
    }
    if (count >= 0)
        libusb_free_device_list(devices, 1);
    return sightings;
}

static char *narrowed(const wchar_t *text)
{
    return g_strdup_printf("%ls", text ? text : L"");
}

/* A probe that has both versions is used through the faster. */
static gboolean is_listed(const GPtrArray *sightings, const struct hid_device_info *info,
                          const char *serial)
{
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *other = sightings->pdata[i];
        if (other->vendor == info->vendor_id && other->product == info->product_id &&
            (!other->serial[0] || strcmp(other->serial, serial) == 0))
            return TRUE;
    }
    return FALSE;
}

/* The LPC-Link2's other interfaces have the same name. */
static gboolean is_other_function(const struct hid_device_info *info)
{
    return info->vendor_id == 0x1FC9 && info->product_id == 0x0090 && info->interface_number > 0;
}

/* Reports have a fixed size, which must be known before the probe can be asked for it. That of
 * Atmel's third generation of tools is larger than the usual. */
static guint report_bytes_of(const struct hid_device_info *info)
{
    static const guint16 large[] = {0x2111, 0x2140, 0x2141, 0x2144, 0x2157, 0x2169, 0x216A, 0x2170};
    for (guint i = 0; info->vendor_id == 0x03EB && i < G_N_ELEMENTS(large); i++)
        if (info->product_id == large[i])
            return 512;
    return 64;
}

GPtrArray *survey_probes(libusb_context *context)
{
    GPtrArray *sightings = inspect_all(context, add_if_probe, NULL);
    struct hid_device_info *all = hid_enumerate(0, 0);
    for (const struct hid_device_info *info = all; info; info = info->next) {
        g_autofree char *name = narrowed(info->product_string);
        g_autofree char *serial = narrowed(info->serial_number);
        if (!name || !serial || !strstr(name, DAP_MARK) || is_listed(sightings, info, serial) ||
            is_other_function(info))
            continue;
        Sighting *sighting = g_new(Sighting, 1);
        *sighting = (Sighting){PROBE_CMSIS_DAP_HID,      info->vendor_id,
                               info->product_id,         g_steal_pointer(&name),
                               g_steal_pointer(&serial), {.packet_bytes = report_bytes_of(info)},
                               g_strdup(info->path)};
        g_ptr_array_add(sightings, sighting);
    }
    hid_free_enumeration(all);
    return sightings;
}

typedef struct {
    guint16 vendor, product;
    guint channel;
} WantedFtdi;

static void add_if_ftdi(GPtrArray *sightings, Device *device,
                        const struct libusb_config_descriptor *config, gconstpointer data)
{
    const WantedFtdi *wanted = data;
    UsbInterface interface;
    if (device->descriptor.idVendor == wanted->vendor &&
        device->descriptor.idProduct == wanted->product &&
        wanted->channel < config->bNumInterfaces &&
        read_interface(config->interface[wanted->channel].altsetting, &interface))
        add(sightings, device, PROBE_FTDI, "FTDI chip", interface);
}

GPtrArray *survey_ftdi(libusb_context *context, guint16 vendor, guint16 product, guint channel)
{
    return inspect_all(context, add_if_ftdi, &(WantedFtdi){vendor, product, channel});
}
