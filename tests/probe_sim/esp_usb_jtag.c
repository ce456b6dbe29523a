/* The USB-JTAG unit inside Espressif's chips. Its commands are nibbles, the high one first. */
#include <string.h>

#include "fifo.h"
#include "jtag.h"
#include "usb.h"

enum { PACKET = 64, OUT_CAPACITY = 2 * PACKET, IN_CAPACITY = PACKET + 4 };
enum { CLOCK_TDI = BIT(0), CLOCK_TMS = BIT(1), CLOCK_CAPTURE = BIT(2) };
enum { RELEASE_RESET = 0x8, ASSERT_RESET = 0x9, FLUSH = 0xA, REPEAT = 0xC, MOST_REPEATS = 5 };
enum { SET_DIVIDER = 0, SET_PINS = 1, GET_TDO = 2, SET_CHIP_ID = 3, CAPABILITIES = 0x2000 };
enum { APB_HZ = 80000000, LARGEST_DIVIDER = 255 };

typedef struct {
    Fifo out, in;
    Time now;
    uint32_t hz;
    bool reset_asserted;

    uint8_t byte;
    unsigned nibbles_left; /* in that byte */
    unsigned command, runs_left, repeats;

    uint8_t captured;
    unsigned captured_bits;
    unsigned packets_sent;
} Unit;

static void init(Probe *probe)
{
    Unit *unit = g_new0(Unit, 1);
    unit->out.capacity = OUT_CAPACITY;
    unit->in.capacity = IN_CAPACITY;
    unit->hz = APB_HZ / 2 / 2;
    probe->state = unit;
}

static void set_reset(Unit *unit, bool asserted)
{
    chip_advance(unit->now);
    if (asserted && !unit->reset_asserted)
        chip_reset("reset-pin");
    unit->reset_asserted = asserted;
}

static void pass_on_captured(Unit *unit)
{
    if (unit->captured_bits)
        fifo_put(&unit->in, unit->captured, unit->now);
    unit->captured = 0;
    unit->captured_bits = 0;
}

static void run_command(Unit *unit)
{
    unsigned command = unit->command;
    if (command < RELEASE_RESET) {
        bool tdo = jtag_clock(&unit->now, unit->hz, command & CLOCK_TMS, command & CLOCK_TDI);
        if (command & CLOCK_CAPTURE)
            unit->captured |= (uint8_t)(tdo << unit->captured_bits++);
        if (unit->captured_bits == 8)
            pass_on_captured(unit);
    } else if (command <= ASSERT_RESET) {
        set_reset(unit, command == ASSERT_RESET);
    } else if (command == FLUSH) {
        pass_on_captured(unit);
        fifo_flush(&unit->in, unit->now);
    }
}

static void decode(Unit *unit, unsigned nibble)
{
    if (nibble < REPEAT) {
        unit->command = nibble;
        unit->runs_left = 1;
        unit->repeats = 0;
    } else if (unit->command == FLUSH) {
        chip_log_hazard("USB-JTAG flush repeated");
    } else if (unit->repeats == MOST_REPEATS) {
        chip_log_hazard("USB-JTAG repeat count too long");
    } else {
        unit->runs_left = (nibble - REPEAT) << 2 * unit->repeats++;
    }
}

/* Stops when the commands run out, or when the next has nowhere to put what it captures. */
static void work(Unit *unit, Time at)
{
    unit->now = MAX(unit->now, at);
    for (;;) {
        if (unit->runs_left) {
            bool captures = unit->command < RELEASE_RESET && unit->command & CLOCK_CAPTURE;
            if (captures && fifo_count(&unit->in) == IN_CAPACITY)
                return;
            unit->runs_left--;
            run_command(unit);
        } else if (unit->nibbles_left) {
            decode(unit, unit->byte >> 4 * --unit->nibbles_left & 0xFU);
        } else if (fifo_count(&unit->out)) {
            unit->byte = fifo_take(&unit->out, unit->now);
            unit->nibbles_left = 2;
        } else {
            return;
        }
    }
}

static Time can_receive(Probe *probe)
{
    const Unit *unit = probe->state;
    return unit->runs_left ? NEVER : fifo_room_at(&unit->out, PACKET);
}

static Time can_send(Probe *probe)
{
    const Unit *unit = probe->state;
    return fifo_packet_at(&unit->in, PACKET);
}

static void receive(Probe *probe, const uint8_t *packet, size_t size, Time at)
{
    Unit *unit = probe->state;
    for (size_t i = 0; i < size; i++)
        fifo_put(&unit->out, packet[i], at);
    work(unit, at);
}

static size_t send(Probe *probe, uint8_t *packet, Time at)
{
    Unit *unit = probe->state;
    if (options.empty_reads && ++unit->packets_sent % 7 == 0)
        return 0;
    bool flushed = false;
    size_t size = fifo_take_packet(&unit->in, packet, PACKET, at, &flushed);
    if (unit->runs_left)
        work(unit, at);
    return size;
}

static int control(Probe *probe, const struct libusb_control_setup *setup, uint8_t *data, Time at)
{
    enum { APB = APB_HZ / 10000, PIN_TDI = BIT(0), PIN_RESET = BIT(4) };
    static const uint8_t capabilities[] = {1, 10, 1, 8, APB & 0xFF, APB >> 8, 1, 0, LARGEST_DIVIDER,
                                           0};
    Unit *unit = probe->state;
    if (!(setup->bmRequestType & LIBUSB_REQUEST_TYPE_VENDOR)) {
        if (setup->bRequest != LIBUSB_REQUEST_GET_DESCRIPTOR || setup->wValue != CAPABILITIES)
            return -1;
        memcpy(data, capabilities, sizeof capabilities);
        return sizeof capabilities;
    }
    switch (setup->bRequest) {
    case SET_DIVIDER:
        if (setup->wValue < 1 || setup->wValue > LARGEST_DIVIDER)
            chip_log_hazard("USB-JTAG divider out of range");
        else
            unit->hz = APB_HZ / 2U / setup->wValue;
        return 0;
    case SET_PINS:
        unit->now = MAX(unit->now, at);
        jtag_set_tdi(unit->now, setup->wValue & PIN_TDI ? '1' : '0');
        set_reset(unit, setup->wValue & PIN_RESET);
        return 0;
    case GET_TDO:
        data[0] = 1;
        return 1;
    case SET_CHIP_ID:
        return 0;
    default:
        return -1;
    }
}

const Firmware esp_usb_jtag_firmware = {init, can_receive, can_send, receive, send, control};
