/* Registers and the exception frame are those of the Armv7-M Architecture Reference Manual. */
#include "scheduler.h"

#include <stdlib.h>

#include "board.h"
#include "mcuperf.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYST_CSR REGISTER(0xE000E010U)
#define SYST_RVR REGISTER(0xE000E014U)
#define ICSR REGISTER(0xE000ED04U)
#define SYST_CSR_RUN 7U
#define ICSR_PENDSVSET (1U << 28)
#define XPSR_THUMB (1U << 24)
#define EXC_RETURN_TO_TASK 0xFFFFFFFDU

#ifdef SCHEDULER_TRACES
#define TRACE(hook, subject) mcuperf_trace_##hook(subject)
#else
#define TRACE(hook, subject) (void)0
#endif

/* What a task that is not running has on its stack: EXC_RETURN, r4 to r11, and the core's frame. */
enum { SAVED_EXC_RETURN, SAVED_LR = 14, SAVED_PC, SAVED_XPSR, SAVED_WORDS };

static Task *volatile running;
static Task *tasks; /* a ring of all that there have been */
static volatile uint32_t ticks;
static volatile unsigned alive;

static void lock(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
}

static void unlock_and_switch(void)
{
    if (running)
        ICSR = ICSR_PENDSVSET;
    __asm__ volatile("cpsie i\n isb" ::: "memory");
}

__attribute__((used)) static void end_task(void)
{
    lock();
    running->is_alive = false;
    alive--;
    TRACE(gone, running);
    unlock_and_switch();
    board_power_off(false);
}

/* Where entries return to. It lies behind a call that is never made, as a linker can arrange for
 * any function, so that it looks like a return address. */
void task_returned(void);
__asm__(".syntax unified\n .text\n .balign 4\n"
        ".thumb_func\n never_called: push {r4, lr}\n bl end_task\n"
        ".size never_called, . - never_called\n"
        ".thumb_func\n task_returned: bl end_task\n"
        ".size task_returned, . - task_returned");

void scheduler_add(Task *task)
{
    task->sp = task->stack + task->words - SAVED_WORDS;
    task->sp[SAVED_EXC_RETURN] = EXC_RETURN_TO_TASK;
    task->sp[SAVED_LR] = (uintptr_t)task_returned;
    task->sp[SAVED_PC] = (uintptr_t)task->entry & ~1U;
    task->sp[SAVED_XPSR] = XPSR_THUMB;
    lock();
    if (!task->next) {
        task->next = tasks ? tasks->next : task;
        (tasks ? tasks : task)->next = task;
        tasks = task;
    }
    task->is_alive = true;
    alive++;
    TRACE(ready, task);
    unlock_and_switch();
}

uint32_t scheduler_ticks(void)
{
    return ticks;
}

void scheduler_sleep_until(uint32_t tick)
{
    lock();
    if (tick > ticks) {
        running->wakes_at = tick;
        running->is_asleep = true;
        TRACE(blocked, running);
    }
    unlock_and_switch();
}

__attribute__((weak)) void scheduler_on_tick(void)
{
}

void SysTick_Handler(void)
{
    TRACE(enter, mcuperf_this_interrupt());
    ticks++;
    Task *task = tasks;
    do {
        if (task->is_asleep && task->wakes_at <= ticks) {
            task->is_asleep = false;
            TRACE(ready, task);
        }
        task = task->next;
    } while (task != tasks);
    scheduler_on_tick();
    ICSR = ICSR_PENDSVSET;
    TRACE(leave, mcuperf_this_interrupt());
}

/* Takes the stack pointer of the task that stops, and returns that of the next. */
__attribute__((used)) static uint32_t *choose_task(uint32_t *sp)
{
    lock();
    Task *last = running ? running : tasks;
    if (running)
        running->sp = sp;
    Task *best = NULL;
    Task *task = last;
    do {
        task = task->next;
        if (task->is_alive && !task->is_asleep && (!best || task->priority > best->priority))
            best = task;
    } while (task != last);
    if (!best)
        board_power_off(false);
    running = best;
    TRACE(switch, best);
#ifndef SCHEDULER_HIDES_ENDINGS
    if (!last->is_alive)
        mcuperf_task_ended(last);
#endif
    __asm__ volatile("cpsie i" ::: "memory");
    return best->sp;
}

#ifdef __ARM_FP
#define IF_FPU_FRAME(instruction) "tst lr, #16\n it eq\n" instruction " r0!, {s16-s31}\n"
#else
#define IF_FPU_FRAME(instruction)
#endif

__attribute__((naked)) void PendSV_Handler(void)
{
    /* clang-format off */
    __asm__ volatile(".syntax unified\n mrs r0, psp\n"
                     IF_FPU_FRAME("vstmdbeq")
                     "subs r0, #36\n mov r1, r0\n mov r3, lr\n stm r1!, {r3-r7}\n"
                     "mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n stm r1!, {r4-r7}\n"
                     "bl choose_task\n"
                     "mov r1, r0\n adds r0, #20\n ldm r0!, {r4-r7}\n"
                     "mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n"
                     "ldm r1!, {r3-r7}\n mov lr, r3\n"
                     IF_FPU_FRAME("vldmiaeq")
                     "msr psp, r0\n bx lr");
    /* clang-format on */
}

static MCUPERF_IN_RAM const void *current(void)
{
    return running;
}

static MCUPERF_IN_RAM const char *name(const void *task)
{
    return ((const Task *)task)->name;
}

static MCUPERF_IN_RAM const void *stack_top(const void *block, const void *sp)
{
    const Task *task = block;
    bool holds = (uintptr_t)sp - (uintptr_t)task->stack <= task->words * sizeof(uint32_t);
    return holds ? task->stack + task->words : NULL;
}

static void idle(void)
{
    while (alive > 1)
        continue;
    exit(0);
}

_Noreturn void scheduler_run(void)
{
    enum { IDLE_WORDS = 256 };
    static uint32_t idle_stack[IDLE_WORDS] __attribute__((aligned(8)));
    static Task idle_task = {"idle", idle, idle_stack, IDLE_WORDS};
    static const mcuperf_kernel_t kernel = {current, name, stack_top};
    mcuperf_set_kernel(&kernel);
    scheduler_add(&idle_task);
    /* The first switch saves main()'s registers where the idle task has not yet got to. */
    __asm__ volatile("msr psp, %0" : : "r"(idle_stack + IDLE_WORDS / 2));
    SYST_RVR = BOARD_HZ / SCHEDULER_TICK_HZ - 1;
    SYST_CSR = SYST_CSR_RUN;
    ICSR = ICSR_PENDSVSET;
    for (;;)
        continue;
}
