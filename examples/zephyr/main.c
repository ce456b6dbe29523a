/* Counts primes under the profiler. See docs/sdk/zephyr.md. */
#include <mcuperf_zephyr.h>
#include <zephyr/kernel.h>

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
    int error = mcuperf_zephyr_start();
    if (error)
        printk("mcuperf did not start: %d\n", error);
    for (unsigned limit = 100000;; limit++) {
        printk("%u primes below %u\n", count_primes(limit), limit);
        k_msleep(100);
    }
}
