/* Goes with two_cores.c, linked with --wrap=mcuperf_poll: a pretended kernel that switches at every
 * tenth poll. Each core has a task of its own. A third takes turns with that on core 0, sleeps, and
 * then does so on core 1. */
#include "test_support.h"

typedef struct {
    const char *name;
} Task;

enum { POLLS_A_TURN = 10, TURNS = 20, RIGHT_STARTS_AT = 60 };

static const Task own[2] = {{"left"}, {"right"}};
static const Task mover = {"mover"};
static const Task *volatile running[2];

static const void *current(void)
{
    return running[mcuperf_core()];
}

static const char *name(const void *task)
{
    return ((const Task *)task)->name;
}

static const void *stack_top(const void *task, const void *sp)
{
    (void)task;
    (void)sp;
    return NULL;
}

bool __real_mcuperf_poll(void); /* NOLINT(bugprone-reserved-identifier) */

bool __wrap_mcuperf_poll(void) /* NOLINT(bugprone-reserved-identifier) */
{
    static const mcuperf_kernel_t kernel = {current, name, stack_top};
    static unsigned polls[2];
    unsigned core = mcuperf_core();
    if (core == 0 && polls[0] == 0)
        mcuperf_set_kernel(&kernel);
    if (polls[core]++ % POLLS_A_TURN == 0) {
        unsigned turn = polls[core] / POLLS_A_TURN - core * RIGHT_STARTS_AT;
        if (turn == 2 * TURNS)
            mcuperf_trace_blocked(&mover);
        running[core] = turn < 2 * TURNS && turn % 2 ? &mover : &own[core];
        mcuperf_trace_switch(running[core]);
    }
    while (__real_mcuperf_poll() && core == 0)
        __asm__ volatile("yield");
    return false;
}
