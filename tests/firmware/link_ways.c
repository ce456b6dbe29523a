/* Sends the agent's stream one of the ways in agent/link. Link it with a program, and with those.
 *
 * BUFFER=N     records into N bytes from `wake`, and dumps them at the end
 * KEEP=        which part of the run the buffer keeps
 * DUMP_TICKS=N SysTick dumps the buffer so often, while the agent runs on
 * FLASH_BUSY   flash is being written all the time
 * TEXT=        the encoding of text mode
 * FILE_FLAGS=  writes link.bin through semihosting
 * TRICKLE      the UART takes a few bytes at a time, or none, or fails
 */
#include <stdlib.h>
#include <string.h>

#include "test_support.h"

#ifndef KEEP
#define KEEP MCUPERF_KEEP_FIRST
#endif

static mcuperf_write_t way_out;

#ifdef TRICKLE
static size_t trickle(const void *bytes, size_t count)
{
    static uint32_t random = 1;
    random = random * 1664525U + 1013904223U;
    size_t most = random >> 27;
    return most == 1 ? (size_t)-1 : board_uart_write(bytes, count < most ? count : most);
}
#endif

#ifdef BUFFER
/* Between two bytes that must stay as they are. */
static char memory[BUFFER + 2];

static void dump(void)
{
    while (mcuperf_buffer_dump(way_out))
        ;
}

#ifdef DUMP_TICKS
void SysTick_Handler(void)
{
    dump();
}
#endif

static void finish(void)
{
    SYST_CSR = 0;
    mcuperf_deinit();
    while (mcuperf_poll())
        ;
    char text[60];
    (void)snprintf(text, sizeof text, "used %u missed %u\n", (unsigned)mcuperf_buffer_used(),
                   (unsigned)mcuperf_buffer_missed());
    dump();
    for (size_t done = 0; text[done];)
        done += board_uart_write(text + done, 1);
    board_power_off(memory[0] == 0x55 && memory[BUFFER + 1] == 0x55 && !mcuperf_buffer_used());
}
#endif

void harness_configure(mcuperf_config_t *config)
{
    way_out = config->write;
#ifdef TRICKLE
    way_out = trickle;
#endif
#ifdef FILE_FLAGS
    if (mcuperf_semihosting_open("link.bin", MCUPERF_SEMIHOSTING_GUARDED | (FILE_FLAGS)))
        board_power_off(false);
    way_out = mcuperf_semihosting_write;
#endif
#ifdef TEXT
    mcuperf_text_init(way_out, TEXT);
    way_out = mcuperf_text_write;
#endif
    config->write = way_out;
#ifdef BUFFER
    memset(memory, 0x55, sizeof memory);
    mcuperf_buffer_init(memory + 1, BUFFER, KEEP);
    config->write = mcuperf_buffer_write;
    config->wake = mcuperf_buffer_wake;
    (void)atexit(finish);
#endif
#ifdef FLASH_BUSY
    mcuperf_set_flash_busy(true);
#endif
#ifdef DUMP_TICKS
    start_systick(DUMP_TICKS);
#endif
}
