#include "capture/swo_lock.h"

/* Roughly in bits of surprise, had the bytes been random. */
enum { CREDIT_KNOWN_HEADER = 2, CREDIT_SAMPLE = 8, CREDIT_SAME_REGION = 8, CONVINCING = 56 };
/* These only choose among ways that convince. */
enum { BONUS_IN_IMAGE = 4, BONUS_OPENING = 8 };
enum { FIRST_PACKET_WITHIN = 256, LEAST_SOUND_FRAMES = 3, LONGEST_SOURCE_PACKET = 5 };

static ItmPacket read_framed(SwoLock *self, Cursor *bytes)
{
    for (;;) {
        Cursor held = cursor_over(self->bytes + self->used, self->count - self->used);
        ItmPacket packet = itm_read(&held);
        guint left = (guint)cursor_left(&held);
        self->used = self->count - left;
        if (packet.kind != ITM_SHORT)
            return packet;
        memmove(self->bytes, held.at, left);
        self->count = left;
        TpiuResult result = tpiu_read(&self->tpiu, bytes, self->bytes, &self->count);
        self->used = MIN(self->unwanted, self->count);
        self->unwanted -= self->used;
        if (result != TPIU_SOUND)
            return (ItmPacket){result == TPIU_SHORT ? ITM_SHORT : ITM_MALFORMED};
    }
}

ItmPacket swo_lock_read(SwoLock *self, Cursor *bytes)
{
    return self->is_framed ? read_framed(self, bytes) : itm_read(bytes);
}

typedef struct {
    Cursor window;
    const Images *images;
    gboolean is_whole;
    SwoLock best;
    guint best_offset, best_score;
} Search;

typedef struct {
    guint credit, bonus;
    guint64 headers[(G_MAXUINT8 + 1) / 64]; /* a bit for each that has come */
    guint64 last_region;                    /* plus one */
    ItmKind last_kind;
} Merit;

/* A loop's samples at the wrong baud rate repeat too, and often pass for the other kinds. */
static gboolean is_telling(const ItmPacket *packet)
{
    if (packet->kind == ITM_SOFTWARE)
        return !(packet->header >> ITM_PORT_SHIFT) && g_ascii_isprint((char)packet->value);
    return packet->kind >= ITM_SLEEP && packet->kind <= ITM_WRAP;
}

static void weigh(Merit *self, const ItmPacket *packet, const Images *images)
{
    guint64 bit = G_GUINT64_CONSTANT(1) << packet->header % 64;
    if (packet->kind == ITM_SAMPLE) {
        guint64 region = (packet->value >> REGION_SHIFT) + 1;
        self->credit += CREDIT_SAMPLE + (region == self->last_region ? CREDIT_SAME_REGION : 0U) +
                        (self->last_kind == ITM_SYNC ? CONVINCING : 0U);
        self->bonus += images_find(images, packet->value) ? BONUS_IN_IMAGE : 0;
        self->last_region = region;
    } else if (self->headers[packet->header / 64] & bit && is_telling(packet)) {
        self->credit += packet->kind == ITM_SLEEP ? CREDIT_SAMPLE : CREDIT_KNOWN_HEADER;
    }
    self->headers[packet->header / 64] |= bit;
    self->last_kind = packet->kind;
}

static Cursor part_from(Cursor bytes, guint offset, gsize most)
{
    cursor_take(&bytes, offset);
    return cursor_over(bytes.at, MIN(cursor_left(&bytes), most));
}

static void try_way(Search *self, SwoLock way, guint offset)
{
    SwoLock lock = way;
    Merit merit = {0};
    Cursor in = part_from(self->window, offset, FIRST_PACKET_WITHIN);
    ItmPacket packet = swo_lock_read(&lock, &in);
    if (packet.kind <= ITM_MALFORMED)
        return;
    for (in.end = self->window.end; packet.kind > ITM_MALFORMED; packet = swo_lock_read(&lock, &in))
        weigh(&merit, &packet, self->images);
    gboolean is_flawless = self->is_whole && offset + way.unwanted == 0 && packet.kind == ITM_SHORT;
    guint score = 1 + merit.credit + merit.bonus + lock.tpiu.openings * BONUS_OPENING;
    if ((merit.credit < CONVINCING && !is_flawless) || score <= self->best_score)
        return;
    /* Frames that have slipped soon show an ID that these did not have. */
    memcpy(way.tpiu.ids, lock.tpiu.ids, sizeof way.tpiu.ids);
    way.tpiu.id_count = lock.tpiu.id_count;
    way.tpiu.knows_all = lock.tpiu.id_count > way.tpiu.wanted;
    self->best = way;
    self->best_offset = offset;
    self->best_score = score;
}

/* Also gives how many streams the first of them name. */
static gboolean could_be_frames(const Search *self, guint offset, guint *named)
{
    Cursor in = part_from(self->window, offset, FIRST_PACKET_WITHIN);
    Tpiu tpiu = {.current = TPIU_NO_STREAM};
    TpiuResult result = TPIU_SOUND;
    guint frames = 0;
    for (guint8 bytes[TPIU_FRAME_BYTES]; result == TPIU_SOUND; frames++)
        result = tpiu_read(&tpiu, &in, bytes, &(guint){0});
    *named = tpiu.id_count;
    return result != TPIU_MALFORMED || frames > LEAST_SOUND_FRAMES;
}

/* The bytes before the first ID may belong to any stream. */
static void try_frames(Search *self, guint offset)
{
    guint named = 0;
    if (!could_be_frames(self, offset, &named))
        return;
    for (guint stream = 0; stream < MAX(named, 1); stream++) {
        for (guint unwanted = 0; unwanted < LONGEST_SOURCE_PACKET; unwanted++) {
            if (named)
                try_way(self, (SwoLock){TRUE, {stream, TPIU_NO_STREAM}, unwanted}, offset);
            try_way(self, (SwoLock){TRUE, {stream, stream}, unwanted}, offset);
        }
    }
}

gboolean swo_lock_find(SwoLock *self, Cursor *bytes, const Images *images, gboolean is_whole)
{
    Search search = {part_from(*bytes, 0, LOCK_WINDOW_BYTES), images, is_whole};
    guint offsets = (guint)MIN(cursor_left(bytes), TPIU_FRAME_BYTES);
    for (guint offset = 0; offset < offsets; offset++) {
        try_way(&search, (SwoLock){0}, offset);
        try_frames(&search, offset);
    }
    *self = search.best;
    cursor_take(bytes, search.best_score ? search.best_offset : offsets);
    return search.best_score != 0;
}
