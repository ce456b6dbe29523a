/* The commands of a CMSIS-DAP probe, apart from the buffers that they wait in. */
#ifndef CMSIS_DAP_H
#define CMSIS_DAP_H

#include "usb.h"

enum { DAP_BUFFERS = 4, DAP_SWO_BUFFER = 8192 };
enum { DAP_TRANSFER_ABORT = 0x07, DAP_QUEUE_COMMANDS = 0x7E, DAP_EXECUTE_COMMANDS = 0x7F };

typedef struct {
    uint8_t bytes[MAX_PACKET];
    size_t size;
} Packet;

typedef struct {
    const Probe *probe;
    Time now; /* when it has done all that it was given */

    bool connected, reset_low;
    uint32_t hz;
    uint32_t idle_cycles, wait_retries, match_retries, match_mask;

    /* The packet in hand. */
    const Packet *request;
    size_t position;
    Packet *reply;
    bool overran;
} Dap;

/* Runs the commands of one packet, and moves `dap->now` on by the time that they take. */
void dap_execute(Dap *dap, const Packet *request, Packet *reply);

/* Little-endian numbers of up to four bytes, from the request and to the reply. */
uint32_t dap_take(Dap *dap, size_t size);
void dap_put(Dap *dap, uint32_t value, size_t size);

/* Lets clocks pass on the wire. */
void dap_spend(Dap *dap, uint32_t clocks);

void dap_transfer(Dap *dap);
void dap_transfer_block(Dap *dap);
void dap_write_abort(Dap *dap);

/* All probes share one SWO input. */
void dap_swo_init(void);

void dap_swo_transport(Dap *dap);
void dap_swo_mode(Dap *dap);
void dap_swo_baud(Dap *dap);
void dap_swo_control(Dap *dap);
void dap_swo_status(Dap *dap);
void dap_swo_data(Dap *dap);

#endif
