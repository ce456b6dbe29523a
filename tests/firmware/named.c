/* With named.h and named_twin.c, a small program whose source is known: it has inlined calls two
 * deep, a function that the linker can remove, and two static functions of one name. */
#include "named.h"

volatile unsigned counter;

/* Larger than all that follows it, so that its leftovers at address 0 cover real code. */
void unused(void)
{
#define TIMES_8(code) code code code code code code code code
    TIMES_8(TIMES_8(middle_inline(counter);))
}

__attribute__((noinline)) static void twin(void)
{
    counter += 3;
}

__attribute__((noinline)) void holder(unsigned rounds)
{
    middle_inline(rounds);
    twin();
    counter = 0;
}

__attribute__((section(".text.first"))) void start(void)
{
    for (;;) {
        holder(counter);
        other_holder();
    }
}
