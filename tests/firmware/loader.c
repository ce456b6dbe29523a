/* Copies code to RAM, tells the agent, and runs it: two overlays, or two modules, which
 * the test links in. The second always takes three times as long as the first. */
#include <string.h>

#include "test_support.h"

#ifndef ROUNDS
#define ROUNDS 20
#endif
#define WORK (4000000 / ROUNDS)
#define ARENA ((char *)0x20100000)

BURNER(service)

void harness_configure(mcuperf_config_t *config)
{
    config->code[2] = (mcuperf_range_t){ARENA, ARENA + 0x1000};
}

SEPARATE void run(const char *name, const char *code, size_t size, char *place, uint32_t rounds)
{
    memcpy(place, code, size);
    if (!mcuperf_module_load(name, place, size))
        board_power_off(false);
    __asm__ volatile("dsb\n isb" ::: "memory");
    ((void (*)(uint32_t, void (*)(uint32_t)))((uintptr_t)place + 1))(rounds, service);
    mcuperf_module_unload(place);
    NO_TAIL_CALL();
}

extern const char alpha_start[], alpha_end[], beta_start[], beta_end[];
#define CODE(name) #name, name##_start, (size_t)(name##_end - name##_start)

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
#ifdef MOVES
        char *place = ARENA + 0x100 * (i % 3);
#else
        char *place = ARENA;
#endif
        run(CODE(alpha), place, WORK);
        run(CODE(beta), ARENA, 3 * WORK);
    }
    return 0;
}
