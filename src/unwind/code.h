/* What the unwinder asks of the code: each instruction's frame, and where a call can lead.
 * Answers are worked out once and kept. */
#pragma once

#include "image/images.h"
#include "unwind/architecture.h"
#include "unwind/frame.h"

/* An instruction at which a function stands: where it was interrupted, or a call. */
typedef struct {
    guint64 address;
    const Function *function; /* NULL if it is in none */
    FrameShape shape;
    gboolean sets_sp;  /* to itself plus a constant */
    guint fp_register; /* Arm and Thumb code have different ones */
    gboolean is_direct_call;
    guint64 callee;
} CodeSite;

typedef struct Code Code;

/* `images` must outlive the result, which owns every CodeSite. */
Code *code_new(const Architecture *architecture, const Images *images);
void code_free(Code *code);

const CodeSite *code_site(Code *code, guint64 address);

/* The call that returns to `return_address`. NULL if the image shows that none does. */
const CodeSite *code_call_before(Code *code, guint64 return_address);

/* The call that led into the millicode at `site`, in the function that `call` led to; NULL unless
 * that is certain. Sets `depth` to what the millicode has taken from the stack so far. */
const CodeSite *code_millicode_caller(Code *code, const CodeSite *site, const CodeSite *call,
                                      gint32 *depth);

gboolean code_starts_function(Code *code, guint64 pointer);

/* Whether a table of vectors in the images makes `function`, which may be NULL, the handler. */
gboolean code_handles(Code *code, const Function *function, guint32 interrupt);

typedef enum {
    REACH_NEVER,
    REACH_UNLIKELY, /* only through a pointer, and the image takes no address that leads there */
    REACH_POSSIBLE,
} Reach;

/* Whether `call` can lead to `callee`, directly or through tail calls. A NULL `call` stands for a
 * jump through a pointer, such as an entry of the vector table. */
Reach code_reach(Code *code, const CodeSite *call, const Function *callee);
