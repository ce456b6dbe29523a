/* A data logger that is slower than it should be, with the agent added. All that mcuperf needs is
 * in this file: the handler, the configuration, and three calls in main(). */
#include "board.h"
#include "logger.h"
#include "mcuperf.h"

MCUPERF_HANDLER(TIMER_IRQHandler)

static const mcuperf_config_t profiler = {
    .write = board_uart_write,
    .read = board_uart_read,
    .timer = board_timer_restart,
    .timer_hz = BOARD_HZ,
    .clock = board_clock,
    .clock_hz = BOARD_HZ,
    .code = {{flash_code_start, flash_code_end}},
};

int main(void)
{
    mcuperf_init(&profiler);
    mcuperf_start();
    for (;;) {
        logger_step();
        mcuperf_poll();
    }
}

/* newlib's exit() refers to these, though main() never returns. */
void _exit(int status)
{
    board_power_off(status == 0);
}

void _fini(void) /* NOLINT(bugprone-reserved-identifier) */
{
}
