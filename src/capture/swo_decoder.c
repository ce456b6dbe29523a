#include "capture/swo_decoder.h"

#include "capture/console.h"
#include "capture/swo_lock.h"
#include "util/error.h"
#include "util/text.h"

/* Damage shows only some way after it, and so does a packet's time, so packets are held back. */
enum { HELD_PACKETS = 16, NEAR_A_GAP = 3 };
enum { RARE_REGION = 8, RARE_HEADER = 256, COUNTS_A_WRAP = 256, SUSPECT_PERCENT = 10 };
#define NEEDS "Sampling needs PCSAMPLENA and CYCCNTENA in DWT_CTRL, and TXENA in ITM_TCR."

typedef struct {
    ItmPacket packet;
    guint64 time;
} Held;

typedef struct {
    guint64 now;
    Timing timing;
    gboolean has_low, has_high;
    guint64 low, high; /* of the global clock */
} Stamps;

struct SwoDecoder {
    const Images *images;
    EventSink *sink;
    SwoTotals totals;
    GByteArray *input;
    SwoLock lock;
    gboolean is_locked;
    guint64 gap_bytes; /* since it last was */
    Tpiu streams;      /* as they were then */

    /* Packets are numbered as they are read. */
    Held held[HELD_PACKETS];
    guint64 read, yielded, stamped;
    guint64 trusted_from; /* those before it come just after a gap */
    guint64 pcs, regions[G_MAXUINT8 + 1], headers[G_MAXUINT8 + 1];

    Stamps stamps;
    Event sample;              /* keeps the context */
    gboolean follows_overflow; /* there has been no sample since the last */
    guint64 page;
    Console console;
};

static gboolean emit(const SwoDecoder *self, const Event *event, GError **error)
{
    return self->sink->take(self->sink, event, error);
}

static gboolean lose(const SwoDecoder *self, LossCause cause, guint64 weight, GError **error)
{
    return emit(self, &(Event){EVENT_LOSS, .loss = {self->sample.sample.time, cause, weight}},
                error);
}

static void forget_context(SwoDecoder *self)
{
    self->sample.sample.how.context = (Context){.task = TASK_UNKNOWN};
}

static inline gboolean is_usual(const SwoDecoder *self, const ItmPacket *sample)
{
    if (sample->kind != ITM_SAMPLE)
        return self->headers[sample->header] * RARE_REGION >= self->pcs;
    return self->regions[sample->value >> REGION_SHIFT] * RARE_REGION >= self->pcs ||
           images_find(self->images, sample->value);
}

/* Bytes that go missing from a PC pull the next packet's into it, and the rest of that one then
 * looks like packets of some odd kind. */
static gboolean is_spliced(const SwoDecoder *self, const ItmPacket *sample, gboolean ends_in_gap)
{
    if (is_usual(self, sample))
        return FALSE;
    if (self->yielded <= self->trusted_from ||
        (ends_in_gap && self->read - self->yielded < NEAR_A_GAP))
        return TRUE;
    const ItmPacket *next = &self->held[self->yielded % HELD_PACKETS].packet;
    return self->yielded < self->read && next->kind >= ITM_SOFTWARE &&
           (self->headers[next->header] - 1) * RARE_HEADER < self->read;
}

/* A sample can wait out an overflow in the DWT, and then be sent after a later exception's packet.
 */
static gboolean take_sample(SwoDecoder *self, const ItmPacket *packet, GError **error)
{
    self->totals.samples++;
    self->sample.sample.how.state = packet->kind == ITM_SAMPLE  ? STATE_RUNNING
                                    : packet->kind == ITM_SLEEP ? STATE_ASLEEP
                                                                : STATE_SECURE;
    if (packet->kind == ITM_SAMPLE)
        self->sample.sample.pc = packet->value;
    self->sample.sample.how.timing = self->stamps.timing;
    if (!self->follows_overflow)
        return emit(self, &self->sample, error);
    self->follows_overflow = FALSE;
    Event stale = self->sample;
    stale.sample.how.context = (Context){.task = TASK_UNKNOWN};
    return emit(self, &stale, error);
}

static void take_exception(SwoDecoder *self, guint64 value)
{
    ExceptionStep step = (ExceptionStep)(value >> ITM_STEP_SHIFT);
    self->totals.exception_entries += step == EXCEPTION_ENTERED;
    self->sample.sample.how.context = step == EXCEPTION_LEFT
                                          ? (Context){.task = TASK_CHANGING}
                                          : (Context){.interrupt = value & ITM_EXCEPTION_NUMBER};
}

static gboolean emit_line(const SwoDecoder *self, GString *line, GError **error)
{
    if (!line)
        return TRUE;
    Event event = {EVENT_TEXT, .text = {self->sample.sample.time, line->str, line->len}};
    gboolean done = emit(self, &event, error);
    g_string_free(line, TRUE);
    return done;
}

/* Text that is written a word at a time is padded with zeroes. */
static gboolean take_software(SwoDecoder *self, const ItmPacket *packet, GError **error)
{
    if (self->page || packet->header >> ITM_PORT_SHIFT) {
        self->totals.unshown_bytes += packet->payload_bytes;
        return TRUE;
    }
    for (guint64 rest = packet->value; rest; rest >>= 8) {
        guint8 byte = (guint8)rest;
        Cursor text = cursor_over(&byte, 1);
        if (!emit_line(self, console_take(&self->console, &text), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean yield_oldest(SwoDecoder *self, gboolean ends_in_gap, GError **error)
{
    const Held *held = &self->held[self->yielded++ % HELD_PACKETS];
    const ItmPacket *packet = &held->packet;
    self->sample.sample.time = held->time;
    switch (packet->kind) {
    case ITM_SAMPLE:
    case ITM_SLEEP:
    case ITM_FORBIDDEN:
        if (!is_spliced(self, packet, ends_in_gap))
            return take_sample(self, packet, error);
        forget_context(self);
        return lose(self, LOST_ON_LINK, 1, error);
    case ITM_OVERFLOW:
        self->totals.overflows++;
        self->follows_overflow = TRUE;
        forget_context(self);
        return lose(self, LOST_BY_OVERFLOW, 1, error);
    case ITM_EXCEPTION:
        take_exception(self, packet->value);
        return TRUE;
    case ITM_WRAP:
        for (guint i = 0; i < DWT_COUNTERS; i++)
            self->totals.wraps[i] += packet->value >> i & 1;
        return TRUE;
    case ITM_SOFTWARE:
        return take_software(self, packet, error);
    case ITM_PAGE:
    case ITM_SYNC: /* its value is 0 */
        self->page = packet->value;
        return TRUE;
    default:
        return TRUE;
    }
}

/* Gives the ticks since the last global stamp. A short one has only the bits that have changed. */
static guint64 follow_global(Stamps *self, const ItmPacket *packet)
{
    const guint64 all = (1U << ITM_GLOBAL_LOW_BITS) - 1;
    if (packet->kind == ITM_GLOBAL_HIGH) {
        guint64 turns =
            self->has_high && packet->value > self->high ? packet->value - self->high : 0;
        self->high = packet->value;
        self->has_high = TRUE;
        return turns << ITM_GLOBAL_LOW_BITS;
    }
    guint64 given = ((1U << 7 * packet->payload_bytes) - 1) & all;
    guint64 low = (self->low & ~given) | (packet->value & given);
    guint64 ticks = self->has_low ? (low - self->low) & all : 0;
    self->high += self->has_low && low < self->low;
    self->has_low |= given == all;
    self->low = low;
    return ticks;
}

/* The two kinds count different clocks. Local stamps are the finer, so they prevail. */
static void take_stamp(SwoDecoder *self, const ItmPacket *packet)
{
    Stamps *stamps = &self->stamps;
    self->totals.stamps++;
    if (packet->kind == ITM_LOCAL_TIME) {
        stamps->now += packet->value;
        stamps->timing = TIME_EXACT;
    } else if (stamps->timing != TIME_EXACT) {
        stamps->now += follow_global(stamps, packet);
        stamps->timing = TIME_INTERPOLATED;
    } else {
        return;
    }
    for (guint64 i = MAX(self->stamped, self->yielded); i < self->read; i++)
        self->held[i % HELD_PACKETS].time = stamps->now;
    self->stamped = self->read;
}

static gboolean hold(SwoDecoder *self, ItmPacket packet, GError **error)
{
    if (self->read - self->yielded == HELD_PACKETS && !yield_oldest(self, FALSE, error))
        return FALSE;
    self->held[self->read++ % HELD_PACKETS] = (Held){packet, self->stamps.now};
    self->headers[packet.header]++;
    if (packet.kind == ITM_SAMPLE) {
        self->pcs++;
        self->regions[packet.value >> REGION_SHIFT]++;
    } else if (packet.kind >= ITM_LOCAL_TIME && packet.kind <= ITM_GLOBAL_HIGH) {
        take_stamp(self, &packet);
    }
    return TRUE;
}

/* Frames that have slipped go on giving packets for a while, with wrong bits. */
static gboolean unlock(SwoDecoder *self, gboolean ends_in_gap, GError **error)
{
    guint64 spoiled = 0;
    if (ends_in_gap && self->lock.is_framed)
        while (self->yielded < self->read)
            spoiled += self->held[self->yielded++ % HELD_PACKETS].packet.kind == ITM_SAMPLE;
    while (self->yielded < self->read)
        if (!yield_oldest(self, ends_in_gap, error))
            return FALSE;
    if (self->is_locked)
        self->streams = self->lock.tpiu;
    self->is_locked = FALSE;
    forget_context(self);
    return !spoiled || lose(self, LOST_ON_LINK, spoiled, error);
}

static void note_gap(SwoDecoder *self, gsize bytes)
{
    self->gap_bytes += bytes;
    self->totals.undecoded_bytes += bytes;
}

/* A gap is taken to have had as many samples to a byte as the rest. */
static gboolean end_gap(SwoDecoder *self, const Cursor *rest, GError **error)
{
    SwoTotals *totals = &self->totals;
    guint64 gap = self->gap_bytes;
    self->gap_bytes = 0;
    if (!gap)
        return TRUE;
    self->trusted_from = self->read + NEAR_A_GAP;
    if (gap < TPIU_FRAME_BYTES && gap + cursor_left(rest) == totals->bytes)
        totals->undecoded_bytes -= gap; /* the capture began within a packet or a frame */
    if (!totals->samples)
        return TRUE;
    double decoded = (double)(totals->bytes - cursor_left(rest) - totals->undecoded_bytes);
    return lose(self, LOST_ON_LINK,
                MAX((guint64)((double)gap * (double)totals->samples / decoded), 1), error);
}

static gboolean seek(SwoDecoder *self, Cursor *in, GError **error)
{
    gsize had = cursor_left(in);
    gboolean is_whole = had == self->totals.bytes && had < LOCK_WINDOW_BYTES;
    self->is_locked = swo_lock_find(&self->lock, in, self->images, is_whole);
    note_gap(self, had - cursor_left(in));
    return !self->is_locked || end_gap(self, in, error);
}

static gboolean follow(SwoDecoder *self, Cursor *in, GError **error)
{
    for (;;) {
        ItmPacket packet = swo_lock_read(&self->lock, in);
        if (packet.kind == ITM_SHORT)
            return TRUE;
        if (packet.kind == ITM_MALFORMED) {
            note_gap(self, 1);
            return unlock(self, TRUE, error);
        }
        if (!hold(self, packet, error))
            return FALSE;
    }
}

static gboolean decode(SwoDecoder *self, gsize least_to_seek, GError **error)
{
    Cursor in = cursor_over(self->input->data, self->input->len);
    gboolean works = !self->is_locked || follow(self, &in, error);
    while (works && !self->is_locked && cursor_left(&in) >= least_to_seek)
        works = seek(self, &in, error) && (!self->is_locked || follow(self, &in, error));
    g_byte_array_remove_range(self->input, 0, self->input->len - (guint)cursor_left(&in));
    return works;
}

gboolean swo_decoder_feed(SwoDecoder *self, const guint8 *bytes, gsize size, GError **error)
{
    self->totals.bytes += size;
    g_byte_array_append(self->input, bytes, (guint)size);
    return decode(self, LOCK_WINDOW_BYTES, error);
}

gboolean swo_decoder_flush(SwoDecoder *self, GError **error)
{
    gboolean works = decode(self, 1, error) && unlock(self, FALSE, error) &&
                     end_gap(self, &(Cursor){0}, error) &&
                     emit_line(self, console_finish(&self->console), error);
    g_byte_array_set_size(self->input, 0);
    self->trusted_from = self->read + NEAR_A_GAP;
    return works;
}

void swo_decoder_count_garbled(SwoDecoder *self, guint64 size)
{
    self->totals.bytes += size;
    self->totals.undecoded_bytes += size;
}

const SwoTotals *swo_decoder_totals(const SwoDecoder *self)
{
    return &self->totals;
}

static void list_count(GString *list, guint64 count, const char *what)
{
    if (count)
        g_string_append_printf(list, "%s%s %s", list->len ? ", " : "", what, grouped(count).text);
}

static gboolean tell(const SwoDecoder *self, const char *opening, const char *rest, GError **error)
{
    g_autofree char *text = g_strconcat(opening, rest, ".", NULL);
    return !*rest || emit(self, &(Event){EVENT_NOTICE, .notice = text}, error);
}

static gboolean tell_streams(const SwoDecoder *self, GError **error)
{
    const Tpiu *tpiu = &self->streams;
    if (tpiu->id_count < 2 || tpiu->wanted >= tpiu->id_count)
        return TRUE;
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "%u, and passed over", tpiu->ids[tpiu->wanted]);
    for (guint i = 0, listed = 0; i < tpiu->id_count; i++)
        if (i != tpiu->wanted)
            g_string_append_printf(text, "%s %u", listed++ ? " and" : "", tpiu->ids[i]);
    return tell(self, "the trace has several streams. Read the one with ID ", text->str, error);
}

static gboolean tell_totals(const SwoDecoder *self, GError **error)
{
    static const char *const counters[] = {[DWT_CPI] = "extra cycles of instructions",
                                           [DWT_EXC] = "cycles to enter and leave exceptions",
                                           [DWT_SLEEP] = "cycles asleep",
                                           [DWT_LSU] = "extra cycles of loads and stores",
                                           [DWT_FOLD] = "folded instructions"};
    const SwoTotals *totals = &self->totals;
    g_autoptr(GString) others = g_string_new("");
    g_autoptr(GString) counts = g_string_new("");
    list_count(others, totals->overflows, "overflows");
    list_count(others, totals->exception_entries, "entries into exceptions");
    list_count(others, totals->stamps, "time stamps");
    list_count(others, totals->unshown_bytes + self->console.noise_bytes,
               "bytes from the firmware that are not text on port 0");
    for (guint i = 0; i < G_N_ELEMENTS(counters); i++)
        list_count(counts, totals->wraps[i] * COUNTS_A_WRAP, counters[i]);
    list_count(counts, totals->wraps[DWT_POST], "periods of the cycle timer");
    return tell_streams(self, error) && tell(self, "also in the trace: ", others->str, error) &&
           tell(self, "the DWT counted at least: ", counts->str, error);
}

gboolean swo_decoder_conclude(SwoDecoder *self, const char *name, const char *advice,
                              GError **error)
{
    const SwoTotals *totals = &self->totals;
    double percent = 100 * (double)totals->undecoded_bytes / (double)MAX(totals->bytes, 1);
    g_autofree char *damage = g_strdup_printf("%.1f%% of the %s bytes from %s did not decode",
                                              percent, grouped(totals->bytes).text, name);
    if (percent >= SUSPECT_PERCENT) {
        g_autofree char *text =
            g_strdup_printf("%s, so the baud rate is probably wrong.\n%s", damage, advice);
        return totals->samples
                   ? tell_totals(self, error) &&
                         emit(self, &(Event){EVENT_NOTICE, .notice = text}, error)
                   : fail(error,
                          "no samples: %s\nIf the rate is right, the trace has no PC. " NEEDS,
                          text);
    }
    if (!tell_totals(self, error))
        return FALSE;
    if (totals->samples)
        return !totals->undecoded_bytes || tell(self, "", damage, error);
    if (totals->overflows)
        return fail(error, "no samples: other packets crowd them out of the line.\nTrace no "
                           "exceptions, as --tasks does, or use a higher baud rate.");
    if (!totals->bytes)
        return fail(error, "no samples: nothing came from %s.", name);
    return fail(error,
                "no samples: %s, and the rest has no PC.\n" NEEDS
                " If they are set, the baud rate is wrong.",
                damage);
}

SwoDecoder *swo_decoder_new(const Images *images, EventSink *sink)
{
    SwoDecoder *self = g_new0(SwoDecoder, 1);
    self->images = images;
    self->sink = sink;
    self->input = g_byte_array_new();
    self->sample = (Event){EVENT_SAMPLE, .sample.how.weight = 1};
    self->console.line = g_string_new("");
    forget_context(self);
    return self;
}

void swo_decoder_free(SwoDecoder *self)
{
    g_byte_array_unref(self->input);
    g_string_free(self->console.line, TRUE);
    g_free(self);
}
