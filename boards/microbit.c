/* QEMU's BBC micro:bit: the timers and UART of the nRF51 (nRF51 Series Reference Manual).
 * Only under emulation do timers 1 and 2 have 32 bits.
 */
#include "board.h"

#define REGISTER(base, offset) (*(volatile uint32_t *)((base) + (offset)))

enum { UART = 0x40002000, CLOCK = 0x40008000, TIMER = 0x40009000, ALARM = 0x4000A000 };

enum {
    TIMER_START = 0x000,
    TIMER_STOP = 0x004,
    TIMER_CLEAR = 0x00C,
    TIMER_CAPTURE = 0x040,
    TIMER_MATCHED = 0x140,
    TIMER_INTERRUPT_SET = 0x304,
    TIMER_WIDTH = 0x508,
    TIMER_PRESCALER = 0x510,
    TIMER_COMPARE = 0x540,
};
enum { WIDTH_32_BITS = 3, INTERRUPT_ON_MATCH = 1 << 16 };

enum {
    UART_START_RX = 0x000,
    UART_START_TX = 0x008,
    UART_RX_READY = 0x108,
    UART_TX_READY = 0x11C,
    UART_ENABLE = 0x500,
    UART_RX = 0x518,
    UART_TX = 0x51C,
};
enum { UART_ENABLED = 4 };

static bool sending;

void board_init(void)
{
    REGISTER(UART, UART_ENABLE) = UART_ENABLED;
    REGISTER(UART, UART_START_TX) = 1;
    REGISTER(UART, UART_START_RX) = 1;
    for (uintptr_t timer = CLOCK; timer <= ALARM; timer += TIMER - CLOCK) {
        REGISTER(timer, TIMER_WIDTH) = WIDTH_32_BITS;
        REGISTER(timer, TIMER_PRESCALER) = 0;
    }
    REGISTER(TIMER, TIMER_INTERRUPT_SET) = INTERRUPT_ON_MATCH;
    REGISTER(ALARM, TIMER_INTERRUPT_SET) = INTERRUPT_ON_MATCH;
    REGISTER(CLOCK, TIMER_START) = 1;
}

uint32_t board_clock(void)
{
    REGISTER(CLOCK, TIMER_CAPTURE) = 1;
    return REGISTER(CLOCK, TIMER_COMPARE);
}

static inline void restart(uintptr_t timer, uint32_t ticks)
{
    REGISTER(timer, TIMER_STOP) = 1;
    REGISTER(timer, TIMER_CLEAR) = 1;
    REGISTER(timer, TIMER_MATCHED) = 0;
    REGISTER(timer, TIMER_COMPARE) = ticks;
    if (ticks)
        REGISTER(timer, TIMER_START) = 1;
}

void board_timer_restart(uint32_t ticks)
{
    restart(TIMER, ticks);
}

void board_alarm_restart(uint32_t ticks)
{
    restart(ALARM, ticks);
}

size_t board_uart_write(const void *bytes, size_t count)
{
    size_t done = 0;
    while (done < count && (!sending || REGISTER(UART, UART_TX_READY))) {
        sending = true;
        REGISTER(UART, UART_TX_READY) = 0;
        REGISTER(UART, UART_TX) = ((const uint8_t *)bytes)[done++];
    }
    return done;
}

size_t board_uart_read(void *bytes, size_t capacity)
{
    size_t done = 0;
    while (done < capacity && REGISTER(UART, UART_RX_READY)) {
        REGISTER(UART, UART_RX_READY) = 0;
        ((uint8_t *)bytes)[done++] = (uint8_t)REGISTER(UART, UART_RX);
    }
    return done;
}
