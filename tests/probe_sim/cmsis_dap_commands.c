/* The commands of Arm's CMSIS-DAP specification, version 2.1, for a probe with no JTAG. */
#include <string.h>

#include "arm.h"
#include "cmsis_dap.h"

#define PACKET_COST (20 * US)

enum {
    DAP_INFO = 0x00,
    DAP_HOST_STATUS = 0x01,
    DAP_CONNECT = 0x02,
    DAP_DISCONNECT = 0x03,
    DAP_TRANSFER_CONFIGURE = 0x04,
    DAP_TRANSFER = 0x05,
    DAP_TRANSFER_BLOCK = 0x06,
    DAP_WRITE_ABORT = 0x08,
    DAP_DELAY = 0x09,
    DAP_RESET_TARGET = 0x0A,
    DAP_SWJ_PINS = 0x10,
    DAP_SWJ_CLOCK = 0x11,
    DAP_SWJ_SEQUENCE = 0x12,
    DAP_SWD_CONFIGURE = 0x13,
    DAP_SWO_TRANSPORT = 0x17,
    DAP_SWO_MODE = 0x18,
    DAP_SWO_BAUD = 0x19,
    DAP_SWO_CONTROL = 0x1A,
    DAP_SWO_STATUS = 0x1B,
    DAP_SWO_DATA = 0x1C,
    DAP_SWD_SEQUENCE = 0x1D,
    DAP_INVALID = 0xFF,
};
enum { DAP_OK = 0, DAP_ERROR = 0xFF };

uint32_t dap_take(Dap *dap, size_t size)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++) {
        if (dap->position < dap->request->size)
            value |= (uint32_t)dap->request->bytes[dap->position++] << 8 * i;
        else
            dap->overran = true;
    }
    return value;
}

void dap_put(Dap *dap, uint32_t value, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (dap->reply->size < dap->probe->speed->packet)
            dap->reply->bytes[dap->reply->size++] = (uint8_t)(value >> 8 * i);
        else
            dap->overran = true;
    }
}

void dap_spend(Dap *dap, uint32_t clocks)
{
    dap->now += clocks * SECOND / dap->hz;
    chip_advance(dap->now);
}

static void put_text(Dap *dap, const char *text)
{
    dap_put(dap, (uint32_t)strlen(text) + 1, 1);
    for (size_t i = 0; i <= strlen(text); i++)
        dap_put(dap, (uint8_t)text[i], 1);
}

static void put_sized(Dap *dap, uint32_t value, size_t size)
{
    dap_put(dap, (uint32_t)size, 1);
    dap_put(dap, value, size);
}

static void info(Dap *dap)
{
    enum { SERIAL = 3, VERSION = 4, CAPABILITIES = 0xF0, PACKET_COUNT = 0xFE, PACKET_SIZE = 0xFF };
    enum {
        SWO_BUFFER = 0xFD,
        HAS_SWD = BIT(0),
        HAS_SWO_UART = BIT(2),
        HAS_ATOMIC_COMMANDS = BIT(4)
    };
    switch (dap_take(dap, 1)) {
    case SERIAL:
        put_text(dap, dap->probe->serial);
        break;
    case VERSION:
        put_text(dap, probe_is_hid(dap->probe) ? "1.3.0" : "2.1.0");
        break;
    case CAPABILITIES:
        put_sized(dap,
                  HAS_SWD | flag(options.swo, HAS_SWO_UART) |
                      flag(!options.no_atomic, HAS_ATOMIC_COMMANDS),
                  1);
        break;
    case SWO_BUFFER:
        put_sized(dap, DAP_SWO_BUFFER, options.swo ? 4 : 0);
        break;
    case PACKET_COUNT:
        put_sized(dap, DAP_BUFFERS, 1);
        break;
    case PACKET_SIZE:
        put_sized(dap, (uint32_t)dap->probe->speed->packet, 2);
        break;
    default:
        put_sized(dap, 0, 0);
    }
}

static void ignore_one_byte(Dap *dap)
{
    dap_take(dap, 1);
    dap_put(dap, DAP_OK, 1);
}

static void host_status(Dap *dap)
{
    dap_take(dap, 1);
    ignore_one_byte(dap);
}

static void connect(Dap *dap)
{
    enum { PORT_SWD = 1 };
    dap->connected = dap_take(dap, 1) <= PORT_SWD;
    dap_put(dap, flag(dap->connected, PORT_SWD), 1);
}

static void disconnect(Dap *dap)
{
    dap->connected = false;
    dap_put(dap, DAP_OK, 1);
}

static void transfer_configure(Dap *dap)
{
    dap->idle_cycles = dap_take(dap, 1);
    dap->wait_retries = dap_take(dap, 2);
    dap->match_retries = dap_take(dap, 2);
    dap_put(dap, DAP_OK, 1);
}

static void delay(Dap *dap)
{
    dap->now += dap_take(dap, 2) * US;
    dap_put(dap, DAP_OK, 1);
}

static void reset_target(Dap *dap)
{
    chip_reset("reset-pin");
    dap_put(dap, DAP_OK, 1);
    dap_put(dap, true, 1);
}

static void swj_pins(Dap *dap)
{
    enum { SWCLK = BIT(0), SWDIO = BIT(1), NRESET = BIT(7) };
    uint32_t levels = dap_take(dap, 1);
    uint32_t chosen = dap_take(dap, 1);
    dap_take(dap, 4);
    if (chosen & NRESET) {
        if (!(levels & NRESET) && !dap->reset_low)
            chip_reset("reset-pin");
        dap->reset_low = !(levels & NRESET);
    }
    dap_put(dap, SWCLK | SWDIO | flag(!dap->reset_low && chip.powered, NRESET), 1);
}

static void swj_clock(Dap *dap)
{
    uint32_t hz = dap_take(dap, 4);
    if (hz)
        dap->hz = hz;
    dap_put(dap, hz ? DAP_OK : DAP_ERROR, 1);
}

static void shift(Dap *dap, uint32_t count, bool input)
{
    for (uint32_t done = 0; done < count; done += 8) {
        uint32_t levels = input ? 0xFF : dap_take(dap, 1);
        uint32_t seen = 0;
        for (uint32_t i = 0; i < MIN(8, count - done); i++) {
            dap_spend(dap, 1);
            seen |= flag(!dap->connected || swd_clock(levels >> i & 1), BIT(i));
        }
        if (input)
            dap_put(dap, seen, 1);
    }
}

static void swj_sequence(Dap *dap)
{
    uint32_t count = dap_take(dap, 1);
    shift(dap, count ? count : 256, false);
    dap_put(dap, DAP_OK, 1);
}

static void swd_sequence(Dap *dap)
{
    enum { CLOCKS = 0x3F, INPUT = BIT(7) };
    dap_put(dap, DAP_OK, 1);
    for (uint32_t parts = dap_take(dap, 1); parts > 0; parts--) {
        uint32_t part = dap_take(dap, 1);
        shift(dap, part & CLOCKS ? part & CLOCKS : 64, part & INPUT);
    }
}

static void execute_one(Dap *dap)
{
    static void (*const commands[])(Dap *) = {
        [DAP_INFO] = info,
        [DAP_HOST_STATUS] = host_status,
        [DAP_CONNECT] = connect,
        [DAP_DISCONNECT] = disconnect,
        [DAP_TRANSFER_CONFIGURE] = transfer_configure,
        [DAP_TRANSFER] = dap_transfer,
        [DAP_TRANSFER_BLOCK] = dap_transfer_block,
        [DAP_WRITE_ABORT] = dap_write_abort,
        [DAP_DELAY] = delay,
        [DAP_RESET_TARGET] = reset_target,
        [DAP_SWJ_PINS] = swj_pins,
        [DAP_SWJ_CLOCK] = swj_clock,
        [DAP_SWJ_SEQUENCE] = swj_sequence,
        [DAP_SWD_CONFIGURE] = ignore_one_byte,
        [DAP_SWO_TRANSPORT] = dap_swo_transport,
        [DAP_SWO_MODE] = dap_swo_mode,
        [DAP_SWO_BAUD] = dap_swo_baud,
        [DAP_SWO_CONTROL] = dap_swo_control,
        [DAP_SWO_STATUS] = dap_swo_status,
        [DAP_SWO_DATA] = dap_swo_data,
        [DAP_SWD_SEQUENCE] = swd_sequence,
    };
    uint32_t command = dap_take(dap, 1);
    bool known = command < G_N_ELEMENTS(commands) && commands[command] &&
                 (options.swo || command < DAP_SWO_TRANSPORT || command > DAP_SWO_DATA);
    dap_put(dap, known ? command : DAP_INVALID, 1);
    chip_advance(dap->now);
    if (known)
        commands[command](dap);
}

void dap_execute(Dap *dap, const Packet *request, Packet *reply)
{
    dap->request = request;
    dap->position = 0;
    dap->reply = reply;
    dap->overran = false;
    reply->size = 0;
    dap->now += PACKET_COST;
    uint32_t count = 1;
    if (request->bytes[0] == DAP_EXECUTE_COMMANDS && !options.no_atomic) {
        dap_put(dap, dap_take(dap, 1), 1);
        count = dap_take(dap, 1);
        dap_put(dap, count, 1);
    }
    while (count-- > 0)
        execute_one(dap);
    if (dap->overran)
        chip_log_hazard("CMSIS-DAP request or reply overruns its packet");
}
