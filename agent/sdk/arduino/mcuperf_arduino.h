/* mcuperf for Arduino. docs/sdk/arduino.md is its manual. */
#ifndef MCUPERF_ARDUINO_H
#define MCUPERF_ARDUINO_H

#include "mcuperf.h"

#ifdef __cplusplus
#include <Arduino.h>

/* What is printed to it goes to the same stream, between the frames. Context: not an interrupt. */
class McuperfClass : public Print
{
  public:
    /* Samples from here on, and sends the samples to `stream`. Returns false if no timer is free or
     * the rate cannot be had. On arduino-pico, call it in setup1() too for the second core. */
    bool begin(Print &stream, uint32_t rate_hz = 500, mcuperf_detail_t detail = MCUPERF_STACKS)
    {
        return start(stream, rate_hz, detail, false);
    }

#ifdef ARDUINO_ARCH_RP2040
    /* These can be written from an interrupt. For any other stream, call mcuperf_poll() in loop(),
     * unless the sketch runs on FreeRTOS. */
    bool begin(SerialUART &port, uint32_t rate_hz = 500, mcuperf_detail_t detail = MCUPERF_STACKS)
    {
        return start(port, rate_hz, detail, true);
    }
#if !defined(USE_TINYUSB) && !defined(NO_USB)
    bool begin(SerialUSB &port, uint32_t rate_hz = 500, mcuperf_detail_t detail = MCUPERF_STACKS)
    {
        return start(port, rate_hz, detail, true);
    }
#endif
#endif

    using Print::write;
    size_t write(const uint8_t *text, size_t count) override;
    size_t write(uint8_t byte) override
    {
        return write(&byte, 1);
    }

  private:
    bool start(Print &stream, uint32_t rate_hz, mcuperf_detail_t detail, bool from_interrupt);
};

extern McuperfClass Mcuperf;
#endif

#endif
