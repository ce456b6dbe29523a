/* usage: chip CODE < PROGRAM > STREAM
 *
 * Plays a C28x for the agent, on the host, with MCUPERF_BYTE 16 bits wide. CODE has the words of
 * its flash. Each line of PROGRAM is a PC in hex, the ticks spent there, and 1 if interrupts are
 * masked meanwhile. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/compiler.h"

enum { FLASH = 0x3E8000, FLASH_BYTES = 0x10000, CORE_HZ = 60000000, FIFO_WORDS = 4 };
enum { ENTRY_TICKS = 30, UNUSED_PC_BITS = 0x7FC00000 };

extern volatile uint32_t mcuperf_c28x_return_address;
void mcuperf_c28x_interrupt(void);

static uint64_t now, expires = UINT64_MAX;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
unsigned __disable_interrupts(void)
{
    return 0;
}

void __restore_interrupts(unsigned saved)
{
    (void)saved;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void mcuperf_c28x_barrier(void)
{
}

static void restart_timer(uint32_t ticks)
{
    expires = ticks ? now + ticks : UINT64_MAX;
}

static uint32_t read_clock(void)
{
    return (uint32_t)now;
}

static size_t sci_write(const void *bytes, size_t count)
{
    const mcuperf_byte_t *words = bytes;
    size_t done = 0;
    for (; done < count && done < FIFO_WORDS; done++)
        if (words[done] > 0xFF || putchar(words[done]) == EOF)
            abort();
    return done;
}

static void run_at(unsigned long pc, unsigned long ticks)
{
    while (expires < now + ticks) {
        ticks -= expires > now ? expires - now : 0;
        now = (expires > now ? expires : now) + ENTRY_TICKS;
        mcuperf_c28x_return_address = (uint32_t)pc | UNUSED_PC_BITS;
        mcuperf_c28x_interrupt();
        while (mcuperf_poll())
            ;
    }
    now += ticks;
}

int main(int argc, char **argv)
{
    /* Where the chip has it, so that the host's pointer is the chip's address. */
    uint16_t *flash = mmap((void *)FLASH, FLASH_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    FILE *code = argc == 2 && flash != MAP_FAILED ? fopen(argv[1], "rb") : NULL;
    if (!code)
        return 1;
    const mcuperf_config_t config = {
        .write = sci_write,
        .timer = restart_timer,
        .timer_hz = CORE_HZ,
        .clock = read_clock,
        .clock_hz = CORE_HZ,
        .code = {{flash, flash + fread(flash, sizeof *flash, FLASH_BYTES / sizeof *flash, code)}}};
    if (fclose(code) != 0 || mcuperf_init(&config) != MCUPERF_OK)
        return 1;
    mcuperf_start();
    for (char line[80]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        unsigned long pc = strtoul(rest, &rest, 16);
        unsigned long ticks = strtoul(rest, &rest, 10);
        if (strtoul(rest, &rest, 10))
            now += ticks;
        else
            run_at(pc, ticks);
    }
    mcuperf_deinit();
    while (mcuperf_poll())
        ;
    return 0;
}
