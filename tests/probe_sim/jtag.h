/* The JTAG wire, and the chain of test access ports (IEEE 1149.1) on it. */
#ifndef JTAG_H
#define JTAG_H

#include "target.h"

typedef struct Tap Tap;

/* Every instruction register has five bits. */
struct Tap {
    int number; /* 0 is nearest TDO */
    uint32_t idcode, idcode_instruction;

    /* In Capture-DR: loads `bits` and `length`, which start as those of BYPASS. */
    void (*capture)(Tap *tap);
    /* In Update-DR, with `bits` as they were shifted in. */
    void (*update)(Tap *tap);
    /* In Update-IR and Test-Logic-Reset. Optional. */
    void (*instruction_changed)(Tap *tap);

    uint32_t instruction;
    unsigned length;
    uint64_t bits;
    uint64_t idle_clocks; /* spent in Run-Test/Idle */
};

/* Adds a copy of `tap` at the TDI end of the chain. */
void jtag_add_tap(const Tap *tap);

/* Adds the TAPs of the option `other-taps`, which only identify themselves. */
void jtag_add_strangers(void);

/* One clock, which starts at `*now` and moves it on. Returns TDO at the rising edge. */
bool jtag_clock(Time *now, uint32_t hz, bool tms, bool tdi);

/* Sets TDI with no clock, to '0', '1', or 'z' when it is no longer driven. */
void jtag_set_tdi(Time now, char level);

/* Logs the level at which TDI was left last. */
void jtag_finish(void);

#endif
