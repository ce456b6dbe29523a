/* The firmware owns SysTick, at the very rate of the sampler. Each tick does work in its handler,
 * in PendSV and in the main loop. It prints how far its ticks and the board's clock disagree. */
#include "test_support.h"

enum { TICKS = 2500, PERIOD = BOARD_HZ / 1000 };

static volatile uint32_t ticks, first_at, last_at;

BURNER(tick_work)
BURNER(deferred_work)
BURNER(loop_work)

__attribute__((interrupt)) void SysTick_Handler(void)
{
    last_at = board_clock();
    if (ticks++ == 0)
        first_at = last_at;
    tick_work(1500);
    ICSR = ICSR_PENDSVSET;
}

void PendSV_Handler(void)
{
    deferred_work(3000);
    NO_TAIL_CALL();
}

SEPARATE void idle(uint32_t seen)
{
    while (ticks == seen)
        ;
}

int main(void)
{
    start_systick(PERIOD);
    while (ticks < TICKS) {
        idle(ticks);
        loop_work(4500);
    }
    SYST_CSR = 0;
    long drift = (long)(last_at - first_at - (ticks - 1) * PERIOD);
    printf("drift %ld us, reload %s\n", drift / (long)(BOARD_HZ / 1000000),
           SYST_RVR == PERIOD - 1 ? "kept" : "changed");
    return 0;
}
