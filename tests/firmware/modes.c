/* One small scene for each macro, to show one thing that the agent does. */
#include "test_support.h"

BURNER(inside)
BURNER(outside)
BURNER(other_inside)

SEPARATE uint32_t descend(uint32_t depth)
{
    volatile uint32_t padding[6] = {depth};
    if (depth)
        descend(depth - 1);
    else
        inside(1500000);
    return padding[0];
}

#ifdef SYSTICK
MCUPERF_HANDLER(SysTick_Handler)
#endif

SEPARATE void slow_timer(uint32_t ticks)
{
    board_timer_restart(2 * ticks);
}

void harness_configure(mcuperf_config_t *config)
{
    (void)config;
#if defined(SYSTICK)
    REGISTER(0xE000ED20U) = 0; /* the highest priority */
    config->timer = mcuperf_systick;
    config->timer_max = MCUPERF_SYSTICK_MAX;
#elif defined(SLOW_TIMER)
    config->timer = slow_timer;
#elif defined(NO_CLOCK)
    config->clock = NULL;
#elif defined(DEFAULT_TOP)
    config->stack_top = NULL;
#elif defined(NULL_GUARD) /* MPU region 0 forbids the first 32 bytes */
    config->code[0].start = flash_code_start + 32;
    REGISTER(0xE000ED9CU) = 1U << 4;
    REGISTER(0xE000EDA0U) = 4U << 1 | 1;
    REGISTER(0xE000ED94U) = 5;
#elif defined(BAD_SETTINGS)
    mcuperf_config_t bad[] = {*config, *config, *config, *config, *config};
    bad[0].write = NULL;
    bad[1].clock_hz = 0;
    bad[2].code[1] = (mcuperf_range_t){flash_code_end, flash_code_start};
    bad[3].rate_hz = BOARD_HZ / 2;
    bad[4].timer_max = 0xFF;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        board_uart_write(&"0123"[mcuperf_init(&bad[i])], 1);
    board_uart_write("\n", 1);
#endif
}

static void play(void)
{
#if defined(REGIONS) /* each a twentieth of the sampling period */
    for (int i = 0; i < 6000; i++) {
        mcuperf_stop();
        outside(2400);
        mcuperf_start();
        inside(600);
        other_inside(200);
    }
#elif defined(FLASH_BUSY)
    mcuperf_set_flash_busy(true);
    inside(2000000);
    mcuperf_set_flash_busy(false);
    outside(2000000);
#elif defined(MASKED)
    for (int i = 0; i < 10; i++) {
        outside(1000000);
        __asm__ volatile("cpsid i");
        inside(1000000);
        __asm__ volatile("cpsie i");
    }
#elif defined(BASEPRI) /* masks all but the highest priority, as a kernel's critical sections do   \
                        */
    for (int i = 0; i < 10; i++) {
        outside(200000);
        __asm__ volatile("msr basepri, %0" : : "r"(0x20));
        ICSR = ICSR_PENDSVSET; /* which would end the run, were it not masked */
        inside(600000);
        ICSR = ICSR_PENDSVSET >> 1;
        __asm__ volatile("msr basepri, %0" : : "r"(0));
    }
#elif defined(LONG_MASK)
    __asm__ volatile("cpsid i");
    inside(150000000);
    __asm__ volatile("cpsie i");
    outside(100000);
#elif defined(DEPTH)
    descend(DEPTH);
#elif defined(RESET)
    static volatile uint32_t boots __attribute__((section(".noinit")));
    if (boots++ == 0) {
        inside(8000000);
        AIRCR = AIRCR_RESET;
        for (;;)
            ;
    }
    outside(8000000);
#elif defined(NEVER_STARTED)
    mcuperf_stop();
    outside(2000000);
#else
    inside(6000000);
    outside(2000000);
#endif
}

int main(void)
{
    play();
    NO_TAIL_CALL();
    return 0;
}
