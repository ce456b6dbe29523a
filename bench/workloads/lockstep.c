/* A loop that takes exactly one sampling period, in three parts of 60%, 30% and 10%. A sampler
 * without jitter would land in the same part every time. It is timed by the board's clock, so it
 * keeps its period whatever the agent takes from it. */
#include "board.h"

#ifndef ROUNDS
#define ROUNDS 20000
#endif
#ifndef LOOP_HZ
#define LOOP_HZ 1000
#endif

enum { PERIOD = BOARD_HZ / LOOP_HZ };

/* Reading the clock is slow under emulation, so most of the time goes to an empty loop. */
#define PART(name, end_percent)                                                                    \
    __attribute__((noinline)) void name(uint32_t start)                                            \
    {                                                                                              \
        while (board_clock() - start < PERIOD * (end_percent) / 100)                               \
            for (int i = 0; i < 100; i++)                                                          \
                __asm__ volatile("");                                                              \
    }

PART(first_part, 60)
PART(second_part, 90)
PART(third_part, 100)

int main(void)
{
    uint32_t start = board_clock();
    for (int round = 0; round < ROUNDS; round++, start += PERIOD) {
        first_part(start);
        second_part(start);
        third_part(start);
    }
    return 0;
}
