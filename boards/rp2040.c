/* The RP2040 as rp2040js emulates it: its microsecond timer and UART0 (RP2040 Datasheet, 4.6 and
 * 4.2). On silicon both would first need clocks, and to be taken out of reset.
 */
#include "board.h"

#include "../agent/sdk/pico/alarm.h"

#define UART_DATA (*(volatile uint32_t *)0x40034000U)

/* An alarm has the number of its interrupt. */
void board_init(void)
{
    rp_alarm_enable(BOARD_TIMER_IRQ);
    rp_alarm_enable(BOARD_ALARM_IRQ);
}

uint32_t board_clock(void)
{
    return rp_now();
}

void board_timer_restart(uint32_t ticks)
{
    rp_alarm_restart(BOARD_TIMER_IRQ, ticks);
}

void board_alarm_restart(uint32_t ticks)
{
    rp_alarm_restart(BOARD_ALARM_IRQ, ticks);
}

/* rp2040js forgets an interrupt that was made pending in the NVIC, when the timer next changes. */
void board_alarm_raise(void)
{
    rp_alarm_raise(BOARD_ALARM_IRQ);
}

size_t board_uart_write(const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        UART_DATA = ((const uint8_t *)bytes)[i];
    return count;
}

size_t board_uart_read(void *bytes, size_t capacity)
{
    (void)bytes;
    (void)capacity;
    return 0;
}
