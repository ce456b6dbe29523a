/* Xtensa Instruction Set Architecture Reference Manual: the Windowed Register Option, and its ABI.
 */
#include "capture/halt_xtensa.h"

#include "image/xtensa_abi.h"

enum { WORD = 4, PANE = 4, PS_EXCM = 1 << 4, PS_CALLINC_SHIFT = 16, STEP_SHIFT = 30 };
#define STEP_BITS 0xC0000000U

typedef struct {
    guint32 a0, sp;
    guint base;  /* of its window, in panes */
    guint older; /* panes that can still hold a caller's window; 0 once one was spilled */
} Frame;

static guint32 register_of(const Windows *windows, guint base, guint number)
{
    return windows->registers[(base * PANE + number) % windows->count];
}

/* Returns FALSE if the caller's registers were not read. */
static gboolean step_out(const Windows *windows, const Snapshot *snapshot, Frame *frame)
{
    guint panes = windows->count / PANE;
    guint step = frame->a0 >> STEP_SHIFT;
    guint base = (frame->base + panes - step) % panes;
    if (step <= frame->older && windows->start >> base & 1) {
        *frame = (Frame){register_of(windows, base, 0), register_of(windows, base, 1), base,
                         frame->older - step};
        return TRUE;
    }
    guint32 slot = (frame->sp - WINDOWS_SPILL_BYTES - snapshot->sp) / WORD;
    if (slot + 1 >= snapshot->count)
        return FALSE;
    guint32 below = frame->sp;
    *frame = (Frame){snapshot->words[slot], snapshot->words[slot + 1]};
    return frame->sp > below || !frame->a0;
}

static void add_return(GArray *clues, guint32 link, guint32 pc)
{
    Clue clue = {clues->len, CLUE_RETURN, (link & ~STEP_BITS) | (pc & STEP_BITS)};
    g_array_prepend_val(clues, clue);
}

Evidence windows_evidence(const Halted *halted, const Snapshot *snapshot, const Images *images,
                          GArray *clues)
{
    const Windows *windows = &halted->windows;
    guint32 pc = (guint32)halted->registers[ROLE_PC];
    guint32 status = (guint32)halted->registers[ROLE_STATUS];
    Frame frame = {register_of(windows, windows->base, 0), register_of(windows, windows->base, 1),
                   windows->base, windows->count / PANE - 1};
    g_array_set_size(clues, 0);
    /* An exception's vector, such as one that spills a window, has some other frame's registers. */
    gboolean is_sound = !(status & PS_EXCM);
    /* Until its ENTRY has run, a function has its caller's window. */
    if (is_sound && xtensa_is_at_entry(images_find(images, pc), pc)) {
        guint32 link = register_of(windows, windows->base, PANE * (status >> PS_CALLINC_SHIFT & 3));
        is_sound = link & STEP_BITS && status >> PS_CALLINC_SHIFT & 3;
        if (is_sound)
            add_return(clues, link, pc);
    }
    for (; is_sound && frame.a0 & STEP_BITS; is_sound = step_out(windows, snapshot, &frame))
        add_return(clues, frame.a0, pc);
    return (Evidence){.words = clues->len,
                      .reaches_top = is_sound && !frame.a0,
                      .is_chain = TRUE,
                      .clues = (const Clue *)(void *)clues->data,
                      .clue_count = clues->len};
}
