/* The RP2040 as rp2040js emulates it: its microsecond timer and UART0 (RP2040 Datasheet, 4.6 and
 * 4.2). On silicon both would first need clocks, and to be taken out of reset.
 */
#include "board.h"

#define REGISTER(base, offset) (*(volatile uint32_t *)((base) + (offset)))

enum { UART = 0x40034000, UART_DATA = 0x00 };
enum {
    TIMER = 0x40054000,
    ALARM0 = 0x10,
    ARMED = 0x20,
    RAW_LOW = 0x28,
    RAISED = 0x34,
    ENABLED = 0x38,
    FORCED = 0x3C
};

void board_init(void)
{
    REGISTER(TIMER, ENABLED) = 1U << BOARD_TIMER_IRQ | 1U << BOARD_ALARM_IRQ;
}

uint32_t board_clock(void)
{
    return REGISTER(TIMER, RAW_LOW);
}

/* An alarm has the number of its interrupt. */
static void restart(unsigned alarm, uint32_t ticks)
{
    REGISTER(TIMER, ARMED) = 1U << alarm;
    REGISTER(TIMER, RAISED) = 1U << alarm;
    if (ticks)
        REGISTER(TIMER, ALARM0 + 4 * alarm) = board_clock() + ticks;
}

void board_timer_restart(uint32_t ticks)
{
    restart(BOARD_TIMER_IRQ, ticks);
}

void board_alarm_restart(uint32_t ticks)
{
    REGISTER(TIMER, FORCED) = 0;
    restart(BOARD_ALARM_IRQ, ticks);
}

/* rp2040js forgets an interrupt that was made pending in the NVIC, when the timer next changes. */
void board_alarm_raise(void)
{
    REGISTER(TIMER, FORCED) = 1U << BOARD_ALARM_IRQ;
}

size_t board_uart_write(const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        REGISTER(UART, UART_DATA) = ((const uint8_t *)bytes)[i];
    return count;
}

size_t board_uart_read(void *bytes, size_t capacity)
{
    (void)bytes;
    (void)capacity;
    return 0;
}
