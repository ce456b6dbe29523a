/* QEMU's RISC-V `virt` machine. The sampling timer is the machine timer (RISC-V ACLINT
 * specification), the alarm is that of the Sstc extension, and the UART is a 16550. */
#include "riscv_virt.h"

#include "mcuperf.h"

typedef volatile struct {
    uint32_t low, high;
} Time;

typedef volatile struct {
    uint8_t data, unused[4], status;
} Uart;

#define MSIP ((volatile uint32_t *)0x02000000U)
#define MTIMECMP ((Time *)0x02004000U)
#define MTIME ((Time *)0x0200BFF8U)
#define UART ((Uart *)0x10000000U)

enum { UART_RX_READY = 1 << 0, UART_TX_EMPTY = 1 << 5 };

#define INLINE __attribute__((always_inline)) static inline

/* The reset code reads these. */
__attribute__((used)) void (*volatile second_hart_entry)(void);
__attribute__((used)) void *volatile second_hart_top;

MCUPERF_IN_RAM unsigned mcuperf_core(void)
{
    unsigned hart = 0;
    CSR_READ(mhartid, hart);
    return hart;
}

INLINE unsigned this_hart(void)
{
    return MCUPERF_CORES > 1 ? mcuperf_core() : 0;
}

void board_init(void)
{
    board_timer_restart(0);
    board_alarm_restart(0);
    board_set_software_interrupt(false);
}

MCUPERF_IN_RAM uint32_t board_clock(void)
{
    return MTIME->low;
}

INLINE uint64_t time_after(uint32_t ticks)
{
    if (!ticks)
        return UINT64_MAX;
    uint32_t high = 0;
    uint32_t low = 0;
    do {
        high = MTIME->high;
        low = MTIME->low;
    } while (high != MTIME->high);
    return ((uint64_t)high << 32 | low) + ticks;
}

/* Between the two halves, a comparator can be in the past. Its interrupt is a level, so that does
 * no harm in its own handler. Elsewhere these are only stopped, or started when they are. */
MCUPERF_IN_RAM void board_timer_restart(uint32_t ticks)
{
    Time *compare = &MTIMECMP[this_hart()];
    uint64_t time = time_after(ticks);
    compare->low = (uint32_t)time;
    compare->high = (uint32_t)(time >> 32);
}

/* stimecmp and stimecmph, which this assembler knows only by number. */
INLINE void set_alarm(uint64_t time)
{
    CSR_CHANGE(csrw, 0x14D, (uint32_t)time);
    CSR_CHANGE(csrw, 0x15D, (uint32_t)(time >> 32));
}

void board_alarm_restart(uint32_t ticks)
{
    set_alarm(time_after(ticks));
}

MCUPERF_IN_RAM void board_alarm_raise(void)
{
    set_alarm(0);
}

void board_set_software_interrupt(bool pending)
{
    MSIP[this_hart()] = pending;
}

void board_start_second_hart(void (*entry)(void), void *top)
{
    second_hart_entry = entry;
    second_hart_top = top;
    MSIP[1] = 1;
}

size_t board_uart_write(const void *bytes, size_t count)
{
    const uint8_t *next = bytes;
    for (const uint8_t *end = next + count; next != end && (UART->status & UART_TX_EMPTY); next++)
        UART->data = *next;
    return (size_t)(next - (const uint8_t *)bytes);
}

size_t board_uart_read(void *bytes, size_t capacity)
{
    size_t done = 0;
    while (done < capacity && (UART->status & UART_RX_READY))
        ((uint8_t *)bytes)[done++] = UART->data;
    return done;
}

_Noreturn void board_power_off(bool success)
{
    /* RISC-V Semihosting. Its three instructions must be uncompressed, and in one page. */
    enum { SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };
    register uint32_t operation __asm__("a0") = SYS_EXIT;
    register uint32_t reason __asm__("a1") = success ? APPLICATION_EXIT : RUN_TIME_ERROR;
    for (;;)
        __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                         "slli zero, zero, 31\n ebreak\n srai zero, zero, 7\n .option pop"
                         :
                         : "r"(operation), "r"(reason)
                         : "memory");
}
