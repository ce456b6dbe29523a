/* Code that runs wherever it is copied to. NAME starts the names of its functions. */
#include "test_support.h"

#ifndef NAME
#define NAME module
#endif
#define JOIN(first, second) first##second
#define OWN(first, second) JOIN(first, second)

SEPARATE static void OWN(NAME, _work)(uint32_t rounds)
{
    burn(rounds);
}

__attribute__((section(".text.entry"))) void OWN(NAME, _entry)(uint32_t rounds,
                                                               void (*service)(uint32_t))
{
    OWN(NAME, _work)(rounds);
    service(rounds / 2);
    NO_TAIL_CALL();
}
