/* QEMU's Xtensa simulator: the core's own timers, and SIMCALL in place of a UART. */
#include "xtensa_sim.h"

#include <stdlib.h>

#include "board.h"
#include "mcuperf.h"

enum { SIM_EXIT = 1, SIM_READ = 3, SIM_WRITE = 4 };
enum { SIM_INPUT, SIM_OUTPUT };

extern uint32_t data_start[], data_end[];
extern const uint32_t data_image[], ram_code_image[];
extern void (*const constructors_start[])(void), (*const constructors_end[])(void);

int main(int argc, char **argv);
_Noreturn void board_run(void);

/* Gives 0 if it fails. */
static size_t simcall(uint32_t request, uint32_t first, const void *bytes, size_t count)
{
    register uint32_t a2 __asm__("a2") = request;
    register uint32_t a3 __asm__("a3") = first;
    register const void *a4 __asm__("a4") = bytes;
    register size_t a5 __asm__("a5") = count;
    __asm__ volatile("simcall" : "+r"(a2), "+r"(a3) : "r"(a4), "r"(a5) : "memory");
    return a2 <= count ? a2 : 0;
}

size_t board_uart_write(const void *bytes, size_t count)
{
    return simcall(SIM_WRITE, SIM_OUTPUT, bytes, count);
}

size_t board_uart_read(void *bytes, size_t capacity)
{
    return simcall(SIM_READ, SIM_INPUT, bytes, capacity);
}

_Noreturn void board_power_off(bool success)
{
    for (;;)
        simcall(SIM_EXIT, !success, NULL, 0);
}

MCUPERF_IN_RAM uint32_t board_clock(void)
{
    uint32_t count = 0;
    __asm__ volatile("rsr.ccount %0" : "=r"(count));
    return count;
}

MCUPERF_IN_RAM void board_alarm_raise(void)
{
    __asm__ volatile("wsr.intset %0" : : "r"(1 << ALARM_INTERRUPT));
}

#ifdef BOARD_LX106
MCUPERF_XTENSA_TIMER(board_timer_restart, 0)
enum { INTERRUPTS = 1 << SAMPLER_INTERRUPT | 1 << ALARM_INTERRUPT };

static void retry_after(uint32_t ticks)
{
    if (ticks)
        board_alarm_raise();
}
#else
enum { INTERRUPTS = 1 << SAMPLER_INTERRUPT | 1 << ALARM_INTERRUPT | 1 << RETRY_INTERRUPT };
static void retry_after(uint32_t ticks);

MCUPERF_XTENSA_TIMER(board_timer_restart, 1)
MCUPERF_XTENSA_TIMER(retry_after, 2)
#endif

void board_alarm_restart(uint32_t ticks)
{
    __asm__ volatile("wsr.intclear %0" : : "r"(1 << ALARM_INTERRUPT));
    retry_after(ticks);
}

MCUPERF_XTENSA_HANDLER(alarm_entry, MCUPERF_XTENSA_LEVEL, ALARM_IRQHandler)

void board_init(void)
{
    board_timer_restart(0);
    board_alarm_restart(0);
    __asm__ volatile("wsr.intenable %0" : : "r"(INTERRUPTS));
}

static void copy_words(volatile uint32_t *to, const void *end, const uint32_t *from)
{
    while (to != end)
        *to++ = *from++;
}

_Noreturn void board_run(void)
{
    copy_words((uint32_t *)ram_code_start, ram_code_end, ram_code_image);
    copy_words(data_start, data_end, data_image);
    board_init();
    for (void (*const *run)(void) = constructors_start; run != constructors_end; run++)
        (*run)();
    static char *arguments[] = {"firmware", NULL};
    exit(main(1, arguments));
}
