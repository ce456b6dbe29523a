/* A filter for the host, where a byte of the stream is kept in 16 bits, as on TI's C28x. Its input
 * goes through a buffer of SIZE bytes, and is dumped as text. */
#include <stdio.h>

#include "../../agent/core/compiler.h"

#ifndef SIZE
#define SIZE 3000
#define KEEP MCUPERF_KEEP_LATEST
#define TEXT MCUPERF_BASE64
#endif

bool mcuperf_poll(void)
{
    return false;
}

static size_t put(const void *bytes, size_t count)
{
    count = count < 7 ? count : 7;
    for (size_t i = 0; i < count; i++) {
        unsigned byte = ((const mcuperf_byte_t *)bytes)[i];
        putchar(byte <= 0xFF ? (int)byte : '?');
    }
    return count;
}

int main(void)
{
    static mcuperf_byte_t memory[SIZE];
    mcuperf_buffer_init(memory, sizeof memory, KEEP);
    for (int next = 0; (next = getchar()) != EOF;) {
        mcuperf_byte_t byte = (mcuperf_byte_t)next;
        mcuperf_buffer_write(&byte, 1);
    }
    mcuperf_text_init(put, TEXT);
    while (mcuperf_buffer_dump(mcuperf_text_write))
        ;
    return 0;
}
