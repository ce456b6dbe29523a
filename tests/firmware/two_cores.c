/* Both Cortex-M33s of the MPS2 AN521, each sampled by its own SysTick. Both poll.
 * Registers: Arm CoreLink SSE-200 Technical Reference Manual. */
#include "test_support.h"

#define CPU_ID REGISTER(0x5001F000U)
#define SECOND_CORES_VECTORS REGISTER(0x50021114U)
#define CPU_WAIT REGISTER(0x50021118U)

#ifndef ROUNDS
#define ROUNDS 400
#endif

BURNER(alone)
BURNER(left_long)
BURNER(left_short)
BURNER(right_long)
BURNER(right_short)

unsigned mcuperf_core(void)
{
    return CPU_ID;
}

MCUPERF_HANDLER(SysTick_Handler)

/* Takes little at a time, so that frames are often part way out when the other core comes. */
static size_t trickle(const void *bytes, size_t count)
{
    return board_uart_write(bytes, count < 24 ? count : 24);
}

static const mcuperf_config_t config = {
    .write = trickle,
    .timer = mcuperf_systick,
    .timer_hz = BOARD_HZ,
    .timer_max = MCUPERF_SYSTICK_MAX,
    .clock = board_clock,
    .clock_hz = BOARD_HZ,
    .code = {{flash_code_start, flash_code_end}},
    .detail = MCUPERF_STACKS,
    .rate_hz = 2000,
};

static void drain(void)
{
    for (int i = 0; i < 32 && mcuperf_poll(); i++)
        ;
    __asm__ volatile("yield"); /* where QEMU counts instructions, its cores take turns only here */
}

static volatile bool right_is_done;

SEPARATE void right_main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        right_long(18000);
        right_short(2000);
        drain();
    }
}

static void start_right(void)
{
    if (mcuperf_init(&config) != MCUPERF_OK)
        board_power_off(false);
    mcuperf_start();
    right_main();
    mcuperf_deinit();
    right_is_done = true;
    for (;;)
        __asm__ volatile("wfi");
}

static uint64_t right_stack[256];
__attribute__((aligned(512))) static void (*const right_vectors[16])(void) = {
    [0] = (void (*)(void))(void *)(right_stack + 256), [1] = start_right, [15] = SysTick_Handler};

int main(void)
{
    REGISTER(0xE000ED20U) = 0;
    if (mcuperf_init(&config) != MCUPERF_OK)
        board_power_off(false);
    mcuperf_start();
    for (int i = 0; i < 100; i++) { /* so that the second core starts late */
        alone(30000);
        drain();
    }
    SECOND_CORES_VECTORS = (uintptr_t)right_vectors;
    CPU_WAIT = 0;
    for (int i = 0; i < ROUNDS; i++) {
        left_long(15000);
        left_short(5000);
        drain();
    }
    mcuperf_deinit();
    while (!right_is_done || mcuperf_poll())
        drain();
    board_power_off(true);
}

/* newlib's exit() refers to these. */
void _exit(int status)
{
    board_power_off(status == 0);
}

void _fini(void) /* NOLINT(bugprone-reserved-identifier) */
{
}
