/* The part of mcuperf.h that is for tasks, in agent/extra/tasks.c. */
#ifndef MCUPERF_KERNEL_H
#define MCUPERF_KERNEL_H

/* What the agent asks of a kernel. A task is known by the address of its control block. All three
 * are called from the sampling interrupt, so they must take no lock. */
typedef struct {
    /* The task that the calling core runs, or NULL if there is none yet. */
    const void *(*current)(void);
    /* Its name, or NULL. */
    const char *(*name)(const void *task);
    /* The address just above its stack, or NULL if `sp` is not in that stack. */
    const void *(*stack_top)(const void *task, const void *sp);
} mcuperf_kernel_t;

/* From here on, samples carry their task. `kernel` must stay valid. Context: thread. */
void mcuperf_set_kernel(const mcuperf_kernel_t *kernel);

/* Says that a task is gone, so that the next in its control block is another, even by the same
 * name. Context: any but the sampling interrupt, one call at a time. */
void mcuperf_task_ended(const void *task);

/* Ready-made kernels, in agent/rtos. */
extern const mcuperf_kernel_t mcuperf_freertos, mcuperf_zephyr;

#endif
