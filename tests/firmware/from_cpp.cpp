/* Sets the agent up from C++, and spends three times as long in one function as in another. */
#include "mcuperf.h"

#define _Noreturn [[noreturn]]
extern "C" {
#include "board.h"
}

MCUPERF_HANDLER(TIMER_IRQHandler)

template <int weight> __attribute__((noinline)) void spin()
{
    for (volatile int i = 0; i < weight * 1000; i = i + 1)
        ;
}

int main()
{
    static mcuperf_config_t config;
    config.write = board_uart_write;
    config.timer = board_timer_restart;
    config.timer_hz = BOARD_HZ;
    config.code[0] = {flash_code_start, flash_code_end};
    config.rate_hz = 10000;
    if (mcuperf_init(&config) != MCUPERF_OK)
        board_power_off(false);
    mcuperf_start();
    for (int round = 0; round < 1000; round++) {
        spin<3>();
        spin<1>();
        mcuperf_poll();
    }
    mcuperf_deinit();
    while (mcuperf_poll())
        ;
    board_power_off(true);
}

/* In place of the C library's, which needs the harness. */
extern "C" [[noreturn]] void exit(int status)
{
    board_power_off(status == 0);
}
