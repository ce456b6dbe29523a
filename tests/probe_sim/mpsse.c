#include "mpsse.h"

#include "jtag.h"

#define COMMAND_COST (200 * NS)

enum { TCK = BIT(0), TDI = BIT(1), TDO = BIT(2), TMS = BIT(3) };

/* The bits of a shift command. */
enum { WRITE_ON_FALLING = BIT(0), BITS = BIT(1), LOW_BIT_FIRST = BIT(3), WRITE_TDI = BIT(4) };
enum { READ_TDO = BIT(5), WRITE_TMS = BIT(6) };

enum {
    SET_LOW_PINS = 0x80,
    GET_LOW_PINS = 0x81,
    SET_HIGH_PINS = 0x82,
    GET_HIGH_PINS = 0x83,
    LOOPBACK_ON = 0x84,
    LOOPBACK_OFF = 0x85,
    SET_DIVISOR = 0x86,
    SEND_NOW = 0x87,
    DIVIDE_BY_5_OFF = 0x8A,
    DIVIDE_BY_5_ON = 0x8B,
    THREE_PHASE_ON = 0x8C,
    THREE_PHASE_OFF = 0x8D,
    CLOCK_BITS = 0x8E,
    CLOCK_BYTES = 0x8F,
    ADAPTIVE_OFF = 0x97,
    BAD_COMMAND = 0xFA,
};

static void set_pins(Mpsse *engine, uint32_t mask, uint32_t levels, uint32_t driven)
{
    engine->levels = (engine->levels & ~mask) | levels;
    engine->driven = (engine->driven & ~mask) | driven;
    if (!(engine->driven & TDI))
        jtag_set_tdi(engine->now, 'z');
    else
        jtag_set_tdi(engine->now, engine->levels & TDI ? '1' : '0');
}

void mpsse_reset(Mpsse *engine, Time at)
{
    engine->now = MAX(engine->now, at);
    set_pins(engine, ALL_ONES, 0, 0);
    engine->divisor = engine->bytes_left = 0;
    engine->command_size = 0;
    engine->divide_by_5 = true;
    engine->three_phase = engine->loopback = false;
}

static bool clock_once(Mpsse *engine)
{
    uint32_t hz = (engine->divide_by_5 ? 12000000 : 60000000) / (engine->three_phase ? 3U : 2U) /
                  (engine->divisor + 1);
    bool tdo = true;
    if ((engine->driven & (TCK | TDI | TDO | TMS)) == (TCK | TDI | TMS))
        tdo = jtag_clock(&engine->now, hz, engine->levels & TMS, engine->levels & TDI);
    else
        engine->now += SECOND / hz;
    return engine->loopback ? engine->levels & TDI : tdo;
}

static void set_level(Mpsse *engine, uint32_t pin, bool level)
{
    engine->levels = (engine->levels & ~pin) | flag(level, pin);
}

/* Bits that are read enter a register at one end, and its other bits are left over from before. */
static void shift(Mpsse *engine, uint8_t data, unsigned count)
{
    uint8_t opcode = engine->command[0];
    bool low_first = opcode & LOW_BIT_FIRST;
    uint32_t pin = opcode & WRITE_TMS ? TMS : flag(opcode & WRITE_TDI, TDI);
    if (opcode & WRITE_TMS)
        set_level(engine, TDI, data >> 7);
    for (unsigned i = 0; i < count; i++) {
        bool bit = data >> (low_first ? i : 7 - i) & 1;
        /* What changes on the rising edge is too late for the target, which samples on it. */
        if (opcode & WRITE_ON_FALLING)
            set_level(engine, pin, bit);
        bool tdo = clock_once(engine);
        set_level(engine, pin, bit);
        engine->shifted_in = (uint8_t)(low_first ? engine->shifted_in >> 1 | tdo << 7
                                                 : engine->shifted_in << 1 | tdo);
    }
    if (opcode & READ_TDO)
        fifo_put(&engine->in, engine->shifted_in, engine->now);
}

static bool is_shift(uint8_t opcode)
{
    if (opcode & WRITE_TMS)
        return opcode < SET_LOW_PINS && opcode & BITS && !(opcode & WRITE_TDI);
    return opcode < SET_LOW_PINS && opcode & (WRITE_TDI | READ_TDO);
}

/* Without the data of a shift of whole bytes. */
static size_t size_of(uint8_t opcode)
{
    if (is_shift(opcode))
        return opcode & BITS && !(opcode & (WRITE_TDI | WRITE_TMS)) ? 2 : 3;
    if (opcode == SET_LOW_PINS || opcode == SET_HIGH_PINS || opcode == SET_DIVISOR ||
        opcode == CLOCK_BYTES)
        return 3;
    return opcode == CLOCK_BITS ? 2 : 1;
}

static void clock_many(Mpsse *engine, uint32_t count)
{
    while (count-- > 0)
        clock_once(engine);
}

static void run_other(Mpsse *engine, uint8_t opcode, uint32_t first, uint32_t second)
{
    uint32_t pins = engine->levels | ~engine->driven; /* inputs are pulled up */
    switch (opcode) {
    case SET_LOW_PINS:
        set_pins(engine, 0x00FF, first, second);
        break;
    case SET_HIGH_PINS:
        set_pins(engine, 0xFF00, first << 8, second << 8);
        break;
    case GET_LOW_PINS:
    case GET_HIGH_PINS:
        fifo_put(&engine->in, (uint8_t)(opcode == GET_LOW_PINS ? pins : pins >> 8), engine->now);
        break;
    case LOOPBACK_ON:
    case LOOPBACK_OFF:
        engine->loopback = opcode == LOOPBACK_ON;
        break;
    case SET_DIVISOR:
        engine->divisor = first | second << 8;
        break;
    case SEND_NOW:
        fifo_flush(&engine->in, engine->now);
        break;
    case DIVIDE_BY_5_OFF:
    case DIVIDE_BY_5_ON:
        engine->divide_by_5 = opcode == DIVIDE_BY_5_ON;
        break;
    case THREE_PHASE_ON:
    case THREE_PHASE_OFF:
        engine->three_phase = opcode == THREE_PHASE_ON;
        break;
    case CLOCK_BITS:
        clock_many(engine, first % 8 + 1);
        break;
    case CLOCK_BYTES:
        clock_many(engine, 8 * ((first | second << 8) + 1));
        break;
    case ADAPTIVE_OFF:
        break;
    default:
        fifo_put(&engine->in, BAD_COMMAND, engine->now);
        fifo_put(&engine->in, opcode, engine->now);
    }
}

static void take_command_byte(Mpsse *engine)
{
    const uint8_t *command = engine->command;
    engine->command[engine->command_size++] = fifo_take(&engine->out, engine->now);
    if (engine->command_size < size_of(command[0]))
        return;
    engine->command_size = 0;
    engine->now += COMMAND_COST;
    if (!is_shift(command[0]))
        run_other(engine, command[0], command[1], command[2]);
    else if (command[0] & BITS)
        shift(engine, command[2], command[1] % 8U + 1);
    else
        engine->bytes_left = (command[1] | (uint32_t)command[2] << 8) + 1;
}

void mpsse_work(Mpsse *engine, Time at)
{
    enum { LONGEST_REPLY = 2 };
    engine->now = MAX(engine->now, at);
    while (fifo_count(&engine->in) + LONGEST_REPLY <= engine->in.capacity) {
        bool takes_byte = !engine->bytes_left || engine->command[0] & WRITE_TDI;
        if (takes_byte && !fifo_count(&engine->out))
            return;
        if (engine->bytes_left) {
            engine->bytes_left--;
            shift(engine, takes_byte ? fifo_take(&engine->out, engine->now) : 0, 8);
        } else {
            take_command_byte(engine);
        }
    }
}
