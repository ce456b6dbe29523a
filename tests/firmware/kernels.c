/* The variables by which FreeRTOS or Zephyr says which task runs, under their own names. PADDING
 * moves the members, as a kernel's settings do. */
#ifndef PADDING
#define PADDING 45
#endif
#ifndef CORES
#define CORES 1
#endif

#ifdef ZEPHYR
struct k_thread {
    char base[PADDING];
#ifndef NAMELESS
    char name[32];
#endif
    void *stack;
} threads[3] = {
#ifndef NAMELESS
    {.name = "main"}, {.name = "sensor"}, {.name = "\033[2Jidle"}
#endif
};

struct _cpu {
    unsigned nested;
    char *irq_stack;
    struct k_thread *current;
    char more[PADDING];
};

struct z_kernel {
    char before[PADDING];
    struct _cpu cpus[CORES];
    int idle;
} _kernel;

struct k_thread **const currents[] = {&_kernel.cpus[0].current, &_kernel.cpus[CORES - 1].current};
#else
struct tskTaskControlBlock {
    void *pxTopOfStack;
    char lists[PADDING];
    char pcTaskName[16];
    unsigned uxTCBNumber;
} threads[3] = {{.pcTaskName = "main"}, {.pcTaskName = "sensor"}, {.pcTaskName = "\033[2Jidle"}};

#if CORES == 1
struct tskTaskControlBlock *pxCurrentTCB;
void *const currents[] = {&pxCurrentTCB, &pxCurrentTCB};
#else
struct tskTaskControlBlock *pxCurrentTCBs[CORES];
void *const currents[] = {&pxCurrentTCBs[0], &pxCurrentTCBs[1]};
#endif
#endif

/* For the test to read. */
void *const tasks[] = {&threads[0], &threads[1], &threads[2]};

void work(void)
{
    for (;;)
        continue;
}
