/* A frame of variable size that is reached by a call and a tail call from one function, and through
 * pointers both directly and by way of another. With UNLISTED, the agent is not told of the RAM
 * that this other function runs in. */
#include "test_support.h"

BURNER(leaf)

SEPARATE void variable(uint32_t size)
{
    volatile uint32_t words[size];
    words[0] = 300;
    leaf(words[0]);
    NO_TAIL_CALL();
}

SEPARATE void twice(uint32_t size)
{
    variable(size);
    variable(size + 8);
}

__attribute__((section(".ramfunc"))) SEPARATE void detour(uint32_t size)
{
    variable(size);
    NO_TAIL_CALL();
}

#ifdef UNLISTED
void harness_configure(mcuperf_config_t *config)
{
    config->code[1] = (mcuperf_range_t){NULL, NULL};
}
#endif

int main(void)
{
    static void (*volatile routes[])(uint32_t) = {variable, detour};
    for (uint32_t i = 0; i < 6000; i++) {
        twice(1 + i % 13);
        routes[i % 2](1 + i % 7);
    }
    return 0;
}
