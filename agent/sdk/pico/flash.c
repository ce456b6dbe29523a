/* Keeps the agent out of flash while hardware_flash has turned execution from it off. That matters
 * where a core goes on running from RAM with its interrupts on. The linker sends calls here. */
#include "include/mcuperf_pico.h"

#include "hardware/flash.h"

#define WRAP(name, parameters, arguments)                                                          \
    void REAL_FUNC(name) parameters;                                                               \
    void WRAPPER_FUNC(name) parameters;                                                            \
    void WRAPPER_FUNC(name) parameters                                                             \
    {                                                                                              \
        mcuperf_pico_set_flash_busy(true);                                                         \
        REAL_FUNC(name) arguments;                                                                 \
        mcuperf_pico_set_flash_busy(false);                                                        \
    }

WRAP(flash_range_erase, (uint32_t offset, size_t count), (offset, count))
WRAP(flash_range_program, (uint32_t offset, const uint8_t *data, size_t count),
     (offset, data, count))
WRAP(flash_do_cmd, (const uint8_t *sent, uint8_t *received, size_t count), (sent, received, count))
