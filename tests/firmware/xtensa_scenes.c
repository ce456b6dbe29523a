/* One small scene for each macro, on the Xtensa boards. */
#include <stdio.h>

#include "board.h"
#include "harness.h"
#include "mcuperf.h"
#include "xtensa_sim.h"

#define SEPARATE __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("")

#ifdef __XTENSA_WINDOWED_ABI__
#define BY_ABI(call0, windowed) windowed
#else
#define BY_ABI(call0, windowed) call0
#endif

#define ASSEMBLY(name, body)                                                                       \
    __asm__(".text\n .literal_position\n .align 4\n .global " #name "\n .type " #name              \
            ", @function\n" #name ":\n" body "\n .size " #name ", . - " #name);

/* Each takes twice `rounds` instructions. */
#define BURNER(name)                                                                               \
    SEPARATE void name(uint32_t rounds)                                                            \
    {                                                                                              \
        __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(rounds));                       \
    }
BURNER(inside)
BURNER(outside)
BURNER(tick_work)

void harness_configure(mcuperf_config_t *config);

SEPARATE void descend(uint32_t depth)
{
    if (depth)
        descend(depth - 1);
    else
        inside(1000000);
    NO_TAIL_CALL();
}

#if defined(TICK) || defined(DISPATCHER)
static volatile bool in_tick;

MCUPERF_XTENSA_TIMER(restart_tick, 0)

uint32_t mcuperf_xtensa_interrupt(void)
{
    return in_tick ? 16 + TICK_INTERRUPT : 0;
}

SEPARATE void on_tick(void)
{
    restart_tick(BOARD_HZ / 1000);
    tick_work(4000);
    NO_TAIL_CALL();
}

/* As ESP-IDF's does, it has no frame, makes up a caller for debuggers, and leaves through other
 * code. */
void dispatcher(void);
ASSEMBLY(dispatcher, BY_ABI("", "mov a3, a0\n movi a0, made_up\n call4 on_tick\n"
                                "mov a0, a3\n j leave\n"))
ASSEMBLY(leave, BY_ABI("", "retw\n callx4 a4\n made_up: retw"))
ASSEMBLY(enter, BY_ABI("", "entry sp, 32\n j dispatcher"))
void enter(void);

SEPARATE void serve_tick(const uint32_t *saved)
{
    (void)saved;
    in_tick = true;
#ifdef DISPATCHER
    enter();
#else
    on_tick();
#endif
    in_tick = false;
}

MCUPERF_XTENSA_HANDLER(Tick_Handler, 1, serve_tick)

static void play(void)
{
    uint32_t enabled = 0;
    restart_tick(BOARD_HZ / 1000);
    __asm__ volatile("rsr.intenable %0" : "=r"(enabled));
    __asm__ volatile("wsr.intenable %0" : : "r"(enabled | 1 << TICK_INTERRUPT));
    descend(10);
    descend(10);
    __asm__ volatile("wsr.intenable %0" : : "r"(enabled));
}

#elif defined(OTHER_STACK)
static uint32_t task_stack[256] __attribute__((aligned(16)));

SEPARATE _Noreturn void task(void)
{
    for (int i = 0; i < 2; i++)
        descend(0);
    harness_exit(0);
}

/* As a kernel does, it starts the task with no return address, and with no other frame live. */
_Noreturn void start_task(void *top, void (*entry)(void));
ASSEMBLY(
    start_task,
    BY_ABI("mov a1, a2\n movi a0, 0\n jx a3",
           "entry sp, 32\n rsil a7, 15\n rsr.windowbase a4\n ssl a4\n movi a4, 1\n sll a4, a4\n"
           "wsr.windowstart a4\n rsync\n mov a1, a2\n movi a0, 0\n movi a4, 0\n"
           "movi a7, 0x50020\n wsr.ps a7\n rsync\n jx a3"))

static const void *task_stack_top(const void *sp)
{
    const uint32_t *top = task_stack + sizeof task_stack / sizeof *task_stack;
    return OTHER_STACK && (const uint32_t *)sp > task_stack && (const uint32_t *)sp <= top ? top
                                                                                           : NULL;
}

void harness_configure(mcuperf_config_t *config)
{
    config->stack_top = task_stack_top;
}

static void play(void)
{
    start_task(task_stack + sizeof task_stack / sizeof *task_stack, task);
}

#elif defined(DAMAGE)
/* Once a sample has spilled its caller, it replaces that caller's stack pointer for a while. */
SEPARATE void vandal(uint32_t value)
{
    volatile uint32_t *sp = NULL;
    __asm__ volatile("mov %0, sp" : "=r"(sp));
    uint32_t rounds = 100000;
    __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(rounds) : : "memory");
    uint32_t kept = sp[-3];
    sp[-3] = value ? value : (uintptr_t)sp;
    rounds = 1000000;
    __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(rounds) : : "memory");
    sp[-3] = kept;
}

SEPARATE void victim(uint32_t value)
{
    vandal(value);
    NO_TAIL_CALL();
}

static void play(void)
{
    const uint32_t values[] = {0, 0x10, 0xF0000000, (uintptr_t)ram_end - 1};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        victim(values[i]);
}

#elif defined(SHORT_CALLS)
/* Nearly every sample is at an ENTRY, a RETW or a stub such as the ESP32-S3's ROM has. */
ASSEMBLY(empty, "entry sp, 16\n retw")
ASSEMBLY(stub, "movi a9, empty\n jx a9")
ASSEMBLY(by_each_call, "entry sp, 48\n call4 empty\n call8 empty\n call12 empty\n"
                       "movi a8, stub\n callx8 a8\n retw")
void by_each_call(void);

static void play(void)
{
    static void (*volatile through_pointer)(void) = by_each_call;
    for (int i = 0; i < 200000; i++)
        through_pointer();
}

#elif defined(LOOPS)
uint32_t count_in_loop(uint32_t rounds);
ASSEMBLY(count_in_loop, "entry sp, 16\n movi a3, 0\n .begin no-transform\n loop a2, 1f\n"
                        "addi a3, a3, 1\n 1: mov a2, a3\n .end no-transform\n retw")

/* The sampling interrupt runs a loop of its own. */
uint32_t mcuperf_xtensa_interrupt(void)
{
    return count_in_loop(3) - 3;
}

static void play(void)
{
    printf("%lu\n", (unsigned long)count_in_loop(3000000));
}

#else
static void play(void)
{
#if defined(FLASH_BUSY)
    mcuperf_set_flash_busy(true);
    inside(1000000);
    mcuperf_set_flash_busy(false);
    outside(1000000);
#elif defined(MASKED)
    for (int i = 0; i < 10; i++) {
        uint32_t saved = 0;
        outside(500000);
        __asm__ volatile("rsil %0, 3" : "=r"(saved));
        inside(500000);
        __asm__ volatile("wsr.ps %0\n rsync" : : "r"(saved));
    }
#elif defined(DEPTH)
    descend(DEPTH);
#endif
}
#endif

int main(void)
{
    play();
    NO_TAIL_CALL();
    return 0;
}
