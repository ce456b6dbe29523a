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
    gint64 seen_at;    /* when the block last was */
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

/* All of it is checked each time, so that nothing is written into other firmware. */
static gboolean read_block(RttLink *self, Block *block, GError **error)
{
    static const char id[WIRE_RTT_ID_BYTES] = WIRE_RTT_ID;
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, self->place, BLOCK_WORDS);
    *block = (Block){0};
    if (!port_run(self->port, batch, 0, error))
        return FALSE;
    if (!batch->fault) {
        const guint32 *words = batch_words(batch);
        *block = (Block){TRUE, words[AT_RING], words[AT_SIZE], words[AT_WRITTEN], words[AT_READ]};
        block->is_there = block->size <= MOST_RING_BYTES && block->written < block->size &&
                          block->read < block->size && block->ring % WORD == 0;
        for (guint i = 0; i < sizeof id; i++)
            block->is_there &= batch_byte(batch, i) == (guint8)id[i];
    }
    self->seen_at = block->is_there ? g_get_monotonic_time() : self->seen_at;
    if (g_get_monotonic_time() - self->seen_at < PATIENCE_US)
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

static gboolean is_full(const Block *block)
{
    return (block->written + 1) % block->size == block->read;
}

/* Appends the next piece and moves `block->read` past it, unless there is a fault. */
static gboolean read_piece(const RttLink *self, Block *block, GByteArray *bytes, GError **error)
{
    guint32 start = block->read;
    guint32 end =
        MIN(block->written >= start ? block->written : block->size, start + MOST_BATCH_BYTES);
    guint32 first = start / WORD * WORD;
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, (Place){self->place.bus, block->ring + first},
              (end - first + WORD - 1) / WORD);
    transcript_pause(self->transcript, TRUE);
    gboolean worked = port_run(self->port, batch, 2, error);
    transcript_pause(self->transcript, FALSE);
    if (!worked || batch->fault)
        return worked && fail(error, "the agent's ring at 0x%08x cannot be read: %s.", block->ring,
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

static gboolean drain(RttLink *self, GByteArray *bytes, GError **error)
{
    Block block;
    if (!read_block(self, &block, error))
        return FALSE;
    if (!block.is_there || block.read == block.written) {
        g_usleep(IDLE_US);
        return TRUE;
    }
    return read_all(self, &block, bytes, error) &&
           port_write(self->port, (Place){self->place.bus, self->place.address + AT_READ * WORD},
                      block.read, error);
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

static void ring_free(RttLink *self)
{
    g_byte_array_unref(self->saved);
    g_free(self);
}

static void rtt_link_free(Link *link)
{
    ring_free((RttLink *)link);
}

/* Waits for the firmware's start-up code to put the block there. Returns NULL on failure. */
static RttLink *open_ring(Target *target, const Images *images, Block *block, GError **error)
{
    const Core *core = &g_array_index(target->cores, Core, 0);
    RttLink *self = g_new(RttLink, 1);
    *self = (RttLink){{.read = read_live, .free = rtt_link_free, .is_in_ram = TRUE},
                      target->port,
                      target->transcript,
                      core_place(core, rtt_find(images)),
                      g_get_monotonic_time(),
                      g_byte_array_new()};
    gboolean worked =
        rtt_check_images(images, error) &&
        (core->kind->has_live_memory ||
         fail(error, "the memory of this chip cannot be read while it runs.\nSend the agent's "
                     "stream over a UART, or use --from gdb: with --at-end."));
    while (worked && (worked = read_block(self, block, error)) && !block->is_there)
        g_usleep(PATIENCE_US / 20);
    if (!worked)
        g_clear_pointer(&self, ring_free);
    return self;
}

/* A ring that is full has been so for a time that nobody knows. What it holds is old, and so is
 * what the agent has kept back, which follows as soon as there is room. */
Link *rtt_link_open(Target *target, const Images *images, GError **error)
{
    Block block;
    RttLink *self = rtt_check_images(images, error) && target_check_live(target, error)
                        ? open_ring(target, images, &block, error)
                        : NULL;
    gint64 until = self && is_full(&block) ? g_get_monotonic_time() + BACKLOG_US : 0;
    while (self && g_get_monotonic_time() < until)
        if (!drain(self, self->saved, error))
            g_clear_pointer(&self, ring_free);
    return (Link *)self;
}

Link *rtt_link_read_once(Target *target, const Images *images, gboolean *was_full, GError **error)
{
    Block block;
    RttLink *self = open_ring(target, images, &block, error);
    if (!self)
        return NULL;
    *was_full = is_full(&block);
    self->link.read = read_saved;
    self->link.is_saved = TRUE;
    if (!read_all(self, &block, self->saved, error))
        g_clear_pointer(&self, ring_free);
    return (Link *)self;
}
