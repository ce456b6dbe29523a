/* Compresses 48 KiB of made-up text and expands it again, ROUNDS times. */
#include <string.h>

#include "zlib.h"

enum { TEXT_BYTES = 48 * 1024 };

static unsigned char text[TEXT_BYTES], packed[2 * TEXT_BYTES], unpacked[TEXT_BYTES];

static void write_text(void)
{
    static const char *const words[] = {
        "the ", "sensor ", "reads ", "a ",     "value ", "from ", "each ",   "bus ",
        "and ", "stores ", "it.\n",  "timer ", "fires ", "when ", "buffer ", "drains, "};
    unsigned random = 1;
    for (size_t at = 0; at + 16 < TEXT_BYTES;) {
        random = random * 1664525U + 1013904223U;
        for (const char *letter = words[random >> 28]; *letter; letter++)
            text[at++] = (unsigned char)*letter;
        if ((random >> 20 & 7) == 0)
            text[at++] = (unsigned char)('0' + (random >> 8) % 10);
    }
}

int main(void)
{
    write_text();
    for (int round = 0; round < ROUNDS; round++) {
        uLongf packed_bytes = sizeof packed;
        uLongf unpacked_bytes = sizeof unpacked;
        if (compress2(packed, &packed_bytes, text, sizeof text, 1 + round % 9) != Z_OK ||
            uncompress(unpacked, &unpacked_bytes, packed, packed_bytes) != Z_OK ||
            memcmp(text, unpacked, sizeof text) != 0)
            return 1;
    }
    return 0;
}
