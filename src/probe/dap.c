#include "probe/dap.h"

#include "util/error.h"

enum {
    COMMAND_INFO = 0x00,
    COMMAND_CONNECT = 0x02,
    COMMAND_DISCONNECT = 0x03,
    COMMAND_TRANSFER_CONFIGURE = 0x04,
    COMMAND_TRANSFER = 0x05,
    COMMAND_TRANSFER_BLOCK = 0x06,
    COMMAND_CLOCK = 0x11,
    COMMAND_SEQUENCE = 0x12,
    COMMAND_SWD_CONFIGURE = 0x13,
};
enum { INFO_PACKET_COUNT = 0xFE, INFO_PACKET_SIZE = 0xFF, PORT_SWD = 1, REQUEST_READ = 2 };
enum { ACK_OK = 1, ACK_WAIT = 2, ACK_FAULT = 4 };
enum { TRANSFER_HEAD_BYTES = 3, BLOCK_ANSWER_HEAD_BYTES = 4, WRITE_BYTES = 5, WORD = 4 };
enum { LEAST_PACKET_BYTES = 64, MOST_PACKET_BYTES = 1024, MOST_UNDER_WAY = 16 };
enum { WAIT_RETRIES = 128, STALE_ANSWER_MS = 10 };

typedef struct {
    Batch *batch;
    guint words; /* that its answer has */
    gboolean drops_words, ends_batch;
    guint size;
    guint8 bytes[];
} Command;

struct Dap {
    Pipe *pipe;
    guint packet_bytes, buffers, commands;
    GQueue waiting, under_way; /* Commands */
    Batch *batch;              /* that is being put together */
    Command *open;             /* a transfer in `waiting` that can take more */
    gboolean is_connected, is_broken;
};

static gboolean note(Dap *self, gboolean worked)
{
    self->is_broken |= !worked;
    return worked;
}

gboolean dap_post(Dap *self, const guint8 *bytes, gsize size, GError **error)
{
    return (!self->is_broken || fail_as_silent(error)) &&
           note(self, self->pipe->send(self->pipe, bytes, size, error));
}

gboolean dap_collect(Dap *self, guint8 id, Cursor *answer, GError **error)
{
    if (!note(self, self->pipe->receive(self->pipe, answer, PROBE_PATIENCE_MS, error) &&
                        (cursor_left(answer) || fail_as_silent(error))))
        return FALSE;
    return cursor_fixed(answer, 1) == id ||
           fail(error, "the probe does not know CMSIS-DAP's command 0x%02x.\nUpdate its firmware.",
                id);
}

gboolean dap_ask(Dap *self, const guint8 *bytes, gsize size, Cursor *answer, GError **error)
{
    return dap_post(self, bytes, size, error) && dap_collect(self, bytes[0], answer, error);
}

guint dap_buffers(const Dap *self)
{
    return self->buffers;
}

guint dap_packet_bytes(const Dap *self)
{
    return self->packet_bytes;
}

#define ASK(self, answer, error, ...)                                                              \
    dap_ask(self, (const guint8[]){__VA_ARGS__}, sizeof(const guint8[]){__VA_ARGS__}, answer, error)
#define BYTES_OF(word)                                                                             \
    (guint8)(word), (guint8)((word) >> 8), (guint8)((word) >> 16), (guint8)((word) >> 24)

gboolean dap_ask_number(Dap *self, guint8 id, guint *number, GError **error)
{
    Cursor answer;
    if (!ASK(self, &answer, error, COMMAND_INFO, id))
        return FALSE;
    guint size = (guint)cursor_fixed(&answer, 1);
    *number = (guint)cursor_fixed(&answer, MIN(size, WORD));
    return TRUE;
}

/* A program that was killed can have left answers behind. */
static gboolean drain(Dap *self, GError **error)
{
    Cursor stale;
    do {
        if (!self->pipe->receive(self->pipe, &stale, STALE_ANSWER_MS, error))
            return FALSE;
    } while (cursor_left(&stale));
    return TRUE;
}

static gboolean set_up(Dap *self, GError **error)
{
    Pipe *pipe = self->pipe;
    Cursor answer;
    if (!pipe->expect(pipe, pipe->packet_bytes, error) || !drain(self, error) ||
        !dap_ask_number(self, INFO_PACKET_SIZE, &self->packet_bytes, error) ||
        !dap_ask_number(self, INFO_PACKET_COUNT, &self->buffers, error))
        return FALSE;
    self->packet_bytes = CLAMP(self->packet_bytes, LEAST_PACKET_BYTES, MOST_PACKET_BYTES);
    self->buffers = CLAMP(self->buffers, 1, MOST_UNDER_WAY);
    if (!pipe->expect(pipe, self->packet_bytes, error) ||
        !ASK(self, &answer, error, COMMAND_CONNECT, PORT_SWD))
        return FALSE;
    self->is_connected = cursor_fixed(&answer, 1) == PORT_SWD;
    return (self->is_connected || fail(error, "the probe has no SWD.")) &&
           ASK(self, &answer, error, COMMAND_TRANSFER_CONFIGURE, 0, WAIT_RETRIES, 0, 0, 0) &&
           ASK(self, &answer, error, COMMAND_SWD_CONFIGURE, 0);
}

Dap *dap_open(Pipe *pipe, GError **error)
{
    Dap *self = g_new0(Dap, 1);
    self->pipe = pipe;
    if (!set_up(self, error))
        g_clear_pointer(&self, dap_free);
    return self;
}

void dap_free(Dap *self)
{
    Cursor answer;
    if (self->is_connected && !self->is_broken)
        ASK(self, &answer, NULL, COMMAND_DISCONNECT);
    g_queue_clear_full(&self->waiting, g_free);
    g_queue_clear_full(&self->under_way, g_free);
    self->pipe->free(self->pipe);
    g_free(self);
}

gboolean dap_set_clock(Dap *self, guint32 hz, GError **error)
{
    Cursor answer;
    return ASK(self, &answer, error, COMMAND_CLOCK, BYTES_OF(hz)) &&
           (cursor_fixed(&answer, 1) == 0 ||
            fail(error, "the probe cannot make a clock of %u Hz.", hz));
}

static void put(Command *command, const guint8 *bytes, guint size)
{
    memcpy(command->bytes + command->size, bytes, size);
    command->size += size;
}

#define PUT(command, ...)                                                                          \
    put(command, (const guint8[]){__VA_ARGS__}, sizeof(const guint8[]){__VA_ARGS__})

static Command *add_command(Dap *self, guint8 id)
{
    Command *command = g_malloc0(sizeof(Command) + self->packet_bytes);
    command->batch = self->batch;
    PUT(command, id);
    self->commands++;
    g_queue_push_tail(&self->waiting, command);
    self->open = NULL;
    return command;
}

static gboolean has_room(const Dap *self, guint writes, guint reads)
{
    const Command *open = self->open;
    return open && open->bytes[2] + writes + reads <= G_MAXUINT8 &&
           open->size + writes * WRITE_BYTES + reads <= self->packet_bytes &&
           TRANSFER_HEAD_BYTES + (open->words + reads) * WORD <= self->packet_bytes;
}

static Command *transfer_with_room(Dap *self, guint writes, guint reads)
{
    if (!has_room(self, writes, reads)) {
        Command *command = add_command(self, COMMAND_TRANSFER);
        PUT(command, 0, 0);
        self->open = command;
    }
    return self->open;
}

static void add_read(Command *transfer, guint reg)
{
    PUT(transfer, (guint8)(reg | REQUEST_READ));
    transfer->bytes[2]++;
    transfer->words++;
}

void dap_read(Dap *self, guint reg, guint count)
{
    guint in_block = (self->packet_bytes - BLOCK_ANSWER_HEAD_BYTES) / WORD;
    while (count) {
        if (has_room(self, 0, 1) || count < in_block) {
            add_read(transfer_with_room(self, 0, 1), reg);
            count--;
            continue;
        }
        Command *block = add_command(self, COMMAND_TRANSFER_BLOCK);
        PUT(block, 0, (guint8)in_block, (guint8)(in_block >> 8), (guint8)(reg | REQUEST_READ));
        block->words = in_block;
        count -= in_block;
    }
}

void dap_write(Dap *self, guint reg, guint32 value)
{
    Command *transfer = transfer_with_room(self, 1, 0);
    PUT(transfer, (guint8)reg, BYTES_OF(value));
    transfer->bytes[2]++;
}

void dap_touch(Dap *self, guint reg)
{
    self->open = NULL;
    add_read(transfer_with_room(self, 0, 1), reg);
    self->open->drops_words = TRUE;
    self->open = NULL;
}

void dap_keep_together(Dap *self, guint count)
{
    transfer_with_room(self, count, 0);
}

guint dap_commands(const Dap *self)
{
    return self->commands;
}

void dap_send_bits(Dap *self, const guint8 *bytes, guint count)
{
    Command *command = add_command(self, COMMAND_SEQUENCE);
    PUT(command, (guint8)count); /* 256 is written as 0 */
    put(command, bytes, (count + 7) / 8);
}

/* No target drives the line during the acknowledgement, so it can go out as plain bits. That works
 * on the probes that lack DAP_SWD_Sequence too. */
void dap_select_target(Dap *self, guint32 id)
{
    enum { REQUEST = 0x99, REQUEST_BITS = 8, UNDRIVEN_BITS = 5, IDLE_BITS = 2 };
    guint64 data = id | (guint64)__builtin_parity(id) << 32;
    guint64 bits =
        GUINT64_TO_LE(REQUEST | 0x1FU << REQUEST_BITS | data << (REQUEST_BITS + UNDRIVEN_BITS));
    dap_send_bits(self, (const guint8 *)&bits, REQUEST_BITS + UNDRIVEN_BITS + 33 + IDLE_BITS);
}

void dap_begin(Dap *self, Batch *batch)
{
    self->batch = batch;
}

static gboolean send_waiting(Dap *self, GError **error)
{
    while (self->waiting.length && self->under_way.length < self->buffers) {
        Command *command = g_queue_pop_head(&self->waiting);
        g_queue_push_tail(&self->under_way, command);
        /* A command that fills its last USB packet would seem to go on. */
        gboolean needs_end =
            command->size % self->pipe->packet_bytes == 0 && command->size < self->packet_bytes;
        if (!self->pipe->send(self->pipe, command->bytes, command->size + (needs_end ? 1 : 0),
                              error))
            return FALSE;
    }
    return TRUE;
}

gboolean dap_end(Dap *self, GError **error)
{
    Command *last = g_queue_peek_tail(&self->waiting);
    self->open = NULL;
    if (last && last->batch == self->batch)
        last->ends_batch = TRUE;
    else
        batch_finish(self->batch);
    return note(self, (!self->is_broken || fail_as_silent(error)) && send_waiting(self, error));
}

static gboolean take_answer(const Command *command, Cursor answer, GError **error)
{
    Batch *batch = command->batch;
    guint8 id = command->bytes[0];
    if (cursor_fixed(&answer, 1) != id)
        return fail(error,
                    "the probe's answers are out of step.\nClose any other program that uses it.");
    if (id == COMMAND_SEQUENCE)
        return TRUE;
    cursor_take(&answer, id == COMMAND_TRANSFER ? 1 : 2);
    guint64 ack = cursor_fixed(&answer, 1);
    if (ack != ACK_OK || cursor_left(&answer) < (gsize)command->words * WORD)
        batch_note_fault(batch, ack == ACK_WAIT    ? FAULT_BUSY
                                : ack == ACK_FAULT ? FAULT_BUS
                                                   : FAULT_WIRE);
    if (batch->fault || command->drops_words)
        return TRUE;
    guint had = batch->words->len;
    g_array_set_size(batch->words, had + command->words);
    for (guint i = 0; i < command->words; i++)
        g_array_index(batch->words, guint32, had + i) = (guint32)cursor_fixed(&answer, WORD);
    return TRUE;
}

static gboolean take_next(Dap *self, GError **error)
{
    Cursor answer;
    if (!self->pipe->receive(self->pipe, &answer, PROBE_PATIENCE_MS, error))
        return FALSE;
    if (!cursor_left(&answer))
        return fail_as_silent(error);
    g_autofree Command *command = g_queue_pop_head(&self->under_way);
    if (!send_waiting(self, error) || !take_answer(command, answer, error))
        return FALSE;
    if (command->ends_batch)
        batch_finish(command->batch);
    return TRUE;
}

gboolean dap_wait(Dap *self, Batch *batch, GError **error)
{
    while (!batch->is_done && !self->is_broken)
        self->is_broken = !take_next(self, error);
    return batch->is_done;
}
