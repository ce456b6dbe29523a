/* The stream as the agent's link, and in each core the place that drains it. */
#include "mcuperf_arduino.h"

#if defined(ARDUINO_ARCH_RP2040)
#include "../pico/include/mcuperf_pico.h"
#include <pico/mutex.h>
#include <pico/time.h>
#elif defined(ARDUINO_ARCH_ESP32)
#include "../esp-idf/mcuperf/include/mcuperf_esp.h"
#else
#include "esp8266.h"
#include <Schedule.h>
#endif

#if defined(MCUPERF_WITH_FREERTOS) && !defined(ARDUINO_ARCH_ESP32)
#include <FreeRTOS.h>
#include <task.h>
#endif

McuperfClass Mcuperf;

namespace
{

const unsigned long TEXT_PATIENCE_MS = 500;
const int DRAIN_PERIOD_US = 1000;

mcuperf_config_t config;
Print *link_stream;

/* A stream that cannot tell its room says 0 for ever, and is simply written to. */
size_t write_stream(const void *bytes, size_t count)
{
    static bool tells_room;
    size_t done = 0;
    while (done < count) {
        int room = link_stream->availableForWrite();
        tells_room |= room > 0;
        size_t part = count - done;
        if (tells_room && part > (size_t)room)
            part = (size_t)room;
        size_t taken = part ? link_stream->write((const uint8_t *)bytes + done, part) : 0;
        if (!taken || taken > part)
            break;
        done += taken;
    }
    return done;
}

#ifdef MCUPERF_WITH_FREERTOS
void drain_task(void *)
{
    for (;;) {
        mcuperf_poll();
        vTaskDelay(1);
    }
}

/* Above the sketch's own task, which would else starve it. The stack is for a file or a socket. */
bool start_draining(bool)
{
    return xTaskCreate(drain_task, "mcuperf", 4096 / sizeof(StackType_t), nullptr,
                       configMAX_PRIORITIES / 2 + 1, nullptr) == pdPASS;
}
#elif defined(ARDUINO_ARCH_RP2040)
bool start_draining(bool from_interrupt)
{
    static repeating_timer_t timer;
    auto drain = [](repeating_timer_t *) {
        mcuperf_poll();
        return true;
    };
    return !from_interrupt || add_repeating_timer_us(DRAIN_PERIOD_US, drain, nullptr, &timer);
}
#else
/* It runs after loop(), and in delay() and yield(). */
bool start_draining(bool)
{
    auto drain = [] {
        mcuperf_poll();
        return true;
    };
    return schedule_recurrent_function_us(drain, DRAIN_PERIOD_US);
}
#endif

#if defined(ARDUINO_ARCH_RP2040)
/* setup() and setup1() run at the same time. */
struct OneCoreAtATime {
    static mutex_t *mutex()
    {
        auto_init_mutex(only);
        return &only;
    }
    OneCoreAtATime()
    {
        mutex_enter_blocking(mutex());
    }
    ~OneCoreAtATime()
    {
        mutex_exit(mutex());
    }
};

bool start_sampling()
{
    return mcuperf_pico_init(&config) == MCUPERF_OK;
}
#elif defined(ARDUINO_ARCH_ESP32)
bool start_sampling()
{
    return mcuperf_esp_init(&config) == ESP_OK;
}
#else
bool start_sampling()
{
    return mcuperf_esp8266_init(&config) == MCUPERF_OK;
}
#endif

} // namespace

bool McuperfClass::start(Print &stream, uint32_t rate_hz, mcuperf_detail_t detail,
                         bool from_interrupt)
{
#ifdef ARDUINO_ARCH_RP2040
    OneCoreAtATime turn;
#endif
    static bool is_draining;
    if (!is_draining) {
        link_stream = &stream;
        config.write = write_stream;
        config.rate_hz = rate_hz;
        config.detail = detail;
    }
    if (!start_sampling())
        return false;
    is_draining = is_draining || start_draining(from_interrupt);
    if (is_draining)
        mcuperf_start();
    return is_draining;
}

size_t McuperfClass::write(const uint8_t *text, size_t count)
{
    static bool is_stalled; /* as USB is while nothing reads it, which must not slow the sketch */
    size_t done = 0;
    for (unsigned long since = millis(); link_stream && done < count;) {
        size_t taken = mcuperf_print((const char *)text + done, count - done);
        is_stalled = !taken && (is_stalled || millis() - since > TEXT_PATIENCE_MS);
        if (is_stalled)
            break;
        if (taken)
            since = millis();
        else
            yield();
        done += taken;
    }
    return done;
}
