/* Arm Versatile/PB (Arm DUI 0224): two SP804 dual timers (Arm DDI 0271) and a PL190 interrupt
 * controller (Arm DDI 0181). */
#include "arm_board.h"
#include "mcuperf.h"

#define UART_BASE 0x101F1000U
#include "arm_pl011.h"

typedef volatile struct {
    uint32_t load, value, control, clear;
} Timer;

typedef volatile struct {
    uint32_t irq_status, fiq_status, raw_status, select_fiq, enable, disable, raise, lower;
} Controller;

#define TIMER ((Timer *)0x101E2000U)
#define CLOCK ((Timer *)0x101E2020U)
#define ALARM ((Timer *)0x101E3000U)
#define VIC ((Controller *)0x10140000U)

enum { ONE_SHOT = 1 << 0, WIDE = 1 << 1, INTERRUPTS = 1 << 5, ENABLE = 1 << 7 };
enum { SPARE_LINE = 1 << 1, TIMER_LINE = 1 << 4, ALARM_LINE = 1 << 5 };

void board_init(void)
{
    CLOCK->control = WIDE;
    CLOCK->load = UINT32_MAX;
    CLOCK->control = WIDE | ENABLE;
    VIC->select_fiq = TIMER_LINE;
    VIC->enable = SPARE_LINE | TIMER_LINE | ALARM_LINE;
}

MCUPERF_IN_RAM uint32_t board_clock(void)
{
    return ~CLOCK->value;
}

static MCUPERF_IN_RAM void restart(Timer *timer, uint32_t ticks)
{
    timer->control = ONE_SHOT | WIDE | INTERRUPTS;
    timer->clear = 1;
    if (ticks) {
        timer->load = ticks;
        timer->control = ONE_SHOT | WIDE | INTERRUPTS | ENABLE;
    }
}

MCUPERF_IN_RAM void board_timer_restart(uint32_t ticks)
{
    restart(TIMER, ticks);
}

void board_alarm_restart(uint32_t ticks)
{
    VIC->lower = ALARM_LINE;
    restart(ALARM, ticks);
}

MCUPERF_IN_RAM void board_alarm_raise(void)
{
    VIC->raise = ALARM_LINE;
}

bool board_alarm_is_raised(void)
{
    return VIC->irq_status & ALARM_LINE;
}

void board_set_spare_irq(bool raised)
{
    *(raised ? &VIC->raise : &VIC->lower) = SPARE_LINE;
}
