#include "jtag.h"

/* A longer pause than this between two clocks counts as the wire going idle. */
#define IDLE_AFTER (2 * US)

enum { IR_LENGTH = 5, IR_CAPTURE = 1, MOST_STRANGERS = 30 };

typedef enum {
    TEST_LOGIC_RESET,
    RUN_TEST_IDLE,
    SELECT_DR,
    CAPTURE_DR,
    SHIFT_DR,
    EXIT1_DR,
    PAUSE_DR,
    EXIT2_DR,
    UPDATE_DR,
    SELECT_IR,
    CAPTURE_IR,
    SHIFT_IR,
    EXIT1_IR,
    PAUSE_IR,
    EXIT2_IR,
    UPDATE_IR,
} TapState;

/* By TMS. */
static const TapState next_states[][2] = {
    [TEST_LOGIC_RESET] = {RUN_TEST_IDLE, TEST_LOGIC_RESET},
    [RUN_TEST_IDLE] = {RUN_TEST_IDLE, SELECT_DR},
    [SELECT_DR] = {CAPTURE_DR, SELECT_IR},
    [CAPTURE_DR] = {SHIFT_DR, EXIT1_DR},
    [SHIFT_DR] = {SHIFT_DR, EXIT1_DR},
    [EXIT1_DR] = {PAUSE_DR, UPDATE_DR},
    [PAUSE_DR] = {PAUSE_DR, EXIT2_DR},
    [EXIT2_DR] = {SHIFT_DR, UPDATE_DR},
    [UPDATE_DR] = {RUN_TEST_IDLE, SELECT_DR},
    [SELECT_IR] = {CAPTURE_IR, TEST_LOGIC_RESET},
    [CAPTURE_IR] = {SHIFT_IR, EXIT1_IR},
    [SHIFT_IR] = {SHIFT_IR, EXIT1_IR},
    [EXIT1_IR] = {PAUSE_IR, UPDATE_IR},
    [PAUSE_IR] = {PAUSE_IR, EXIT2_IR},
    [EXIT2_IR] = {SHIFT_IR, UPDATE_IR},
    [UPDATE_IR] = {RUN_TEST_IDLE, SELECT_DR},
};

static Tap taps[MAX_CORES + MOST_STRANGERS];
static int tap_count;
static TapState state;

static struct {
    char level, logged;
    Time since;
} tdi_pin = {'z', 'z'};

void jtag_add_tap(const Tap *tap)
{
    taps[tap_count] = *tap;
    taps[tap_count].number = tap_count;
    taps[tap_count].instruction = tap->idcode_instruction;
    tap_count++;
}

static void do_nothing(Tap *tap)
{
    (void)tap;
}

void jtag_add_strangers(void)
{
    if (options.other_taps > MOST_STRANGERS)
        settings_fail("SIM_OPTIONS: other-taps is at most %d", MOST_STRANGERS);
    for (uint32_t i = 0; i < options.other_taps; i++)
        jtag_add_tap(&(Tap){0, 0x12345679, 1, do_nothing, do_nothing});
}

static void log_idle_level(void)
{
    if (tdi_pin.level != tdi_pin.logged)
        log_line(tdi_pin.since, "tdi %c", tdi_pin.level);
    tdi_pin.logged = tdi_pin.level;
}

void jtag_set_tdi(Time now, char level)
{
    if (now - tdi_pin.since > IDLE_AFTER)
        log_idle_level();
    tdi_pin.level = level;
    tdi_pin.since = now;
}

void jtag_finish(void)
{
    log_idle_level();
}

static void capture_data(Tap *tap)
{
    bool identifies = tap->instruction == tap->idcode_instruction;
    tap->bits = identifies ? tap->idcode : 0;
    tap->length = identifies ? 32 : 1;
    tap->capture(tap);
}

static void set_instruction(Tap *tap, uint32_t instruction)
{
    tap->instruction = instruction;
    if (tap->instruction_changed)
        tap->instruction_changed(tap);
}

/* Takes the bit from the TDI side, and returns the one for the TDO side. */
static bool clock_tap(Tap *tap, TapState next, bool in)
{
    bool out = true;
    if (state == SHIFT_DR || state == SHIFT_IR) {
        out = tap->bits & 1;
        tap->bits = tap->bits >> 1 | (uint64_t)in << (tap->length - 1);
    } else if (state == CAPTURE_DR) {
        capture_data(tap);
    } else if (state == CAPTURE_IR) {
        tap->bits = IR_CAPTURE;
        tap->length = IR_LENGTH;
    } else if (state == RUN_TEST_IDLE) {
        tap->idle_clocks++;
    }
    /* These act on the falling edge that follows. */
    if (next == UPDATE_DR)
        tap->update(tap);
    else if (next == UPDATE_IR)
        set_instruction(tap, (uint32_t)tap->bits);
    else if (next == TEST_LOGIC_RESET)
        set_instruction(tap, tap->idcode_instruction);
    return out;
}

bool jtag_clock(Time *now, uint32_t hz, bool tms, bool tdi)
{
    jtag_set_tdi(*now, tdi ? '1' : '0');
    *now += SECOND / hz;
    tdi_pin.since = *now;
    chip_advance(*now);
    if (!chip.powered || tap_count == 0)
        return true;
    TapState next = next_states[state][tms];
    bool bit = tdi;
    for (int i = tap_count; i-- > 0;)
        bit = clock_tap(&taps[i], next, bit);
    state = next;
    return chip_overclocked(hz) ? chip_noise() & 1 : bit;
}
