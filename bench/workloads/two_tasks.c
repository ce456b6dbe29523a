/* Runs an ordinary program twice at once, as two tasks that take turns at each tick. Compile all
 * with -Dmain=program. */
#include <stdlib.h>

#include "scheduler.h"

#undef main
int program(int argc, char **argv);

enum { STACK_WORDS = 2048 };

static void run_program(void)
{
    static char *arguments[] = {"firmware", NULL};
    if (program(1, arguments) != 0)
        abort();
}

/* newlib's heap calls these. */
void __malloc_lock(struct _reent *unused) /* NOLINT(bugprone-reserved-identifier) */
{
    (void)unused;
    __asm__ volatile("cpsid i" ::: "memory");
}

void __malloc_unlock(struct _reent *unused) /* NOLINT(bugprone-reserved-identifier) */
{
    (void)unused;
    __asm__ volatile("cpsie i" ::: "memory");
}

int main(void)
{
    static uint32_t stacks[2][STACK_WORDS] __attribute__((aligned(8)));
    static Task first = {"first", run_program, stacks[0], STACK_WORDS, 1};
    static Task second = {"second", run_program, stacks[1], STACK_WORDS, 1};
    scheduler_add(&first);
    scheduler_add(&second);
    scheduler_run();
}
