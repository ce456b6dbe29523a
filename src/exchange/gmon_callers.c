#include "exchange/gmon_callers.h"

#include "recording/event.h"
#include "unwind/code.h"

enum { COARSEST_ROUNDING = 8 };

/* NULL if we cannot decode its calls. */
static const Architecture *architecture_in(const Image *image)
{
    CpuFamily cpu = cpu_of_machine(image->names->machine, symbols_mark_only_thumb(image->symbols));
    return image->names->address_bytes == 4 ? architecture_of(cpu) : NULL;
}

/* The file does not say it, so this is the most that fits all arcs. */
static guint64 rounding_of(const GArray *arcs, guint64 base)
{
    guint64 bits = COARSEST_ROUNDING;
    for (guint i = 0; i < arcs->len; i++)
        bits |= g_array_index(arcs, Arc, i).from - base;
    return bits & -bits;
}

static guint64 find_call(Code *code, const Arc *arc, guint64 rounding, guint step)
{
    const Function *callee = code_site(code, arc->to)->function;
    const CodeSite *found = NULL;
    for (guint64 offset = 0; callee && offset < rounding; offset += step) {
        const CodeSite *call = code_call_before(code, arc->from + offset);
        if (!call || !call->function || code_reach(code, call, callee) != REACH_POSSIBLE)
            continue;
        if (found && found->function != call->function)
            return NO_ADDRESS;
        found = found ? found : call;
    }
    return found ? found->address : arc->from;
}

void gmon_find_callers(const Images *images, guint64 base, GArray *arcs)
{
    const Architecture *architecture =
        images->all->len && arcs->len ? architecture_in(images->all->pdata[0]) : NULL;
    if (!architecture)
        return;
    Code *code = code_new(architecture, images);
    guint64 rounding = rounding_of(arcs, base);
    for (guint i = 0; i < arcs->len; i++) {
        Arc *arc = &g_array_index(arcs, Arc, i);
        arc->from = find_call(code, arc, rounding, architecture->step);
    }
    code_free(code);
}
