/* Counts primes under the profiler. See docs/sdk/arduino.md. */
#include <mcuperf.h>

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

void setup()
{
    Serial.begin(115200);
    if (!Mcuperf.begin(Serial))
        Serial.println("mcuperf found no free timer");
}

void loop()
{
    static unsigned limit = 20000;
    Mcuperf.println(count_primes(limit++));
    delay(10);
}
