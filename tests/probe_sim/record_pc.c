#include "record_pc.h"

enum { RECORDING = 3, PC_OFFSET = 4, SP_OFFSET = 8 };

/* On the C6 one register holds both the clock bit and the reset bit. */
typedef struct {
    uint32_t enable_address;
    uint32_t clock_address, clock_bit;
    uint32_t reset_address, reset_bit;
    uint32_t others; /* the bits of another peripheral, which are set in both registers */
} Layout;

static const Layout c3 = {0x600CE044, 0x600C0000, BIT(6), 0x600C0004, BIT(6), BIT(7)};
static const Layout c6 = {0x600C2044, 0x60096100, BIT(0), 0x60096100, BIT(1), 0};

static const Layout *layout;
static uint32_t enable, clock_register, reset_register, recorded_pc;

static bool shares_register(void)
{
    return layout->clock_address == layout->reset_address;
}

static bool in_reset(void)
{
    return (shares_register() ? clock_register : reset_register) & layout->reset_bit;
}

static bool is_working(void)
{
    return clock_register & layout->clock_bit && !in_reset();
}

void record_pc_reset(void)
{
    uint32_t reset = layout->others | flag(options.record_off, layout->reset_bit);
    uint32_t clock = layout->others | flag(!options.record_off, layout->clock_bit);
    log_set_found(&enable, flag(!options.record_off, RECORDING));
    log_set_found(&clock_register, clock | flag(shares_register(), reset));
    log_set_found(&reset_register, reset);
    recorded_pc = 0;
}

void record_pc_init(void)
{
    layout = chip.model == ESP32_C3 ? &c3 : &c6;
    record_pc_reset();
    log_watch(-1, "record.enable", &enable);
    log_watch(-1, "record.clock", &clock_register);
    log_watch(-1, "record.reset", &reset_register);
}

static uint32_t read_pc(void)
{
    if (is_working() && enable == RECORDING && !options.no_pcsr)
        recorded_pc = core_sample(&cores[0]).pc;
    return recorded_pc;
}

bool record_pc_read(uint32_t address, uint32_t *value)
{
    if (address == layout->clock_address)
        *value = clock_register;
    else if (address == layout->reset_address)
        *value = reset_register;
    else if (address == layout->enable_address)
        *value = enable;
    else if (address == layout->enable_address + PC_OFFSET)
        *value = read_pc();
    else if (address == layout->enable_address + SP_OFFSET)
        *value = 0;
    else
        return false;
    return true;
}

bool record_pc_write(uint32_t address, uint32_t value)
{
    if (address == layout->clock_address)
        clock_register = value;
    else if (address == layout->reset_address)
        reset_register = value;
    else if (address == layout->enable_address)
        enable = is_working() ? value & RECORDING : enable;
    else
        return false;
    if (in_reset())
        enable = recorded_pc = 0;
    return true;
}
