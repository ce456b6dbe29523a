/* Counts primes under the profiler. See docs/sdk/esp-idf.md. */
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "mcuperf_esp.h"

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

void app_main(void)
{
    ESP_ERROR_CHECK(mcuperf_esp_start());
    for (unsigned limit = 20000;; limit++) {
        printf("%u primes below %u\n", count_primes(limit), limit);
        vTaskDelay(pdMS_TO_TICKS(10));
    }
}
