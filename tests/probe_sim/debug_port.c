/* The registers of the debug ports: power, sticky errors and posted reads. */
#include "arm.h"

#define POWER_REQUESTS (BIT(28) | BIT(30))
#define DEBUG_POWER_ACK BIT(29)
#define POWER_UP_TAKES (50 * US)

enum { STICKYERR = BIT(5), READOK = BIT(6), CTRL_WRITABLE = 0x54000F0D };
enum { DAPABORT = BIT(0), STKERRCLR = BIT(2) };
enum { DPBANKSEL = 0xF };
enum { RP2040_TARGET = 0x01002927, RP2350_TARGET = 0x00040927, INSTANCE_SHIFT = 28 };

/* More than the 16-bit retry count of CMSIS-DAP. A pause in the retries also ends a burst. */
enum { WAIT_BURST = 70000 };
#define WAIT_PAUSE (10 * MS)

typedef struct {
    uint32_t control, select, read_buffer;
    Time powered_at, last_wait;
    bool sticky_error;
    unsigned waits_left;
} Port;

static Port ports[RESCUE_PORT + 1];

int dp_find(uint32_t target)
{
    if (chip.model == RP2350)
        return target == RP2350_TARGET ? 0 : NO_PORT;
    uint32_t instance = target >> INSTANCE_SHIFT;
    if (target - (instance << INSTANCE_SHIFT) != RP2040_TARGET)
        return NO_PORT;
    if (instance == 0xF)
        return RESCUE_PORT;
    return instance < 2 ? (int)instance : NO_PORT;
}

void dp_line_reset(void)
{
    /* Otherwise DPIDR, which is banked in ADIv6, could not be read. */
    if (chip.model == RP2350)
        ports[0].select &= ~(uint32_t)DPBANKSEL;
}

Ack dp_acknowledge(int port, unsigned request)
{
    Port *dp = &ports[port];
    if (request == (REQUEST_READ | DP_DPIDR) || request == (REQUEST_READ | DP_CTRL_STAT) ||
        request == DP_ABORT)
        return ACK_OK;
    if (dp->sticky_error)
        return ACK_FAULT;
    if (chip.now - dp->last_wait > WAIT_PAUSE)
        dp->waits_left = 0;
    if (request & REQUEST_AP && chip_take_error(EVENT_WAIT))
        dp->waits_left = WAIT_BURST;
    if (dp->waits_left == 0)
        return ACK_OK;
    dp->waits_left--;
    dp->last_wait = chip.now;
    return ACK_WAIT;
}

static uint32_t control_status(const Port *dp)
{
    uint32_t acks = flag(chip.now >= dp->powered_at, (dp->control & POWER_REQUESTS) << 1);
    return dp->control | acks | (dp->sticky_error ? STICKYERR : READOK);
}

static uint32_t read_identification(int port, uint32_t bank)
{
    enum { DPIDR1_32_BIT_ADDRESSES = 0x20, BASEPTR_VALID = 1 };
    static const uint32_t rp2350_banks[DPBANKSEL + 1] = {0x4C013477, DPIDR1_32_BIT_ADDRESSES,
                                                         BASEPTR_VALID};
    if (chip.model == RP2350)
        return rp2350_banks[bank];
    if (chip.model == RP2040)
        return port == RESCUE_PORT ? 0x10212927 : 0x0BC12477;
    return 0x2BA01477;
}

/* The bank of the register at address 4. Version 1 of the port has two. */
static uint32_t control_bank(const Port *dp)
{
    return dp->select & (chip.model == RP2040 || chip.model == RP2350 ? DPBANKSEL : 1);
}

static uint32_t read_control_bank(int port)
{
    enum { CTRL_STAT, DLCR, TARGETID, DLPIDR };
    switch (control_bank(&ports[port])) {
    case CTRL_STAT:
        return control_status(&ports[port]);
    case DLCR:
        return 0x40;
    case TARGETID:
        return chip.model == RP2040 ? RP2040_TARGET : RP2350_TARGET;
    case DLPIDR:
        return (port == RESCUE_PORT ? 0xFU : (uint32_t)port) << INSTANCE_SHIFT | 1;
    default:
        return 0;
    }
}

static void access_ap(int port, unsigned request, uint32_t *value)
{
    Port *dp = &ports[port];
    uint32_t address = (dp->select & ~(uint32_t)DPBANKSEL) | (request & REQUEST_ADDRESS);
    if (!(control_status(dp) & DEBUG_POWER_ACK) || port == RESCUE_PORT ||
        !ap_access(port, address, !(request & REQUEST_READ), value))
        dp->sticky_error = true;
}

uint32_t dp_read(int port, unsigned request)
{
    Port *dp = &ports[port];
    uint32_t posted = dp->read_buffer;
    if (request & REQUEST_AP) {
        dp->read_buffer = 0;
        access_ap(port, request, &dp->read_buffer);
        return posted;
    }
    switch (request & REQUEST_ADDRESS) {
    case DP_DPIDR:
        return read_identification(port, dp->select & DPBANKSEL);
    case DP_CTRL_STAT:
        return read_control_bank(port);
    default:
        return posted;
    }
}

void dp_write(int port, unsigned request, uint32_t value)
{
    Port *dp = &ports[port];
    if (request & REQUEST_AP) {
        access_ap(port, request, &value);
    } else if (request == DP_ABORT) {
        if (value & DAPABORT)
            dp->waits_left = 0;
        if (value & STKERRCLR)
            dp->sticky_error = false;
    } else if (request == DP_CTRL_STAT && control_bank(dp) == 0) {
        if (value & ~dp->control & POWER_REQUESTS)
            dp->powered_at = chip.now + POWER_UP_TAKES;
        dp->control = value & CTRL_WRITABLE;
    } else if (request == DP_SELECT) {
        dp->select = value;
    }
}
