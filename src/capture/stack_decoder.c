#include "capture/stack_decoder.h"

enum { CALL_DISTANCE = 5 }; /* from a site's halfword to its return address, Thumb bit included */

/* Bits come lowest first, and a sample ends on a whole byte. */
typedef struct {
    Cursor *in;
    guint64 bits;
    guint count;
} Bits;

static guint32 take_bits(Bits *self, guint count)
{
    for (; self->count < count; self->count += 8)
        self->bits |= cursor_fixed(self->in, 1) << self->count;
    guint32 value = (guint32)(self->bits & ((1ULL << count) - 1));
    self->bits >>= count;
    self->count -= count;
    return value;
}

static guint32 take_number(Bits *self, guint order, gboolean *flag)
{
    guint digits = order;
    while (!take_bits(self, 1) && !self->in->overrun)
        self->in->overrun |= ++digits > 16;
    guint32 value = take_bits(self, digits) + (1U << digits) - (1U << order);
    *flag = (gboolean)take_bits(self, 1);
    return value;
}

void stack_decoder_reset(StackDecoder *self, const Restatement *restatement)
{
    guint32 sites = WIRE_SITE_CODE;
    for (guint i = 0; i < restatement->code_count; i++)
        sites += restatement->code[i].bytes / 2;
    *self = (StackDecoder){.restatement = restatement, .site_bits = g_bit_storage(sites - 1)};
}

static guint32 take_missed_token(StackDecoder *self, Bits *bits)
{
    gboolean is_end = FALSE;
    guint32 gap = take_number(bits, WIRE_GAP_ORDER, &is_end);
    bits->in->overrun |= gap > WIRE_TOKEN_MAX_GAP;
    guint32 *recent = self->predictor.recent_site;
    guint32 site = take_bits(bits, 1) ? take_bits(bits, self->site_bits)
                                      : recent[take_bits(bits, WIRE_CACHE_BITS)];
    recent[wire_hash(site, WIRE_CACHE_BITS)] = site;
    return site << WIRE_TOKEN_SITE_SHIFT | (is_end ? WIRE_TOKEN_END : 0) | gap;
}

/* A pointer's value is left relative to its own slot. */
static Clue clue_from_site(const StackDecoder *self, guint32 site)
{
    if (site == WIRE_SITE_EXCEPTION_RETURN)
        return (Clue){.kind = CLUE_EXCEPTION_RETURN};
    if (site >= WIRE_SITE_POINTER && site < WIRE_SITE_CODE)
        return (Clue){.kind = CLUE_POINTER, .value = site - WIRE_SITE_POINTER};
    guint32 index = site - WIRE_SITE_CODE;
    for (guint i = 0; site != WIRE_SITE_NONE && i < self->restatement->code_count; i++) {
        const CodeRange *range = &self->restatement->code[i];
        if (index < range->bytes / 2)
            return (Clue){.kind = CLUE_RETURN, .value = range->start + 2 * index + CALL_DISTANCE};
        index -= range->bytes / 2;
    }
    return (Clue){.kind = CLUE_NONE};
}

/* Leaves each clue's `slot` as its depth in words below the top. */
static void take_tokens(StackDecoder *self, Bits *bits, Evidence *evidence, GArray *clues)
{
    guint32 *guess = self->predictor.guess[0];
    guint32 depth = 0;
    while (!bits->in->overrun) {
        gboolean missed = FALSE;
        for (gint64 run = take_number(bits, WIRE_RUN_ORDER, &missed); run >= 0; run--) {
            guint32 token = guess[0];
            if (run == 0) {
                token = missed ? take_missed_token(self, bits) : guess[1];
                guess[1] = guess[0];
                guess[0] = token;
            }
            Clue clue = clue_from_site(self, token >> WIRE_TOKEN_SITE_SHIFT);
            clue.slot = depth += (token & WIRE_TOKEN_MAX_GAP) + 1;
            bits->in->overrun |= token == 0 || depth > WIRE_MAX_SCAN_WORDS + 1;
            if (bits->in->overrun || (token & WIRE_TOKEN_END)) {
                evidence->words = depth - 1;
                evidence->link_register = (Clue){.kind = clue.kind, .value = clue.value};
                return;
            }
            if (clue.kind != CLUE_NONE)
                g_array_append_val(clues, clue);
            guess = self->predictor.guess[wire_next_set(token, 4 * depth)];
        }
    }
}

void stack_decoder_read(StackDecoder *self, Cursor *in, Evidence *evidence, GArray *clues)
{
    Bits bits = {.in = in};
    guint first = clues->len;
    *evidence = (Evidence){.has_pointers = self->restatement->settings.detail ==
                                           MCUPERF_STACKS_AND_FRAME_POINTERS};
    take_tokens(self, &bits, evidence, clues);
    gboolean unused = FALSE;
    if (evidence->has_pointers)
        evidence->frame_pointer = clue_from_site(self, take_number(&bits, WIRE_GAP_ORDER, &unused));
    evidence->reaches_top = !take_bits(&bits, 1);
    if (!evidence->reaches_top && take_bits(&bits, 1)) { /* abandoned */
        evidence->words = 0;
        g_array_set_size(clues, first);
    }

    evidence->clue_count = clues->len - first;
    for (guint i = first; i < clues->len; i++) {
        Clue *clue = &g_array_index(clues, Clue, i);
        clue->slot = evidence->words - clue->slot;
        if (clue->kind == CLUE_POINTER)
            clue->value += clue->slot;
    }
}
