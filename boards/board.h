/* What the emulated boards offer to the benchmark harness and to the example.
 *
 * Each board has a UART, a free-running clock and two one-shot timers. SysTick is left to the
 * firmware. The timers' interrupts outrank all others.
 */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(BOARD_HZ)
/* Boards that are not Cortex-M give it on the command line. */
#elif defined(BOARD_MICROBIT)
#define BOARD_HZ 16000000U
#define BOARD_TIMER_IRQ 9
#define BOARD_ALARM_IRQ 10
#elif defined(BOARD_RP2040)
#define BOARD_HZ 1000000U
#define BOARD_TIMER_IRQ 0
#define BOARD_ALARM_IRQ 1
#elif defined(BOARD_AN505)
#define BOARD_HZ 20000000U
#define BOARD_TIMER_IRQ 3
#define BOARD_ALARM_IRQ 5
#else
#define BOARD_HZ 25000000U
#define BOARD_TIMER_IRQ 8
#define BOARD_ALARM_IRQ 10
#endif

/* Marks an interrupt handler, where the compiler needs to be told. */
#ifndef BOARD_HANDLER
#define BOARD_HANDLER
#endif

/* The agent's `late_ticks`, where the default is too few. */
#ifndef BOARD_LATE_TICKS
#define BOARD_LATE_TICKS 0
#endif

/* From link.ld. Flash code ends with the load image of the RAM functions. */
extern const char flash_code_start[], flash_code_end[];
extern char ram_code_start[], ram_code_end[];
extern char heap_start[], heap_end[], ram_end[];

/* Called by the start-up code, before any constructor. */
void board_init(void);

/* Counts up at BOARD_HZ. */
uint32_t board_clock(void);

/* Each clears its interrupt, and raises it again after `ticks` of BOARD_HZ; never, if 0. */
void board_timer_restart(uint32_t ticks);
void board_alarm_restart(uint32_t ticks);

/* Raises the alarm's interrupt now. */
void board_alarm_raise(void);

/* The handlers of those two interrupts, for the firmware to define. */
void TIMER_IRQHandler(void);
BOARD_HANDLER void ALARM_IRQHandler(void);

/* Move what they can without waiting, and return how many bytes that was. */
size_t board_uart_write(const void *bytes, size_t count);
size_t board_uart_read(void *bytes, size_t capacity);

/* Ends the emulator through semihosting. */
_Noreturn void board_power_off(bool success);

#endif
