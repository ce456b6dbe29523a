/* What the unwinder asks of Thumb code: each instruction's frame, and where a call can lead.
 * Answers are worked out once and kept. */
#pragma once

#include "image/image.h"
#include "unwind/frame.h"

/* An instruction at which a function stands: where it was interrupted, or a call. */
typedef struct {
    guint64 address;
    const Function *function; /* NULL if it is in none */
    FrameShape shape;
    gboolean is_direct_call;
    guint64 callee;
} CodeSite;

typedef struct ThumbCode ThumbCode;

/* `images` must outlive the result, which owns every CodeSite. */
ThumbCode *thumb_code_new(const GPtrArray *images);
void thumb_code_free(ThumbCode *code);

const CodeSite *thumb_code_site(ThumbCode *code, guint64 address);

/* The call that returns to `return_address`. NULL if the image shows that none does. */
const CodeSite *thumb_code_call_before(ThumbCode *code, guint64 return_address);

typedef enum {
    REACH_NEVER,
    REACH_UNLIKELY, /* only through a pointer, and the image takes no address that leads there */
    REACH_POSSIBLE,
} Reach;

/* Whether `call` can lead to `callee`, directly or through tail calls. A NULL `call` stands for a
 * jump through a pointer, such as an entry of the vector table. */
Reach thumb_code_reach(ThumbCode *code, const CodeSite *call, const Function *callee);
