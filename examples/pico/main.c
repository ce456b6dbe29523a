/* Counts primes under the profiler. See docs/sdk/pico.md. */
#include "mcuperf_pico.h"
#include "pico/stdlib.h"

#include <stdio.h>

static __attribute__((noinline)) bool is_prime(unsigned number)
{
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

static __attribute__((noinline)) unsigned count_primes(unsigned limit)
{
    unsigned count = 0;
    for (unsigned number = 2; number < limit; number++)
        count += is_prime(number);
    return count;
}

int main(void)
{
    stdio_init_all();
    hard_assert(mcuperf_pico_start() == MCUPERF_OK);
    for (unsigned limit = 20000;; limit++)
        printf("%u primes below %u\n", count_primes(limit), limit);
}
