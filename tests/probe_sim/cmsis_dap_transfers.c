/* The CMSIS-DAP commands that read and write registers. The probe hides the posting of reads: it
 * fetches the last of a run from RDBUFF, and reads RDBUFF after a last write to learn its fate. */
#include "arm.h"
#include "cmsis_dap.h"

#define TRANSACTION_COST (1 * US)

enum { PACKET_CLOCKS = 46, REFUSED_PACKET_CLOCKS = 13 };
enum { REQUEST_SWD = 0xF, MATCH_VALUE = BIT(4), MATCH_MASK = BIT(5) };
enum { READ_RDBUFF = REQUEST_READ | DP_RDBUFF, READ_AP = REQUEST_READ | REQUEST_AP };
enum { STATUS_MISMATCH = BIT(4) };

/* What a DAP_Transfer command still owes. */
typedef enum { NOTHING, POSTED_READ, UNCHECKED_WRITE } Debt;

static uint32_t transact(Dap *dap, uint32_t request, uint32_t *data)
{
    Ack ack = ACK_WAIT;
    for (uint32_t tries = 0; ack == ACK_WAIT && tries <= dap->wait_retries; tries++) {
        dap->now += TRANSACTION_COST;
        dap_spend(dap, REFUSED_PACKET_CLOCKS);
        ack = swd_transfer(request & REQUEST_SWD, data, dap->hz);
        if (ack != ACK_WAIT && ack != ACK_FAULT)
            dap_spend(dap, PACKET_CLOCKS - REFUSED_PACKET_CLOCKS +
                               (ack == ACK_NONE ? 0 : dap->idle_cycles));
    }
    return ack;
}

static uint32_t read_into_reply(Dap *dap, uint32_t request)
{
    uint32_t value = 0;
    uint32_t status = transact(dap, request, &value);
    if (status == ACK_OK)
        dap_put(dap, value, 4);
    return status;
}

static uint32_t read_and_discard(Dap *dap, uint32_t request)
{
    uint32_t value = 0;
    return transact(dap, request, &value);
}

static uint32_t read_until_match(Dap *dap, uint32_t request, uint32_t wanted)
{
    uint32_t status = request & REQUEST_AP ? read_and_discard(dap, request) : ACK_OK;
    for (uint32_t tries = 0; status == ACK_OK && tries <= dap->match_retries; tries++) {
        uint32_t value = 0;
        status = transact(dap, request, &value);
        if (status == ACK_OK && (value & dap->match_mask) == wanted)
            return ACK_OK;
    }
    return status == ACK_OK ? ACK_OK | STATUS_MISMATCH : status;
}

static uint32_t transfer_one(Dap *dap, uint32_t request, uint32_t value, Debt *debt)
{
    bool posts = (request & (READ_AP | MATCH_VALUE)) == READ_AP;
    if (*debt == POSTED_READ) {
        uint32_t status = read_into_reply(dap, posts ? request : READ_RDBUFF);
        if (posts || status != ACK_OK)
            return status;
        *debt = NOTHING;
    }
    if (!(request & REQUEST_READ) && request & MATCH_MASK) {
        dap->match_mask = value;
        return ACK_OK;
    }
    if (!(request & REQUEST_READ)) {
        *debt = UNCHECKED_WRITE;
        return transact(dap, request, &value);
    }
    *debt = posts ? POSTED_READ : NOTHING;
    if (request & MATCH_VALUE)
        return read_until_match(dap, request, value);
    return posts ? read_and_discard(dap, request) : read_into_reply(dap, request);
}

/* Fills in the count and the status, for which room was left at `start`. */
static void put_outcome(Dap *dap, size_t start, uint32_t done, size_t count_size, uint32_t status)
{
    size_t end = dap->reply->size;
    dap->reply->size = start;
    dap_put(dap, done, count_size);
    dap_put(dap, status, 1);
    dap->reply->size = end;
}

void dap_transfer(Dap *dap)
{
    size_t start = dap->reply->size;
    dap_put(dap, 0, 2);
    dap_take(dap, 1);
    uint32_t count = dap_take(dap, 1);
    uint32_t done = 0;
    uint32_t status = dap->connected && count ? ACK_OK : 0;
    Debt debt = NOTHING;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t request = dap_take(dap, 1);
        bool has_value = !(request & REQUEST_READ) || request & MATCH_VALUE;
        uint32_t value = has_value ? dap_take(dap, 4) : 0;
        if (status == ACK_OK)
            status = transfer_one(dap, request, value, &debt);
        done += status == ACK_OK;
    }
    if (status == ACK_OK && debt == POSTED_READ)
        status = read_into_reply(dap, READ_RDBUFF);
    else if (status == ACK_OK && debt == UNCHECKED_WRITE)
        status = read_and_discard(dap, READ_RDBUFF);
    put_outcome(dap, start, done, 1, status);
}

void dap_transfer_block(Dap *dap)
{
    size_t start = dap->reply->size;
    dap_put(dap, 0, 3);
    dap_take(dap, 1);
    uint32_t count = dap_take(dap, 2);
    uint32_t request = dap_take(dap, 1);
    bool reading = request & REQUEST_READ;
    bool posts = (request & READ_AP) == READ_AP;
    uint32_t done = 0;
    uint32_t status = dap->connected && count ? ACK_OK : 0;
    if (status == ACK_OK && posts)
        status = read_and_discard(dap, request);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t value = reading ? 0 : dap_take(dap, 4);
        if (status == ACK_OK && reading)
            status = read_into_reply(dap, posts && i == count - 1 ? READ_RDBUFF : request);
        else if (status == ACK_OK)
            status = transact(dap, request, &value);
        done += status == ACK_OK;
    }
    if (status == ACK_OK && !reading)
        status = read_and_discard(dap, READ_RDBUFF);
    put_outcome(dap, start, done, 2, status);
}

void dap_write_abort(Dap *dap)
{
    dap_take(dap, 1);
    uint32_t value = dap_take(dap, 4);
    if (dap->connected)
        transact(dap, DP_ABORT, &value);
    dap_put(dap, dap->connected ? 0 : 0xFF, 1);
}
