/* The part of libusb that finds, describes and opens devices. Every call that takes a device or a
 * handle must be defined, or it would reach the real library with one of ours. Lists, descriptors
 * and handles are allocated, so that a leak checker sees those that a program does not free. */
#include <string.h>

#include "libusb_handle.h"

typedef struct {
    struct libusb_config_descriptor config;
    struct libusb_interface interfaces[MAX_INTERFACES];
    struct libusb_interface_descriptor settings[MAX_INTERFACES];
    struct libusb_endpoint_descriptor endpoints[MAX_INTERFACES][2];
} Descriptors;

static Probe *probe_of(libusb_device *device)
{
    return (Probe *)device;
}

EXPORT int libusb_init(libusb_context **context)
{
    probes_start();
    if (context)
        *context = (libusb_context *)probes;
    return LIBUSB_SUCCESS;
}

/* The same, from libusb 1.0.27. */
EXPORT int libusb_init_context(libusb_context **context, const void *choices, int count)
{
    (void)choices, (void)count;
    return libusb_init(context);
}

EXPORT void libusb_exit(libusb_context *context)
{
    (void)context;
}

EXPORT int libusb_set_option(libusb_context *context, enum libusb_option option, ...)
{
    (void)context, (void)option;
    return LIBUSB_SUCCESS;
}

EXPORT ssize_t libusb_get_device_list(libusb_context *context, libusb_device ***list)
{
    (void)context;
    size_t count = bus_unplugged() ? 0 : probe_count;
    *list = g_new0(libusb_device *, count + 1);
    for (size_t i = 0; i < count; i++)
        (*list)[i] = (libusb_device *)&probes[i];
    return (ssize_t)count;
}

EXPORT void libusb_free_device_list(libusb_device **list, int unref)
{
    (void)unref;
    g_free(list);
}

EXPORT libusb_device *libusb_ref_device(libusb_device *device)
{
    return device;
}

EXPORT void libusb_unref_device(libusb_device *device)
{
    (void)device;
}

EXPORT uint8_t libusb_get_bus_number(libusb_device *device)
{
    (void)device;
    return 1;
}

EXPORT uint8_t libusb_get_device_address(libusb_device *device)
{
    return probe_of(device)->address;
}

EXPORT uint8_t libusb_get_port_number(libusb_device *device)
{
    return (uint8_t)(probe_of(device) - probes + 1);
}

EXPORT int libusb_get_port_numbers(libusb_device *device, uint8_t *numbers, int capacity)
{
    if (capacity < 1)
        return LIBUSB_ERROR_OVERFLOW;
    numbers[0] = libusb_get_port_number(device);
    return 1;
}

EXPORT int libusb_get_device_speed(libusb_device *device)
{
    return probe_of(device)->speed->packet == MAX_PACKET ? LIBUSB_SPEED_HIGH : LIBUSB_SPEED_FULL;
}

EXPORT int libusb_get_max_packet_size(libusb_device *device, unsigned char endpoint)
{
    (void)endpoint;
    return (int)probe_of(device)->speed->packet;
}

static uint8_t string_index(const Probe *probe, unsigned index)
{
    return probe_string(probe, index) ? (uint8_t)index : 0;
}

EXPORT int libusb_get_device_descriptor(libusb_device *device,
                                        struct libusb_device_descriptor *descriptor)
{
    const Product *product = probe_of(device)->product;
    *descriptor = (struct libusb_device_descriptor){
        .bLength = LIBUSB_DT_DEVICE_SIZE,
        .bDescriptorType = LIBUSB_DT_DEVICE,
        .bcdUSB = 0x0200,
        .bMaxPacketSize0 = 64,
        .idVendor = product->vendor_id,
        .idProduct = product->product_id,
        .bcdDevice = product->release,
        .iManufacturer = STRING_MANUFACTURER,
        .iProduct = STRING_PRODUCT,
        .iSerialNumber = string_index(probe_of(device), STRING_SERIAL),
        .bNumConfigurations = 1,
    };
    return LIBUSB_SUCCESS;
}

static void describe_interface(const Probe *probe, uint8_t number, Descriptors *all)
{
    const Interface *interface = &probe->product->interfaces[number];
    uint8_t endpoint_count = interface->endpoints[1] ? 2 : 1;
    for (int i = 0; i < endpoint_count; i++)
        all->endpoints[number][i] = (struct libusb_endpoint_descriptor){
            .bLength = LIBUSB_DT_ENDPOINT_SIZE,
            .bDescriptorType = LIBUSB_DT_ENDPOINT,
            .bEndpointAddress = interface->endpoints[i],
            .bmAttributes = interface->type,
            .wMaxPacketSize = (uint16_t)probe->speed->packet,
            .bInterval = interface->type == LIBUSB_TRANSFER_TYPE_INTERRUPT,
        };
    all->settings[number] = (struct libusb_interface_descriptor){
        .bLength = LIBUSB_DT_INTERFACE_SIZE,
        .bDescriptorType = LIBUSB_DT_INTERFACE,
        .bInterfaceNumber = number,
        .bNumEndpoints = endpoint_count,
        .bInterfaceClass = interface->class,
        .bInterfaceSubClass = interface->subclass,
        .bInterfaceProtocol = interface->protocol,
        .iInterface = string_index(probe, STRING_INTERFACE + (unsigned)number),
        .endpoint = all->endpoints[number],
    };
    all->interfaces[number] = (struct libusb_interface){&all->settings[number], 1};
}

EXPORT int libusb_get_config_descriptor(libusb_device *device, uint8_t index,
                                        struct libusb_config_descriptor **config)
{
    if (index != 0)
        return LIBUSB_ERROR_NOT_FOUND;
    const Probe *probe = probe_of(device);
    Descriptors *all = g_new0(Descriptors, 1);
    all->config = (struct libusb_config_descriptor){
        .bLength = LIBUSB_DT_CONFIG_SIZE,
        .bDescriptorType = LIBUSB_DT_CONFIG,
        .bNumInterfaces = probe->product->interface_count,
        .bConfigurationValue = 1,
        .interface = all->interfaces,
    };
    for (uint8_t number = 0; number < probe->product->interface_count; number++)
        describe_interface(probe, number, all);
    *config = &all->config;
    return LIBUSB_SUCCESS;
}

EXPORT int libusb_get_active_config_descriptor(libusb_device *device,
                                               struct libusb_config_descriptor **config)
{
    return libusb_get_config_descriptor(device, 0, config);
}

EXPORT void libusb_free_config_descriptor(struct libusb_config_descriptor *config)
{
    g_free(config);
}

static int presence(void)
{
    return bus_unplugged() ? LIBUSB_ERROR_NO_DEVICE : LIBUSB_SUCCESS;
}

EXPORT int libusb_open(libusb_device *device, libusb_device_handle **handle)
{
    int error = options.denied ? LIBUSB_ERROR_ACCESS : presence();
    if (!error) {
        *handle = g_new0(libusb_device_handle, 1);
        (*handle)->probe = probe_of(device);
    }
    return error;
}

EXPORT void libusb_close(libusb_device_handle *handle)
{
    if (!handle)
        return;
    for (int i = 0; i < MAX_INTERFACES; i++)
        if (handle->probe->claimed_by[i] == handle)
            handle->probe->claimed_by[i] = NULL;
    handle_drop_transfers(handle);
    g_free(handle);
}

EXPORT libusb_device *libusb_get_device(libusb_device_handle *handle)
{
    return (libusb_device *)handle->probe;
}

EXPORT int libusb_get_string_descriptor_ascii(libusb_device_handle *handle, uint8_t index,
                                              unsigned char *data, int capacity)
{
    const char *text = probe_string(handle->probe, index);
    if (index == 0 || capacity < 1)
        return LIBUSB_ERROR_INVALID_PARAM;
    if (bus_unplugged())
        return LIBUSB_ERROR_NO_DEVICE;
    if (!text)
        return LIBUSB_ERROR_PIPE;
    g_strlcpy((char *)data, text, (size_t)capacity);
    return (int)strlen((char *)data);
}

EXPORT int libusb_get_configuration(libusb_device_handle *handle, int *configuration)
{
    (void)handle;
    *configuration = 1;
    return presence();
}

EXPORT int libusb_set_configuration(libusb_device_handle *handle, int configuration)
{
    (void)handle;
    return configuration == 1 ? presence() : LIBUSB_ERROR_NOT_FOUND;
}

EXPORT int libusb_set_interface_alt_setting(libusb_device_handle *handle, int number, int setting)
{
    (void)handle, (void)number;
    return setting == 0 ? presence() : LIBUSB_ERROR_NOT_FOUND;
}

EXPORT int libusb_clear_halt(libusb_device_handle *handle, unsigned char endpoint)
{
    (void)handle, (void)endpoint;
    return presence();
}

EXPORT int libusb_reset_device(libusb_device_handle *handle)
{
    (void)handle;
    return presence();
}

static int check_interface(const libusb_device_handle *handle, int number)
{
    bool exists = number >= 0 && number < handle->probe->product->interface_count;
    return exists ? presence() : LIBUSB_ERROR_NOT_FOUND;
}

EXPORT int libusb_set_auto_detach_kernel_driver(libusb_device_handle *handle, int enable)
{
    handle->auto_detach = enable;
    return LIBUSB_SUCCESS;
}

EXPORT int libusb_kernel_driver_active(libusb_device_handle *handle, int number)
{
    const Probe *probe = handle->probe;
    int error = check_interface(handle, number);
    if (error)
        return error;
    return probe->product->interfaces[number].kernel_driver && !probe->detached[number] &&
           !options.busy;
}

EXPORT int libusb_detach_kernel_driver(libusb_device_handle *handle, int number)
{
    int active = libusb_kernel_driver_active(handle, number);
    if (active <= 0)
        return active < 0 ? active : LIBUSB_ERROR_NOT_FOUND;
    handle->probe->detached[number] = true;
    return LIBUSB_SUCCESS;
}

EXPORT int libusb_attach_kernel_driver(libusb_device_handle *handle, int number)
{
    int error = check_interface(handle, number);
    if (error)
        return error;
    if (options.busy || handle->probe->claimed_by[number])
        return LIBUSB_ERROR_BUSY;
    if (!handle->probe->detached[number])
        return LIBUSB_ERROR_NOT_FOUND;
    handle->probe->detached[number] = false;
    return LIBUSB_SUCCESS;
}

EXPORT int libusb_claim_interface(libusb_device_handle *handle, int number)
{
    int error = check_interface(handle, number);
    if (error)
        return error;
    const void **owner = &handle->probe->claimed_by[number];
    if (handle->auto_detach)
        libusb_detach_kernel_driver(handle, number);
    if (options.busy || (*owner && *owner != handle) || libusb_kernel_driver_active(handle, number))
        return LIBUSB_ERROR_BUSY;
    *owner = handle;
    return LIBUSB_SUCCESS;
}

EXPORT int libusb_release_interface(libusb_device_handle *handle, int number)
{
    int error = check_interface(handle, number);
    if (error)
        return error;
    if (handle->probe->claimed_by[number] != handle)
        return LIBUSB_ERROR_NOT_FOUND;
    handle->probe->claimed_by[number] = NULL;
    if (handle->auto_detach)
        libusb_attach_kernel_driver(handle, number);
    return LIBUSB_SUCCESS;
}

/* Callers fall back to ordinary memory. */
EXPORT unsigned char *libusb_dev_mem_alloc(libusb_device_handle *handle, size_t size)
{
    (void)handle, (void)size;
    return NULL;
}
