#include "capture/rtt.h"

#include "core/wire.h"
#include "util/error.h"

/* The words of the control block, on a 32-bit core. */
enum {
    WORD = 4,
    AT_RING = 7,
    AT_SIZE,
    AT_WRITTEN,
    AT_READ,
    BLOCK_WORDS,
    MOST_RING_BYTES = 1 << 26
};
enum {
    IDLE_US = 2000,
    PATIENCE_US = 2 * G_USEC_PER_SEC,
    BACKLOG_US = 250000,
    BACKLOG_LOOKS = 10,
    MOST_BATCH_BYTES = 16384
};

typedef struct {
    gboolean is_there;
    guint32 ring, size, written, read;
} Block;

typedef struct {
    Link link;
    DebugPort *port;
    Transcript *transcript;
    Place place;
    gboolean was_found;
    gint64 heard_at;
    guint32 moved_from,
        moved_to;      /* the read index, by our last write, if that may have been dropped */
    GByteArray *saved; /* for reading once */
} RttLink;

guint32 rtt_find(const Images *images)
{
    for (guint i = 0; i < images->all->len; i++) {
        const RawSymbol *symbol =
            object_find_symbol(((const Image *)images->all->pdata[i])->names, "mcuperf_rtt");
        if (symbol)
            return (guint32)symbol->address;
    }
    return 0;
}

gboolean rtt_check_images(const Images *images, GError **error)
{
    return rtt_find(images) ||
           fail(error, "no image has the agent's RTT link.\nBuild agent/link/rtt/rtt.c in, set "
                       "`write` to mcuperf_rtt_write, and pass the ELF.");
}

/* What is read here is the firmware's own. */
static gboolean run_privately(const RttLink *self, Batch *batch, guint retries, GError **error)
{
    transcript_pause(self->transcript, TRUE);
    gboolean worked = port_run(self->port, batch, retries, error);
    transcript_pause(self->transcript, FALSE);
    return worked;
}

static Block block_of(const Batch *batch)
{
    static const char id[WIRE_RTT_ID_BYTES] = WIRE_RTT_ID;
    const guint32 *words = batch_words(batch);
    Block block = {TRUE, words[AT_RING], words[AT_SIZE], words[AT_WRITTEN], words[AT_READ]};
    block.is_there = block.size <= MOST_RING_BYTES && block.written < block.size &&
                     block.read < block.size && block.ring % WORD == 0;
    for (guint i = 0; i < sizeof id; i++)
        block.is_there &= batch_byte(batch, i) == (guint8)id[i];
    return block;
}

/* All of it is checked each time, so that nothing is written into other firmware. Once it has been
 * found it may be away for any time, as in sleep or a bootloader. */
static gboolean read_block(RttLink *self, Block *block, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, self->place, BLOCK_WORDS);
    if (!run_privately(self, batch, 0, error))
        return FALSE;
    *block = batch->fault ? (Block){0} : block_of(batch);
    self->was_found |= block->is_there;
    self->heard_at = self->was_found && !batch->fault ? g_get_monotonic_time() : self->heard_at;
    if (g_get_monotonic_time() - self->heard_at < PATIENCE_US)
        return TRUE;
    if (batch->fault)
        return fail(error,
                    "the agent's ring at 0x%08x cannot be read: %s.\nThe chip may have lost power, "
                    "or gone into deep sleep.",
                    self->place.address, fault_text(batch->fault));
    return fail(error,
                "the agent's ring is not at 0x%08x, where the image has it.\nFlash this build, or "
                "pass the ELF that was flashed. "
                "--method pc needs no agent.",
                self->place.address);
}

static gboolean await_block(RttLink *self, Block *block, GError **error)
{
    self->was_found = FALSE;
    self->heard_at = g_get_monotonic_time();
    while (read_block(self, block, error)) {
        if (block->is_there)
            return TRUE;
        g_usleep(PATIENCE_US / 20);
    }
    return FALSE;
}

static gboolean is_full(const Block *block)
{
    return (block->written + 1) % block->size == block->read;
}

/* Appends the next piece, and moves `block->read` past it. */
static gboolean read_piece(const RttLink *self, Block *block, GByteArray *bytes, GError **error)
{
    guint32 start = block->read;
    guint32 end =
        MIN(block->written >= start ? block->written : block->size, start + MOST_BATCH_BYTES);
    guint32 first = start / WORD * WORD;
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, (Place){self->place.bus, block->ring + first},
              (end - first + WORD - 1) / WORD);
    if (!run_privately(self, batch, 2, error))
        return FALSE;
    if (batch->fault)
        return fail(error, "the agent's ring at 0x%08x cannot be read: %s.", block->ring,
                    fault_text(batch->fault));
    for (guint32 at = start; at < end; at++)
        g_byte_array_append(bytes, &(guint8){batch_byte(batch, at - first)}, 1);
    block->read = end % block->size;
    return TRUE;
}

static gboolean read_all(const RttLink *self, Block *block, GByteArray *bytes, GError **error)
{
    while (block->read != block->written)
        if (!read_piece(self, block, bytes, error))
            return FALSE;
    return TRUE;
}

/* A bus that sleeps drops a write without a fault, and the same bytes must not be taken twice.
 * With no `bytes`, they are dropped unread. */
static gboolean drain(RttLink *self, GByteArray *bytes, GError **error)
{
    Block block;
    if (!read_block(self, &block, error))
        return FALSE;
    guint32 found = block.read;
    if (block.is_there && found == self->moved_from)
        block.read = self->moved_to;
    if (bytes && block.is_there && !read_all(self, &block, bytes, error))
        return FALSE;
    if (block.is_there) {
        self->moved_from = found;
        self->moved_to = block.written;
    }
    if (block.is_there && found != block.written)
        return port_write(self->port,
                          (Place){self->place.bus, self->place.address + AT_READ * WORD},
                          block.written, error);
    g_usleep(IDLE_US);
    return TRUE;
}

static LinkStatus read_live(Link *link, GByteArray *bytes, guint timeout_ms, GError **error)
{
    (void)timeout_ms;
    return drain((RttLink *)link, bytes, error) ? LINK_OPEN : LINK_FAILED;
}

static LinkStatus read_saved(Link *link, GByteArray *bytes, guint timeout_ms, GError **error)
{
    const GByteArray *saved = ((RttLink *)link)->saved;
    (void)timeout_ms;
    (void)error;
    g_byte_array_append(bytes, saved->data, saved->len);
    return LINK_ENDED;
}

static void rtt_link_free(Link *link)
{
    g_byte_array_unref(((RttLink *)link)->saved);
    g_free(link);
}

/* What the ring holds is old. If it is full, so is what the agent has kept back, which follows as
 * soon as there is room. */
static gboolean drop_backlog(RttLink *self, GError **error)
{
    Block block;
    if (!await_block(self, &block, error) || !drain(self, NULL, error))
        return FALSE;
    for (guint looks = 0; is_full(&block) && looks < BACKLOG_LOOKS; looks++) {
        g_usleep(BACKLOG_US / BACKLOG_LOOKS);
        if (!drain(self, NULL, error))
            return FALSE;
    }
    return TRUE;
}

Link *rtt_link_open(Target *target, const Images *images, GError **error)
{
    const Core *core = &g_array_index(target->cores, Core, 0);
    if (!rtt_check_images(images, error))
        return NULL;
    if (!core->kind->has_live_memory) {
        (void)fail(error, "the memory of this chip cannot be read while it runs.\nSend the agent's "
                          "stream over a UART, or use --from gdb: with --at-end.");
        return NULL;
    }
    RttLink *self = g_new(RttLink, 1);
    *self = (RttLink){{.read = read_live, .free = rtt_link_free, .is_in_ram = TRUE},
                      target->port,
                      target->transcript,
                      core_place(core, rtt_find(images)),
                      .saved = g_byte_array_new()};
    g_autoptr(Link) link = &self->link;
    return drop_backlog(self, error) ? g_steal_pointer(&link) : NULL;
}

gboolean rtt_link_freeze(Link *link, gboolean *was_full, GError **error)
{
    RttLink *self = (RttLink *)link;
    Block block;
    if (!await_block(self, &block, error))
        return FALSE;
    *was_full = is_full(&block);
    link->read = read_saved;
    link->is_saved = TRUE;
    return read_all(self, &block, self->saved, error);
}
