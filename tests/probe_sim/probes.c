/* The probes that can be plugged in, and the start and end of a run. */
#include <stdlib.h>
#include <string.h>

#include "jtag.h"
#include "usb.h"

enum { BULK = LIBUSB_TRANSFER_TYPE_BULK, INTERRUPT = LIBUSB_TRANSFER_TYPE_INTERRUPT };

Probe probes[MAX_PROBES];
size_t probe_count;

enum { FULL_SPEED, FRAME_PACED, HIGH_SPEED };
static const Speed speeds[] = {
    [FULL_SPEED] = {"fs", 64, 13, 12000000, 0, 90 * US, MS},
    [FRAME_PACED] = {"fs1ms", 64, 13, 12000000, MS, 20 * US, MS},
    [HIGH_SPEED] = {"hs", 512, 55, 480000000, 125 * US, 20 * US, 125 * US},
};

/* clang-format off */
static const Product products[] = {
    {"cmsis-dap", "Simulated", "Debug Probe (CMSIS-DAP)", "DAP0001",
     &cmsis_dap_firmware, 0x2E8A, 0x000C, 0x0200, 0, 3, {
        {0xFF, 0, 0, BULK, {0x04, 0x85}, false, "CMSIS-DAP v2 Interface"},
        {0x02, 2, 0, INTERRUPT, {0x81}, true, "CDC-ACM UART Interface"},
        {0x0A, 0, 0, BULK, {0x02, 0x83}, true}}},
    {"cmsis-dap-hid", "Simulated", "DAPLink CMSIS-DAP", "HID0001",
     &cmsis_dap_firmware, 0x0D28, 0x0204, 0x0100, 0, 1, {
        {0x03, 0, 0, INTERRUPT, {0x81, 0x01}, true, "CMSIS-DAP v1"}}},
    {"esp-usb-jtag", "Espressif", "USB JTAG/serial debug unit", "02:00:00:00:00:01",
     &esp_usb_jtag_firmware, 0x303A, 0x1001, 0x0101, 2, 3, {
        {0x02, 2, 0, INTERRUPT, {0x82}, true},
        {0x0A, 2, 0, BULK, {0x01, 0x81}, true},
        {0xFF, 0xFF, 1, BULK, {0x02, 0x83}, false}}},
    {"ft2232h", "FTDI", "Dual RS232-HS", "FT0001",
     &ftdi_firmware, 0x0403, 0x6010, 0x0700, 0, 2, {
        {0xFF, 0xFF, 0xFF, BULK, {0x81, 0x02}, true, "Dual RS232-HS"},
        {0xFF, 0xFF, 0xFF, BULK, {0x83, 0x04}, true, "Dual RS232-HS"}}},
    {"st-link", "STMicroelectronics", "STM32 STLink", "ST0001",
     NULL, 0x0483, 0x374B, 0x0100, 0, 1, {
        {0xFF, 0xFF, 0xFF, BULK, {0x81, 0x01}, false, "ST-Link Debug"}}},
    {"j-link", "SEGGER", "J-Link", "000000000001",
     NULL, 0x1366, 0x0101, 0x0100, 0, 1, {
        {0xFF, 0xFF, 0xFF, BULK, {0x81, 0x02}, false, "BULK interface"}}},
};
/* clang-format on */

static const Product *find_product(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        if (g_strcmp0(name, products[i].name) == 0)
            return &products[i];
    settings_fail("SIM_PROBE: there is no probe '%s'", name ? name : "");
}

static const Speed *find_speed(const Product *product)
{
    const char *name = getenv("SIM_USB");
    if (!name || !*name)
        return &speeds[product->firmware == &ftdi_firmware ? HIGH_SPEED : FULL_SPEED];
    for (size_t i = 0; i < G_N_ELEMENTS(speeds); i++) {
        bool too_fast = i == HIGH_SPEED && product->firmware == &esp_usb_jtag_firmware;
        if (strcmp(name, speeds[i].name) == 0)
            return &speeds[too_fast ? FULL_SPEED : i];
    }
    settings_fail("SIM_USB: '%s' is not fs, fs1ms or hs", name);
}

static void plug_in(const char *item)
{
    if (probe_count == MAX_PROBES)
        settings_fail("SIM_PROBE: there is room for %d probes", MAX_PROBES);
    g_auto(GStrv) parts = g_strsplit(item, ":", 2);
    const Product *product = find_product(parts[0]);
    Probe *probe = &probes[probe_count++];
    *probe = (Probe){.product = product,
                     .speed = find_speed(product),
                     .serial = g_strdup(parts[1] ? parts[1] : product->serial),
                     .address = (uint8_t)(probe_count + 1)};
    if (product->firmware)
        product->firmware->init(probe);
}

void probes_start(void)
{
    static bool started;
    clock_adopt_thread();
    if (started)
        return;
    started = true;
    settings_load();
    log_open();
    chip_init();
    g_auto(GStrv) items = settings_list("SIM_PROBE");
    for (char **item = items; *item; item++)
        plug_in(*item);
}

/* Requests still in flight are left alone, since their buffers may have been freed. */
__attribute__((destructor)) static void finish(void)
{
    Time end = MAX(clock_now(), chip.now);
    jtag_finish();
    chip_finish(end);
    log_close(end);
}

bool probe_is_hid(const Probe *probe)
{
    return probe->product->interfaces[probe->product->debug_interface].class == LIBUSB_CLASS_HID;
}

const char *probe_string(const Probe *probe, unsigned index)
{
    const Product *product = probe->product;
    switch (index) {
    case STRING_MANUFACTURER:
        return product->manufacturer;
    case STRING_PRODUCT:
        return product->product;
    case STRING_SERIAL:
        return *probe->serial ? probe->serial : NULL;
    default:
        index -= STRING_INTERFACE;
        return index < product->interface_count ? product->interfaces[index].name : NULL;
    }
}
