/* Works from RAM while the MPU forbids all flash, as it is gone on a chip that writes to it. The
 * agent is built with MCUPERF_RAM_SECTION. Timer and counter: as in boards/mps2.c. */
#include <string.h>

#include "test_support.h"

#define IN_RAM __attribute__((section(".ramfunc"), noinline))
#define VTOR REGISTER(0xE000ED08U)
#define MPU_CTRL REGISTER(0xE000ED94U)
#define MPU_RBAR REGISTER(0xE000ED9CU)
#define MPU_RASR REGISTER(0xE000EDA0U)
enum { MPU_ON_OVER_DEFAULT_MAP = 5, REGION_0 = 1 << 4, FORBID_4_MB = 21 << 1 | 1 };

BURNER(from_flash)

IN_RAM static void restart_timer(uint32_t ticks)
{
    REGISTER(0x4000000CU) = 1;
    REGISTER(0x40000004U) = ticks;
}

IN_RAM static uint32_t read_clock(void)
{
    return REGISTER(0x40028018U);
}

void harness_configure(mcuperf_config_t *config)
{
    __attribute__((aligned(256))) static uint32_t vectors[32];
    memcpy(vectors, flash_code_start, sizeof vectors);
    VTOR = (uintptr_t)vectors;
    config->timer = restart_timer;
    config->clock = read_clock;
    config->wake = NULL;
}

IN_RAM void write_flash(uint32_t rounds)
{
    MPU_RBAR = REGION_0;
    MPU_RASR = FORBID_4_MB;
    MPU_CTRL = MPU_ON_OVER_DEFAULT_MAP;
    __asm__ volatile("dsb\n isb" ::: "memory");
    burn(rounds);
    MPU_CTRL = 0;
    __asm__ volatile("dsb\n isb" ::: "memory");
}

int main(void)
{
    for (int i = 0; i < 40; i++) {
        mcuperf_set_flash_busy(true);
        write_flash(300000);
        mcuperf_set_flash_busy(false);
        mcuperf_poll();
        from_flash(100000);
        mcuperf_poll();
    }
    return 0;
}
