/* What the boards with an Arm A or R core add to board.h. The sampling timer is the only FIQ.
 * main() runs in System mode, or in Supervisor mode with MCUPERF_ARM_THREADS_IN_SVC. */
#ifndef ARM_BOARD_H
#define ARM_BOARD_H

#include "board.h"

#define IN_ARM_STATE __attribute__((noinline, target("arm")))

/* The CPSR's control byte: Arm Architecture Reference Manual, Armv7-A and R edition, B1.3. */
enum {
    MODE_USER = 0x10,
    MODE_FIQ = 0x11,
    MODE_IRQ = 0x12,
    MODE_SVC = 0x13,
    MODE_ABORT = 0x17,
    MODE_UNDEFINED = 0x1B,
    MODE_SYSTEM = 0x1F,
    MASK_FIQ = 1 << 6,
    MASK_IRQ = 1 << 7,
};

/* Whether it is the alarm that asks for an IRQ. */
bool board_alarm_is_raised(void);

/* Raises or clears one more IRQ, which is left to the firmware. */
void board_set_spare_irq(bool raised);

/* For the firmware to define. The first is an ordinary function, which is called for the spare IRQ.
 * The vectors lead straight to the others. */
void SPARE_IRQHandler(void);
void Undefined_Handler(void);
void SVC_Handler(void);
void PrefetchAbort_Handler(void);
void DataAbort_Handler(void);

#endif
