#include "capture/stack_decoder.h"

/* Bits come highest first, and a sample ends on a whole byte. */
typedef struct {
    Cursor *in;
    guint64 bits;
    guint count;
} Bits;

static guint32 take_bits(Bits *self, guint count)
{
    for (; self->count < count; self->count += 8)
        self->bits = self->bits << 8 | cursor_fixed(self->in, 1);
    self->count -= count;
    return (guint32)(self->bits >> self->count & ((1ULL << count) - 1));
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
        sites += restatement->code[i].bytes >> restatement->port.code_shift;
    *self = (StackDecoder){.restatement = restatement, .site_bits = g_bit_storage(sites - 1)};
}

static guint32 take_missed_token(StackDecoder *self, Bits *bits, guint32 previous)
{
    gboolean is_end = FALSE;
    guint32 position = wire_position_after(previous) + take_number(bits, WIRE_GAP_ORDER, &is_end);
    guint32 *recent = self->predictor.recent_site;
    guint32 site = take_bits(bits, 1) ? recent[take_bits(bits, WIRE_CACHE_BITS)]
                                      : take_bits(bits, self->site_bits);
    recent[wire_cache_slot(site)] = site;
    return site << WIRE_TOKEN_SITE_SHIFT | (is_end ? WIRE_TOKEN_END : 0) |
           (position & WIRE_TOKEN_POSITION);
}

/* A pointer's value is left relative to its own slot. */
static Clue clue_from_site(const StackDecoder *self, guint32 site)
{
    if (site == WIRE_SITE_EXCEPTION_RETURN)
        return (Clue){.kind = CLUE_EXCEPTION_RETURN};
    if (site >= WIRE_SITE_POINTER && site < WIRE_SITE_CODE)
        return (Clue){.kind = CLUE_POINTER, .value = site - WIRE_SITE_POINTER};
    const AgentPort *port = &self->restatement->port;
    guint32 index = site - WIRE_SITE_CODE;
    for (guint i = 0; site != WIRE_SITE_NONE && i < self->restatement->code_count; i++) {
        const CodeRange *range = &self->restatement->code[i];
        if (index < range->bytes >> port->code_shift)
            return (Clue){.kind = CLUE_RETURN,
                          .value =
                              range->start + (index << port->code_shift) + port->call_distance};
        index -= range->bytes >> port->code_shift;
    }
    return (Clue){.kind = CLUE_NONE};
}

/* The tokens of one sample. */
typedef struct {
    Bits bits;
    guint32 previous;
    gboolean in_run;
    guint32 run;   /* first guesses still to take */
    gboolean flag; /* after the run: a miss, or after the end: extras */
} Tokens;

static guint32 take_token(StackDecoder *self, Tokens *tokens)
{
    guint32 *guess = wire_guesses_after(
        &self->predictor, wire_multiplier(self->restatement->periods), tokens->previous);
    if (!tokens->in_run)
        tokens->run = take_number(&tokens->bits, WIRE_RUN_ORDER, &tokens->flag);
    tokens->in_run = tokens->run > 0;
    if (tokens->in_run) {
        tokens->run--;
    } else {
        guint32 token =
            tokens->flag ? take_missed_token(self, &tokens->bits, tokens->previous) : guess[1];
        guess[1] = guess[0];
        guess[0] = token;
    }
    return tokens->previous = guess[0];
}

/* Leaves each clue's `slot` as its depth in words below the top, from 1. */
static void take_clues(StackDecoder *self, Tokens *tokens, Evidence *evidence, GArray *clues)
{
    Cursor *in = tokens->bits.in;
    guint first = clues->len;
    guint32 segment = 0;
    guint32 last_depth = 0;
    for (guint count = 0; !in->overrun; count++) {
        guint32 token = take_token(self, tokens);
        in->overrun |= token == 0 || count > 2 * WIRE_MAX_SCAN_WORDS;
        if (token == WIRE_TOKEN_NEXT_SEGMENT) {
            segment += WIRE_SEGMENT_WORDS;
        } else if (token == WIRE_TOKEN_ABANDON) {
            segment = last_depth = 0;
            g_array_set_size(clues, first);
        } else {
            Clue clue = clue_from_site(self, token >> WIRE_TOKEN_SITE_SHIFT);
            guint32 depth = segment + (token & WIRE_TOKEN_POSITION) + 1;
            in->overrun |= depth <= last_depth;
            last_depth = depth;
            if (token & WIRE_TOKEN_END) {
                evidence->words = depth - 1;
                evidence->link_register = clue;
                return;
            }
            clue.slot = depth;
            g_array_append_val(clues, clue);
        }
    }
}

void stack_decoder_read(StackDecoder *self, Cursor *in, Evidence *evidence, GArray *clues)
{
    Tokens tokens = {.bits.in = in};
    guint first = clues->len;
    *evidence = (Evidence){.has_pointers = self->restatement->settings.detail ==
                                           MCUPERF_STACKS_AND_FRAME_POINTERS,
                           .is_chain = self->restatement->port.sends_chains};
    take_clues(self, &tokens, evidence, clues);
    if (!tokens.in_run)
        tokens.run = take_number(&tokens.bits, WIRE_RUN_ORDER, &tokens.flag);
    in->overrun |= tokens.run != 0;
    guint32 extras = tokens.flag ? take_bits(&tokens.bits, WIRE_POINTER_BITS + 1) : 0;
    evidence->reaches_top = !(extras & 1);
    evidence->frame_pointer = clue_from_site(self, extras >> 1);

    evidence->clue_count = clues->len - first;
    for (guint i = first; i < clues->len; i++) {
        Clue *clue = &g_array_index(clues, Clue, i);
        clue->slot = evidence->words - clue->slot;
        if (clue->kind == CLUE_POINTER)
            clue->value += clue->slot;
    }
}
