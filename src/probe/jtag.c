#include "probe/jtag.h"

/* Paths through the states of a TAP, as bits on TMS and their count. */
#define RESET_TO_IDLE 0x1F, 6
#define IDLE_TO_DATA 0x1, 3
#define IDLE_TO_INSTRUCTION 0x3, 4
#define EXIT_TO_IDLE 0x1, 2

enum { PATTERN_WORDS = 32, ID_BITS = 32 };

/* Its lowest bit is 0, as no ID's is. */
static guint32 pattern_word(guint index)
{
    return (index + 1) * 0x9E3779B9U << 1;
}

gboolean jtag_find_chain(Cable *cable, Chain *chain, GError **error)
{
    *chain = (Chain){cable};
    cable->move(cable, RESET_TO_IDLE);
    cable->move(cable, IDLE_TO_DATA);
    for (guint i = 0; i < PATTERN_WORDS; i++)
        cable->shift(cable, pattern_word(i), ID_BITS, TRUE, i + 1 == PATTERN_WORDS);
    cable->move(cable, EXIT_TO_IDLE);
    g_autoptr(GArray) captures = g_array_new(FALSE, FALSE, sizeof(guint64));
    if (!cable->flush(cable, error) || !cable->collect(cable, captures, error))
        return FALSE;

    const guint64 *words = (const guint64 *)(void *)captures->data;
    for (; chain->count < MOST_TAPS && words[chain->count] & 1; chain->count++)
        chain->ids[chain->count] = (guint32)words[chain->count];
    for (guint i = chain->count; chain->count && i < PATTERN_WORDS; i++)
        if (words[i] != pattern_word(i - chain->count))
            chain->count = 0;
    return TRUE;
}

void jtag_instruct(const Chain *chain, guint tap, guint instruction)
{
    Cable *cable = chain->cable;
    guint64 zeroes = (guint64)low_bits(~instruction, JTAG_INSTRUCTION_BITS)
                     << tap * JTAG_INSTRUCTION_BITS;
    cable->move(cable, IDLE_TO_INSTRUCTION);
    cable->shift(cable, ~zeroes, chain->count * JTAG_INSTRUCTION_BITS, FALSE, TRUE);
    cable->move(cable, EXIT_TO_IDLE);
}

/* Each other TAP adds one bit. */
void jtag_scan(const Chain *chain, guint tap, guint64 bits, guint count, guint captured)
{
    Cable *cable = chain->cable;
    guint64 idle = jtag_idle_bits(chain);
    guint64 all = low_bits(idle, tap) | low_bits(bits, count) << tap | idle << (tap + count);
    guint before = captured ? tap : 0;
    guint after = count + chain->count - 1 - before - captured;
    cable->move(cable, IDLE_TO_DATA);
    if (before)
        cable->shift(cable, all, before, FALSE, FALSE);
    if (captured)
        cable->shift(cable, all >> before, captured, TRUE, after == 0);
    if (after)
        cable->shift(cable, all >> (before + captured), after, FALSE, TRUE);
    cable->move(cable, EXIT_TO_IDLE);
}

void jtag_pause(const Chain *chain, guint clocks)
{
    chain->cable->move(chain->cable, 0, clocks);
}

/* Gives FALSE if the batch needs none for that TAP. */
static gboolean closing_access(const JtagPort *self, const Batch *batch, guint tap, Access *closing)
{
    *closing = (Access){ACCESS_READ, {tap, self->closing_address}, {1}};
    for (guint i = 0; self->closing_address && i < batch->accesses->len; i++) {
        const Access *access = &g_array_index(batch->accesses, Access, i);
        if (access->kind != ACCESS_PAUSE && access->place.bus == tap)
            return TRUE;
    }
    return FALSE;
}

static gboolean submit(DebugPort *port, Batch *batch, GError **error)
{
    JtagPort *self = (JtagPort *)port;
    for (guint i = 0; i < batch->accesses->len; i++) {
        const Access *access = &g_array_index(batch->accesses, Access, i);
        if (access->kind == ACCESS_PAUSE)
            jtag_pause(&self->chain, access->count);
        else
            self->encode(self, access);
    }
    Access closing;
    for (guint tap = 0; tap < self->chain.count; tap++)
        if (closing_access(self, batch, tap, &closing))
            self->encode(self, &closing);
    g_queue_push_tail(&self->under_way, batch);
    return self->chain.cable->flush(self->chain.cable, error);
}

static gboolean finish_oldest(JtagPort *self, GError **error)
{
    Batch *batch = g_queue_pop_head(&self->under_way);
    if (!self->chain.cable->collect(self->chain.cable, self->captures, error))
        return FALSE;
    const guint64 *captures = (const guint64 *)(void *)self->captures->data;
    for (guint i = 0; i < batch->accesses->len; i++) {
        const Access *access = &g_array_index(batch->accesses, Access, i);
        if (access->kind != ACCESS_PAUSE)
            captures = self->decode(self, access, captures, batch);
    }
    guint wanted = batch->words->len;
    Access closing;
    for (guint tap = 0; tap < self->chain.count; tap++)
        if (closing_access(self, batch, tap, &closing))
            captures = self->decode(self, &closing, captures, batch);
    g_array_set_size(batch->words, wanted);
    batch_finish(batch);
    return TRUE;
}

static gboolean wait(DebugPort *port, Batch *batch, GError **error)
{
    while (!batch->is_done)
        if (!finish_oldest((JtagPort *)port, error))
            return FALSE;
    return TRUE;
}

void jtag_port_init(JtagPort *self, const Chain *chain)
{
    self->port.submit = submit;
    self->port.wait = wait;
    self->chain = *chain;
    self->captures = g_array_new(FALSE, FALSE, sizeof(guint64));
}

void jtag_port_clear(JtagPort *self)
{
    g_queue_clear(&self->under_way);
    g_array_unref(self->captures);
}

gboolean jtag_port_exchange(JtagPort *self, GError **error)
{
    Cable *cable = self->chain.cable;
    gboolean worked = cable->flush(cable, error);
    while (worked && self->under_way.length)
        worked = finish_oldest(self, error);
    self->port.is_broken = !worked || !cable->collect(cable, self->captures, error);
    return !self->port.is_broken;
}
