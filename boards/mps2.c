/* Arm MPS2 with the AN385, AN386 or AN505 image: CMSDK timers and UART (Arm DDI 0479), and the
 * FPGA's counter. */
#include "board.h"

typedef volatile struct {
    uint32_t control, value, reload, clear;
} Timer;

typedef volatile struct {
    uint32_t load, value, control, clear;
} DualTimer;

typedef volatile struct {
    uint32_t data, state, control, interrupts, divider;
} Uart;

#ifdef BOARD_AN505
#define PERIPHERALS 0x50000000U
#define UART ((Uart *)0x50200000U)
#define COUNTER (*(volatile uint32_t *)0x50302018U)
#else
#define PERIPHERALS 0x40000000U
#define UART ((Uart *)0x40004000U)
#define COUNTER (*(volatile uint32_t *)0x40028018U)
#endif
#define TIMER ((Timer *)PERIPHERALS)
#define ALARM ((DualTimer *)(PERIPHERALS + 0x2000))

enum { TIMER_ENABLE = 1 << 0, TIMER_INTERRUPT = 1 << 3 };
enum {
    DUAL_ONE_SHOT = 1 << 0,
    DUAL_32_BIT = 1 << 1,
    DUAL_INTERRUPT = 1 << 5,
    DUAL_ENABLE = 1 << 7
};
enum { UART_TX_FULL = 1 << 0, UART_RX_FULL = 1 << 1 };
enum { UART_TX_ENABLE = 1 << 0, UART_RX_ENABLE = 1 << 1 };

void board_init(void)
{
    UART->divider = BOARD_HZ / 115200;
    UART->control = UART_TX_ENABLE | UART_RX_ENABLE;
    /* With a reload value of 0, the timer stops whenever it has counted down. */
    TIMER->reload = 0;
    TIMER->value = UINT32_MAX;
    TIMER->control = TIMER_ENABLE | TIMER_INTERRUPT;
    TIMER->value = 0;
}

uint32_t board_clock(void)
{
    return COUNTER;
}

void board_timer_restart(uint32_t ticks)
{
    TIMER->clear = 1;
    TIMER->value = ticks;
}

void board_alarm_restart(uint32_t ticks)
{
    ALARM->control = 0;
    ALARM->clear = 1;
    if (ticks) {
        ALARM->control = DUAL_ONE_SHOT | DUAL_32_BIT | DUAL_INTERRUPT;
        ALARM->load = ticks;
        ALARM->control = DUAL_ONE_SHOT | DUAL_32_BIT | DUAL_INTERRUPT | DUAL_ENABLE;
    }
}

size_t board_uart_write(const void *bytes, size_t count)
{
    const uint8_t *next = bytes;
    for (const uint8_t *end = next + count; next != end && !(UART->state & UART_TX_FULL); next++)
        UART->data = *next;
    return (size_t)(next - (const uint8_t *)bytes);
}

size_t board_uart_read(void *bytes, size_t capacity)
{
    size_t done = 0;
    while (done < capacity && (UART->state & UART_RX_FULL))
        ((uint8_t *)bytes)[done++] = (uint8_t)UART->data;
    return done;
}
