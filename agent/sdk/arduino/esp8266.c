/* The ESP8266 as the agent sees it. It samples with timer0, since PWM, tone() and Servo have
 * timer1.
 */
#include "esp8266.h"

#include <c_types.h>
#include <cont.h>
#include <esp8266_undocumented.h>
#include <ets_sys.h>

/* As eagle_soc.h of Espressif's RTOS SDK has them. */
#define CACHE_FLASH_CTRL (*(volatile uint32_t *)0x3FF0000CU)
#define CACHE_READ_EN (1U << 8)
#define ROM_START 0x40000000U
#define ROM_END 0x40010000U
#define SYSTEM_STACK_BOTTOM 0x3FFFC000U
#define SYSTEM_STACK_TOP 0x3FFFFFB0U

#define FRAME_BYTES 0x100U  /* that the ROM's vector takes from the stack */
#define IMAGE_CRC_BYTES 8   /* elf2bin.py writes these at the start of the code in flash */
#define SHORTEST_DELAY 256U /* cycles; a moment that is past would come again in 54 seconds */
#define LATE_MICROSECONDS 5U

enum { SAVED_PC, SAVED_PS, SAVED_A0, SAVED_SP, SAVED_A2, SAVED_WORDS = SAVED_A0 + 16 };

/* From the link script. */
extern const char _irom0_text_start[], _irom0_text_end[], _text_start[], _text_end[];

static bool has_timer;

static MCUPERF_IN_RAM uint32_t read_cycles(void)
{
    uint32_t cycles = 0;
    __asm__ volatile("rsr %0, ccount" : "=r"(cycles));
    return cycles;
}

/* Writing the register clears the interrupt, which is all that can be done to stop it. */
static MCUPERF_IN_RAM void restart_timer0(uint32_t ticks)
{
    uint32_t delay = !ticks ? UINT32_MAX : ticks < SHORTEST_DELAY ? SHORTEST_DELAY : ticks;
    __asm__ volatile("wsr %0, ccompare0\n esync" : : "r"(read_cycles() + delay) : "memory");
}

/* The level is masked in every handler, so this interrupts none. */
static MCUPERF_IN_RAM void on_timer0(void *unused, void *argument)
{
    (void)unused;
    const struct __exception_frame *frame = argument;
    volatile uint32_t saved[SAVED_WORDS]; /* volatile keeps the compiler from calling memcpy() */
    saved[SAVED_PC] = frame->epc;
    saved[SAVED_PS] = frame->ps;
    saved[SAVED_A0] = frame->a0;
    saved[SAVED_SP] = (uintptr_t)frame + FRAME_BYTES;
    for (unsigned i = 0; i < SAVED_WORDS - SAVED_A2; i++)
        saved[SAVED_A2 + i] = frame->a_reg[1 + i];
    mcuperf_set_flash_busy(!(CACHE_FLASH_CTRL & CACHE_READ_EN));
    mcuperf_xtensa_sample((const uint32_t *)saved, 0);
}

/* The sketch's stack is by default a part of the system's. */
static MCUPERF_IN_RAM const void *find_stack_top(const void *sp)
{
    if ((uintptr_t)sp - (uintptr_t)g_pcont->stack <= sizeof g_pcont->stack)
        return (const char *)g_pcont->stack + sizeof g_pcont->stack;
    bool is_systems = (uintptr_t)sp - SYSTEM_STACK_BOTTOM <= SYSTEM_STACK_TOP - SYSTEM_STACK_BOTTOM;
    if (is_systems && (uintptr_t)sp < (uintptr_t)g_pcont)
        return g_pcont;
    return is_systems ? (const void *)SYSTEM_STACK_TOP : NULL;
}

mcuperf_error_t mcuperf_esp8266_init(mcuperf_config_t *config)
{
    uint32_t enabled = 0;
    __asm__ volatile("rsr %0, intenable" : "=r"(enabled));
    if (!has_timer && (enabled & 1U << ETS_CCOMPARE0_INUM))
        return MCUPERF_ERROR_MISSING;
    has_timer = true;
    config->timer = restart_timer0;
    config->clock = read_cycles;
    config->timer_hz = config->clock_hz = F_CPU;
    config->late_ticks = F_CPU / 1000000 * LATE_MICROSECONDS;
    config->stack_top = find_stack_top;
    config->code[0] = (mcuperf_range_t){_irom0_text_start + IMAGE_CRC_BYTES, _irom0_text_end};
    config->code[1] = (mcuperf_range_t){_text_start, _text_end};
    config->code[2] = (mcuperf_range_t){(const void *)ROM_START, (const void *)ROM_END};
    ETS_CCOMPARE0_INTR_ATTACH(on_timer0, NULL);
    ETS_CCOMPARE0_ENABLE();
    return mcuperf_init(config);
}
