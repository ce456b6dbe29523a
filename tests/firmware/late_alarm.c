/* Asks for the shortest delay there is, and fails if the interrupt does not come. */
#include "board.h"

static volatile bool came;

void TIMER_IRQHandler(void)
{
    board_timer_restart(0);
    came = true;
}

int main(void)
{
    board_timer_restart(2);
    for (uint32_t start = board_clock(); !came && board_clock() - start < 1000;)
        ;
    board_power_off(came);
}

/* In place of the C library's, which needs the harness. */
_Noreturn void exit(int status)
{
    board_power_off(status == 0);
}
