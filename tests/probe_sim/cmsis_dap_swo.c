/* CMSIS-DAP's commands for SWO in UART mode, without the streaming endpoint. */
#include <stdlib.h>

#include "cmsis_dap.h"
#include "swo.h"

enum { DAP_OK = 0, DAP_ERROR = 0xFF, BY_COMMAND = 1, MODE_UART = 1 };
enum { STREAM_ERROR = BIT(6), OVERRUN = BIT(7) };
enum { UART_HZ = 48000000, LEAST_DIVIDER = 8, TOLERANCE_PERCENT = 4, DATA_HEAD_BYTES = 4 };

static struct {
    uint32_t transport, mode, baud, active, errors;
    uint8_t buffer[DAP_SWO_BUFFER];
    uint32_t put, taken;
} swo;

void dap_swo_init(void)
{
    log_watch(-1, "swo.active", &swo.active);
}

void dap_swo_hear(uint8_t byte, uint32_t baud)
{
    if (!swo.active)
        return;
    bool is_garbled = labs((long)baud - (long)swo.baud) * 100 > (long)swo.baud * TOLERANCE_PERCENT;
    swo.errors |= flag(is_garbled && chip_noise() & 1, STREAM_ERROR); /* a stop bit was low */
    if (swo.put - swo.taken == DAP_SWO_BUFFER)
        swo.errors |= OVERRUN;
    else
        swo.buffer[swo.put++ % DAP_SWO_BUFFER] = is_garbled ? (uint8_t)chip_noise() : byte;
}

void dap_swo_transport(Dap *dap)
{
    uint32_t transport = dap_take(dap, 1);
    bool works = !swo.active && transport <= BY_COMMAND;
    swo.transport = works ? transport : swo.transport;
    dap_put(dap, works ? DAP_OK : DAP_ERROR, 1);
}

void dap_swo_mode(Dap *dap)
{
    uint32_t mode = dap_take(dap, 1);
    swo.mode = flag(mode == MODE_UART, mode);
    swo.active = false;
    dap_put(dap, mode <= MODE_UART ? DAP_OK : DAP_ERROR, 1);
}

void dap_swo_baud(Dap *dap)
{
    uint32_t wanted = dap_take(dap, 4);
    swo.baud =
        swo.mode && wanted ? UART_HZ / MAX((UART_HZ + wanted / 2) / wanted, LEAST_DIVIDER) : 0;
    dap_put(dap, swo.baud, 4);
}

void dap_swo_control(Dap *dap)
{
    uint32_t active = dap_take(dap, 1) & 1;
    if (active && !swo.active)
        swo.put = swo.taken = swo.errors = 0;
    swo.active = active && swo.mode && swo.baud;
    dap_put(dap, swo.active == active ? DAP_OK : DAP_ERROR, 1);
}

static void put_status(Dap *dap)
{
    dap_put(dap, swo.active | swo.errors, 1);
    swo.errors = 0;
}

void dap_swo_status(Dap *dap)
{
    put_status(dap);
    dap_put(dap, swo.put - swo.taken, 4);
}

void dap_swo_data(Dap *dap)
{
    uint32_t wanted = dap_take(dap, 2);
    uint32_t room = (uint32_t)dap->probe->speed->packet - DATA_HEAD_BYTES;
    uint32_t count = swo.transport ? MIN(MIN(wanted, room), swo.put - swo.taken) : 0;
    put_status(dap);
    dap_put(dap, count, 2);
    while (count-- > 0)
        dap_put(dap, swo.buffer[swo.taken++ % DAP_SWO_BUFFER], 1);
}
