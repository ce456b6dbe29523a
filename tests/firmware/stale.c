/* One slot of the stack holds a return address and plain data in turn, and the return addresses of
 * one caller lie untouched inside the frame of another. */
#include "test_support.h"

BURNER(leaf)

SEPARATE void under_first(void)
{
    leaf(300);
    NO_TAIL_CALL();
}

SEPARATE void first(void)
{
    under_first();
    NO_TAIL_CALL();
}

SEPARATE uint32_t leaves_them(void)
{
    volatile uint32_t untouched[8];
    untouched[0] = 0;
    leaf(300);
    return untouched[0];
}

SEPARATE uint32_t overwrites_them(void)
{
    volatile uint32_t words[8];
    for (int i = 0; i < 8; i++)
        words[i] = 2;
    leaf(300);
    return words[0];
}

int main(void)
{
    for (int i = 0; i < 6000; i++) {
        first();
        leaves_them();
        overwrites_them();
    }
    return 0;
}
