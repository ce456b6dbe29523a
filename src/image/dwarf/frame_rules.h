/* Frame rules from .debug_frame and .eh_frame: where, at each address, a function keeps its
 * caller's state. */
#pragma once

#include "image/symbols.h"

typedef enum {
    SAVED_IN_PLACE,  /* the register still holds it */
    SAVED_ON_STACK,  /* at `offset` from the frame's address */
    SAVED_NOWHERE,   /* the table says that there is no such value */
    SAVED_OTHERWISE, /* in a way that we do not follow */
} SavedKind;

typedef struct {
    SavedKind kind;
    gint64 offset;
} Saved;

/* The frame's address, DWARF's CFA, is `base_register` plus `base_offset`. */
typedef struct {
    guint base_register;
    gint64 base_offset;
    Saved return_address, frame_pointer;
    /* The function has no rules of its own. That is right for one that has no frame, but assembly
     * has none whatever it does. */
    gboolean is_default;
} FrameRule;

typedef struct FrameRules FrameRules;

/* Rules can be in the file with the code, in the one with the names, or in both. All three must
 * outlive the result. */
FrameRules *frame_rules_new(Object *code, Object *names, const Symbols *symbols);
void frame_rules_free(FrameRules *rules);

/* `frame_pointer` is DWARF's number for that register. Returns FALSE if there is no rule, or the
 * frame's address is not a register plus a number. */
gboolean frame_rules_at(const FrameRules *rules, guint64 address, guint frame_pointer,
                        FrameRule *rule);
