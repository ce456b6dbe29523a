/* The other end of agent/core/stack.c: runs the same predictor to get each sample's evidence. */
#pragma once

#include "capture/restatement.h"
#include "core/wire.h"

typedef struct {
    const Restatement *restatement;
    guint site_bits;
    wire_predictor_t predictor;
} StackDecoder;

/* `restatement` must stay as it is until the next reset. */
void stack_decoder_reset(StackDecoder *decoder, const Restatement *restatement);

/* Reads one sample's evidence. Its clues are appended to `clues`, and evidence->clues is left for
 * the caller to set. If it is malformed, `in` is left overrun. */
void stack_decoder_read(StackDecoder *decoder, Cursor *in, Evidence *evidence, GArray *clues);
