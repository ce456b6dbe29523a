/* An Arm chip's debug path, from the wire inwards: SWD, debug ports, access ports and the buses
 * behind them. Names are those of the Arm Debug Interface specifications, v5 (IHI 0031) and v6
 * (IHI 0074). */
#ifndef ARM_H
#define ARM_H

#include "target.h"

/* A request, in the bits that CMSIS-DAP gives it. */
enum { REQUEST_AP = 1, REQUEST_READ = 2, REQUEST_ADDRESS = 0xC };
enum {
    DP_ABORT = 0,
    DP_DPIDR = 0,
    DP_CTRL_STAT = 4,
    DP_SELECT = 8,
    DP_RESEND = 8,
    DP_RDBUFF = 0xC
};
enum { DP_TARGETSEL = 0xC };

typedef enum { ACK_OK = 1, ACK_WAIT = 2, ACK_FAULT = 4, ACK_NONE = 7, ACK_PARITY_ERROR = 8 } Ack;

/* Starts the wire in the state that the chip has at power-on. */
void swd_init(void);

/* One clock of a raw sequence. `level` is the probe's, or high if it does not drive. Returns the
 * level on the wire. */
bool swd_clock(bool level);

/* One whole packet. */
Ack swd_transfer(unsigned request, uint32_t *data, uint32_t hz);

/* Debug ports are numbered from 0. Only the RP2040 has more than one. */
enum { NO_PORT = -1, RESCUE_PORT = 2 };

/* The port that answers to this TARGETSEL value. */
int dp_find(uint32_t target);
void dp_line_reset(void);

/* How a port acknowledges a request. The other two follow only upon ACK_OK. */
Ack dp_acknowledge(int port, unsigned request);
uint32_t dp_read(int port, unsigned request);
void dp_write(int port, unsigned request, uint32_t value);

/* `address` is SELECT with the request's address in its low four bits. Returns false on a bus
 * error. */
bool ap_access(int port, uint32_t address, bool write, uint32_t *value);

/* A read or write of one aligned word, of which a write changes only the bits in `lanes`. */
typedef struct {
    uint32_t address, value, lanes;
    bool write;
} Access;

/* The buses. Each returns false on an error. */
bool cortex_m_access(int core, Access *access);
bool cortex_a_access(int core, Access *access);
bool memory_access(int core, Access *access);

/* How a 4 KiB CoreSight component identifies itself. Arm is the designer of them all. */
typedef struct {
    uint32_t class, part, devtype, devarch;
} Identity;

enum { CLASS_ROM_TABLE = 1, CLASS_CORESIGHT = 9, CLASS_GENERIC = 14 };

/* The identification register at `offset`, or 0 if there is none there. */
uint32_t identity_read(Identity identity, uint32_t offset);

#endif
