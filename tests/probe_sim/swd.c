/* The target's end of the SWD wire: which protocol it speaks, which port is selected, and packets
 * that come bit by bit. */
#include "arm.h"

enum { RESET_ONES = 50, RESET_IDLES = 2 };
enum { JTAG_TO_SWD = 0xE79E, SWD_TO_JTAG = 0xE73C, SWD_TO_DORMANT = 0xE3BC, ACTIVATE_SWD = 0x1A };
#define ALERT_FIRST_HALF UINT64_C(0x86852D956209F392)
#define ALERT_SECOND_HALF UINT64_C(0x19BC0EA2E3DDAFE9)

/* The clocks of a packet, counted from its start bit. */
enum { REQUEST_END = 8, ACK_START = 9, ACK_END = 12, PACKET_END = 46 };

typedef enum {
    IN_JTAG,
    DORMANT,
    LOCKED_OUT, /* until the next line reset */
    JUST_RESET, /* takes TARGETSEL, or a read of DPIDR */
    TARGETED,   /* takes only a read of DPIDR */
    ACTIVE
} Line;

static struct {
    Line line;
    int port;
    uint64_t newer, older; /* the last 128 bits, the newest at the top */
    unsigned ones, idles;
    unsigned since_alert;

    unsigned position; /* in a packet that comes bit by bit */
    unsigned request;
    bool is_targetsel;
    Ack ack;
    uint64_t data;
} wire;

static bool has_dormant_state(void)
{
    return chip.model == RP2040 || chip.model == RP2350;
}

static bool has_swd(void)
{
    return chip.powered && (chip.family == &cortex_m_family || chip.family == &cortex_a_family);
}

void swd_init(void)
{
    wire.line = has_dormant_state() ? DORMANT : IN_JTAG;
}

static void enter(Line line)
{
    wire.line = line;
    wire.position = 0;
}

static bool is_targetsel(unsigned request)
{
    return wire.line == JUST_RESET && wire.idles >= RESET_IDLES && has_dormant_state() &&
           request == DP_TARGETSEL;
}

static void select_target(uint32_t target)
{
    wire.port = dp_find(target);
    wire.line = wire.port == NO_PORT ? LOCKED_OUT : TARGETED;
    if (wire.port == RESCUE_PORT)
        chip_reset("rescue-port");
}

static Ack acknowledge(unsigned request)
{
    if (wire.line == JUST_RESET || wire.line == TARGETED) {
        bool in_order = request == (REQUEST_READ | DP_DPIDR) && wire.idles >= RESET_IDLES;
        wire.line = in_order && wire.port != NO_PORT ? ACTIVE : LOCKED_OUT;
    }
    return wire.line == ACTIVE ? dp_acknowledge(wire.port, request) : ACK_NONE;
}

static void take_request(void)
{
    unsigned bits = (unsigned)(wire.newer >> 56);
    if ((bits & 0xC1) != 0x81 || __builtin_parity(bits & 0x3E)) {
        enter(LOCKED_OUT);
        return;
    }
    wire.request = bits >> 1 & 0xF;
    wire.is_targetsel = is_targetsel(wire.request);
    wire.ack = wire.is_targetsel ? ACK_NONE : acknowledge(wire.request);
    if (wire.ack == ACK_OK && wire.request & REQUEST_READ) {
        uint32_t value = dp_read(wire.port, wire.request);
        wire.data = value | (uint64_t)__builtin_parity(value) << 32;
    }
}

static void take_written_data(void)
{
    uint32_t value = (uint32_t)(wire.newer >> 31);
    if (__builtin_parityll(wire.newer >> 31))
        enter(LOCKED_OUT);
    else if (wire.is_targetsel)
        select_target(value);
    else
        dp_write(wire.port, wire.request, value);
}

/* Returns what the target drives, which is high when it does not. */
static bool clock_packet(bool level)
{
    if (wire.position == 0 && !level) {
        wire.idles++;
        return true;
    }
    unsigned position = wire.position++;
    if (wire.position == REQUEST_END)
        take_request();
    if (position < ACK_START)
        return true;
    if (position < ACK_END)
        return wire.ack >> (position - ACK_START) & 1;
    if (wire.ack != ACK_OK && !wire.is_targetsel) {
        wire.position = 0;
        return true;
    }
    bool reading = wire.request & REQUEST_READ;
    if (wire.position < PACKET_END)
        return !reading || wire.data >> (position - ACK_END) & 1;
    wire.position = 0;
    if (!reading)
        take_written_data();
    return true;
}

static void watch_for_activation(void)
{
    if (wire.older == ALERT_FIRST_HALF && wire.newer == ALERT_SECOND_HALF)
        wire.since_alert = 1;
    else if (wire.since_alert && wire.since_alert++ == 12 && wire.newer >> 56 == ACTIVATE_SWD)
        enter(LOCKED_OUT);
}

/* Whether the last bits were the ones of a line reset, and then `code`. */
static bool switched_by(unsigned code)
{
    uint64_t before = wire.newer << 16 | wire.older >> 48;
    return wire.newer >> 48 == code && ~before >> (64 - RESET_ONES) == 0;
}

static void reset_line(void)
{
    enter(JUST_RESET);
    wire.idles = 0;
    /* Several ports would answer at once. */
    wire.port = chip.model == RP2040 ? NO_PORT : 0;
    dp_line_reset();
}

bool swd_clock(bool level)
{
    if (!has_swd())
        return level;
    wire.older = wire.older >> 1 | wire.newer << 63;
    wire.newer = wire.newer >> 1 | (uint64_t)level << 63;
    wire.ones = level ? wire.ones + 1 : 0;
    if (wire.line == DORMANT) {
        watch_for_activation();
    } else if (wire.line == IN_JTAG) {
        if (switched_by(JTAG_TO_SWD))
            enter(LOCKED_OUT);
        wire.ones = 0;
    } else if (wire.ones >= RESET_ONES) {
        reset_line();
    } else if (switched_by(has_dormant_state() ? SWD_TO_DORMANT : SWD_TO_JTAG)) {
        enter(has_dormant_state() ? DORMANT : IN_JTAG);
    } else if (wire.line != LOCKED_OUT) {
        return clock_packet(level) && level;
    }
    return level;
}

static Ack garble(unsigned request, uint32_t *data)
{
    uint32_t choice = chip_noise() % 4;
    if (!(request & REQUEST_READ) || choice < 2)
        return ACK_NONE;
    *data = chip_noise();
    return choice == 2 ? ACK_PARITY_ERROR : ACK_OK;
}

Ack swd_transfer(unsigned request, uint32_t *data, uint32_t hz)
{
    if (!has_swd())
        return ACK_NONE;
    wire.newer = wire.older = 0;
    wire.ones = 0;
    if (wire.line == IN_JTAG || wire.line == DORMANT)
        return ACK_NONE;
    if (chip_overclocked(hz))
        return garble(request, data);
    /* A probe sends no data after a missing acknowledgement, so TARGETSEL cannot be sent so. */
    if (wire.position != 0)
        enter(LOCKED_OUT);
    Ack ack = acknowledge(request);
    if (ack != ACK_OK)
        return ack;
    if (!(request & REQUEST_READ)) {
        dp_write(wire.port, request, *data);
        return ACK_OK;
    }
    *data = dp_read(wire.port, request);
    if (!chip_take_error(EVENT_PARITY))
        return ACK_OK;
    *data ^= BIT(chip_noise() % 32);
    return ACK_PARITY_ERROR;
}
