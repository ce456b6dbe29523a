/* Stands in for Zephyr's header, with only the names that the adapter uses. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#include <stddef.h>
#include <stdint.h>

#define _THREAD_DUMMY 0x01U
#define _THREAD_DEAD 0x08U
#define _THREAD_QUEUED 0x80U

struct _thread_stack_info {
    uintptr_t start;
    size_t size, delta;
};

struct k_thread {
    struct {
        uint8_t thread_state;
    } base;
#ifdef CONFIG_THREAD_NAME
    char name[32];
#endif
#ifdef CONFIG_THREAD_STACK_INFO
    struct _thread_stack_info stack_info;
#endif
};

struct _cpu {
    struct k_thread *current;
};

extern struct z_kernel {
    struct _cpu cpus[1];
} _kernel;

struct _cpu *arch_curr_cpu(void);
unsigned irq_lock(void);
void irq_unlock(unsigned key);
/* NOLINTEND(bugprone-reserved-identifier) */
