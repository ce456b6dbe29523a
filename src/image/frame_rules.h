/* Frame rules from .debug_frame: where, at each address, a function keeps its caller's state. */
#pragma once

#include "image/dwarf.h"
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
} FrameRule;

/* DWARF's numbers for the two registers that an unwinder follows. */
typedef struct {
    guint return_address, frame_pointer;
} FrameRegisters;

typedef struct FrameRules FrameRules;

/* `dwarf` may be NULL; else it must outlive the result. */
FrameRules *frame_rules_new(const Symbols *symbols, Dwarf *dwarf);
void frame_rules_free(FrameRules *rules);

/* Returns FALSE if there is no rule, or the frame's address is not a register plus a number. */
gboolean frame_rules_at(const FrameRules *rules, guint64 address, FrameRegisters registers,
                        FrameRule *rule);
