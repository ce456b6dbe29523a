/* A small pre-emptive scheduler for Cortex-M, for the tests and the benchmark. The ready task of
 * the highest priority runs, and equals take turns at each tick. It tells the agent of its tasks,
 * and with SCHEDULER_TRACES defined it calls the hooks too. */
#ifndef SCHEDULER_H
#define SCHEDULER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCHEDULER_TICK_HZ 1000U

typedef struct Task {
    /* For the caller to set. The stack is aligned to 8 bytes, and priorities start at 1. */
    const char *name;
    void (*entry)(void);
    uint32_t *stack;
    size_t words;
    unsigned priority;

    uint32_t *sp;
    struct Task *next;
    uint32_t wakes_at;
    volatile bool is_alive, is_asleep;
} Task;

/* Starts a task, which ends when its entry returns. Its block may then be added again. */
void scheduler_add(Task *task);

/* Runs the tasks, and one called "idle". Exits once that is the last. */
_Noreturn void scheduler_run(void);

uint32_t scheduler_ticks(void);
void scheduler_sleep_until(uint32_t tick);

/* The firmware may define this, which each tick's handler calls. */
void scheduler_on_tick(void);

#endif
