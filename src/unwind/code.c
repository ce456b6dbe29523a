#include "unwind/code.h"

#include "unwind/flow.h"
#include "unwind/millicode.h"
#include "unwind/unnamed.h"
#include "util/map.h"

struct Code {
    const Architecture *architecture;
    const Images *images;
    Map sites;    /* address -> CodeSite */
    Map calls;    /* return address -> a CodeSite in `sites`, or the map itself for none */
    Map flows;    /* function's start -> Flow */
    Map reaches;  /* callee's start, call's address -> Reach + 1 */
    Map handlers; /* function's start, interrupt -> 1 + whether it is the handler */
    Map unnamed;  /* Image -> Spans of Functions */
    GHashTable *pointed_at; /* the Functions that a pointer can lead to; NULL until needed */
};

Code *code_new(const Architecture *architecture, const Images *images)
{
    Code *self = g_new(Code, 1);
    for (guint i = 0; i < images->all->len && architecture->variant_for; i++) {
        const Architecture *variant =
            architecture->variant_for(((Image *)images->all->pdata[i])->code);
        architecture = variant ? variant : architecture;
    }
    *self = (Code){architecture, images};
    return self;
}

static void spans_free(gpointer spans)
{
    spans_clear(spans);
    g_free(spans);
}

void code_free(Code *self)
{
    map_clear(&self->sites, g_free);
    map_clear(&self->calls, NULL);
    map_clear(&self->flows, (GDestroyNotify)flow_free);
    map_clear(&self->reaches, NULL);
    map_clear(&self->handlers, NULL);
    map_clear(&self->unnamed, spans_free);
    g_clear_pointer(&self->pointed_at, g_hash_table_unref);
    g_free(self);
}

/* `image` may be NULL. */
static const Function *function_at(Code *self, const Image *image, guint64 address)
{
    const Function *function = image ? symbols_function_at(image->symbols, address) : NULL;
    if (function || !image || symbols_mark_data(image->symbols, address))
        return function;
    Spans *unnamed = map_get(&self->unnamed, (guintptr)image, 0);
    if (!unnamed) {
        unnamed = g_new(Spans, 1);
        *unnamed = unnamed_functions_find(self->architecture, image);
        map_add(&self->unnamed, (guintptr)image, 0, unnamed);
    }
    return spans_find(unnamed, address);
}

static const Flow *flow_of(Code *self, const Image *image, const Function *function)
{
    Flow *flow = map_get(&self->flows, function->start, (guintptr)function);
    if (!flow) {
        flow = flow_new(self->architecture, image, function);
        map_add(&self->flows, function->start, (guintptr)function, flow);
    }
    return flow;
}

static Kept kept_by_rule(Saved saved)
{
    if (saved.kind == SAVED_ON_STACK)
        return (Kept){KEPT_ON_STACK, (gint32)(0 - (guint64)saved.offset)};
    return (Kept){saved.kind == SAVED_IN_PLACE ? KEPT_IN_REGISTER : KEPT_NOWHERE, 0};
}

/* Assembly has the default rule whatever it does to the stack, so that one says nothing. */
static FrameShape shape_by_rule(const Code *self, Image *image, guint64 address)
{
    const Architecture *architecture = architecture_at(self->architecture, image, address);
    FrameRule rule;
    if (!frame_rules_at(image_frame_rules(image), address, architecture->fp, &rule) ||
        rule.is_default)
        return (FrameShape){0};
    gint32 depth = (gint32)rule.base_offset;
    return (FrameShape){
        .known = TRUE,
        .is_root = rule.return_address.kind == SAVED_NOWHERE,
        .sp_depth = rule.base_register == architecture->sp ? depth : DEPTH_UNKNOWN,
        .fp_depth = rule.base_register == architecture->fp ? depth : DEPTH_UNKNOWN,
        .return_address = kept_by_rule(rule.return_address),
        .callers_fp = kept_by_rule(rule.frame_pointer),
    };
}

/* A piece that was split off a function starts with that function's frame. */
static gboolean starts_with_frame(const Code *self, Image *image, const Function *function)
{
    FrameShape on_entry = shape_by_rule(self, image, function->start);
    return on_entry.known && on_entry.sp_depth != 0;
}

/* Where vectors are code, each leads on to a handler with the link register of what it interrupted.
 */
static gboolean is_vector(Code *self, const Image *image, const Flow *flow)
{
    for (guint i = 0; !flow->returns && i < flow->exits->len; i++) {
        guint32 address = g_array_index(flow->exits, Exit, i).address;
        const Function *next = function_at(self, image, address);
        if (next && next->start == address && flow_of(self, image, next)->is_handler)
            return TRUE;
    }
    return FALSE;
}

/* The instructions have the last word, and the rules answer where they cannot be followed. */
static FrameShape shape_at(Code *self, Image *image, const Function *function, guint64 address)
{
    FrameShape shape = shape_by_rule(self, image, address);
    if (!function)
        return shape;
    gboolean is_root = shape.is_root || function->start == image->names->entry;
    const Flow *flow = flow_of(self, image, function);
    if ((flow->undoes_frame || !starts_with_frame(self, image, function)) &&
        !image_bytes_at(image, address).overrun) {
        const FrameShape *shapes = flow->shapes;
        FrameShape found = shapes ? shapes[(address - function->start) / self->architecture->step]
                                  : (FrameShape){0};
        gboolean lost_track = found.sp_depth == DEPTH_UNKNOWN && found.fp_depth == DEPTH_UNKNOWN &&
                              found.return_address.kind == KEPT_ON_STACK;
        if (found.known && !lost_track)
            shape = found;
    }
    shape.is_root = is_root;
    shape.is_handler = flow->is_handler || is_vector(self, image, flow);
    shape.is_millicode = flow->is_millicode;
    return shape;
}

const CodeSite *code_site(Code *self, guint64 address)
{
    CodeSite *site = map_get(&self->sites, address, 0);
    if (site)
        return site;
    site = g_new0(CodeSite, 1);
    map_add(&self->sites, address, 0, site);
    site->address = address;
    Image *image = images_find(self->images, address);
    if (image) {
        Instruction instruction = architecture_decode(self->architecture, image, address);
        site->function = function_at(self, image, address);
        site->shape = shape_at(self, image, site->function, address);
        site->sets_sp = instruction.kind == OP_ADD && instruction.rd == self->architecture->sp;
        site->fp_register = architecture_at(self->architecture, image, address)->fp;
        /* A veneer can change the instruction set half way. */
        if (site->function &&
            architecture_at(self->architecture, image, site->function->start)->fp !=
                site->fp_register)
            site->shape.callers_fp.kind = KEPT_NOWHERE;
        site->is_direct_call = instruction.kind == OP_CALL && !image->code->is_unlinked;
        site->callee = instruction.target;
    }
    return site;
}

static gboolean is_on_a_path(Code *self, const Image *image, guint64 address)
{
    const Function *function = function_at(self, image, address);
    const FrameShape *shapes = function ? flow_of(self, image, function)->shapes : NULL;
    return shapes && shapes[(address - function->start) / self->architecture->step].known;
}

/* The end of one instruction and a short call can look like a long call, and the other way round.
 */
static const CodeSite *find_call_before(Code *self, guint64 end)
{
    const Architecture *architecture = self->architecture;
    guint64 last = end - architecture->step;
    const Image *image = images_find(self->images, last);
    if (!image ||
        image_bytes_at(image, last).overrun) /* the agent saw the call, though we cannot */
        return code_site(self, last);
    guint found = 0;
    for (guint size = architecture->step; size <= architecture->longest_call;
         size += architecture->step) {
        Instruction before = architecture_decode(architecture, image, end - size);
        if ((before.kind == OP_CALL || before.kind == OP_CALL_REGISTER) && before.size == size &&
            !symbols_mark_data(image->symbols, end - size) &&
            (!found || is_on_a_path(self, image, end - size)))
            found = size;
    }
    return found ? code_site(self, end - found) : NULL;
}

const CodeSite *code_call_before(Code *self, guint64 return_address)
{
    gconstpointer call = map_get(&self->calls, return_address, 0);
    if (!call) {
        call = find_call_before(self, return_address & ~(guint64)self->architecture->pointer_flags);
        call = call ? call : &self->calls;
        map_add(&self->calls, return_address, 0, (gpointer)call);
    }
    return call == &self->calls ? NULL : call;
}

gboolean code_starts_function(Code *self, guint64 pointer)
{
    const CodeSite *site = code_site(self, pointer & ~(guint64)self->architecture->pointer_flags);
    return site->function && site->function->start == site->address;
}

static gboolean has_vector(const Code *self, const Function *function, guint32 interrupt)
{
    const Image *image = images_find(self->images, function->start);
    guint32 linked = (guint32)object_linked_address(image->names, function->start);
    GArray *sections = image->code->sections;
    for (guint i = 0; i < sections->len; i++) {
        const Section *section = &g_array_index(sections, Section, i);
        if (section->loaded && self->architecture->has_vector(section, interrupt, linked))
            return TRUE;
    }
    return FALSE;
}

gboolean code_handles(Code *self, const Function *function, guint32 interrupt)
{
    if (!function || !self->architecture->has_vector)
        return FALSE;
    gint known = GPOINTER_TO_INT(map_get(&self->handlers, function->start, interrupt));
    if (!known) {
        known = has_vector(self, function, interrupt) + 1;
        map_add(&self->handlers, function->start, interrupt, GINT_TO_POINTER(known));
    }
    return known - 1;
}

/* Adds the function at `address` to `reached`, with all that it jumps to. Returns whether any of
 * them may go on to somewhere that we cannot see. */
static gboolean follow_tail_calls(Code *self, guint64 address, GHashTable *reached)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Exit));
    g_array_append_vals(pending, &(Exit){(guint32)address, FALSE}, 1);
    gboolean blind = FALSE;
    for (guint i = 0; i < pending->len; i++) {
        Exit exit = g_array_index(pending, Exit, i);
        Image *image = images_find(self->images, exit.address);
        const Function *function = function_at(self, image, exit.address);
        blind |= !function || image_bytes_at(image, exit.address).overrun;
        /* Its frames were worked out from an empty stack, so they do not hold on this way in. */
        if (!function || (exit.with_frame && exit.address == function->start &&
                          !starts_with_frame(self, image, function) &&
                          !flow_of(self, image, function)->undoes_frame))
            continue;
        if (g_hash_table_add(reached, (gpointer)function)) {
            const Flow *flow = flow_of(self, image, function);
            blind |= flow->has_blind_exit;
            g_array_append_vals(pending, flow->exits->data, flow->exits->len);
        }
    }
    return blind;
}

const CodeSite *code_millicode_caller(Code *self, const CodeSite *site, const CodeSite *call,
                                      gint32 *depth)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    if (!call->is_direct_call || follow_tail_calls(self, call->callee, reached))
        return NULL;
    const CodeSite *found = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, reached);
    for (gpointer key = NULL; g_hash_table_iter_next(&each, &key, NULL);) {
        const Function *function = key;
        const Image *image = images_find(self->images, function->start);
        GArray *prologues = flow_of(self, image, function)->prologues;
        for (guint i = 0; i < prologues->len; i++) {
            guint32 prologue = g_array_index(prologues, guint32, i);
            if (!millicode_passes(self->architecture, image, prologue, site->address, depth))
                continue;
            if (found && found->address != prologue)
                return NULL;
            found = code_site(self, prologue);
        }
    }
    return found;
}

typedef struct {
    Code *code;
    const Image *holder;
} PointerSearch;

static void note_pointer(guint32 linked, gpointer context)
{
    const PointerSearch *search = context;
    Code *self = search->code;
    guint64 address = object_run_address(search->holder->names, linked);
    const Function *function = function_at(self, images_find(self->images, address), address);
    if (function && function->start == address)
        follow_tail_calls(self, address, self->pointed_at);
}

static gboolean is_pointed_at(Code *self, const Function *function)
{
    if (!self->pointed_at) {
        self->pointed_at = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < self->images->all->len; i++) {
            PointerSearch search = {self, self->images->all->pdata[i]};
            GArray *sections = search.holder->code->sections;
            for (guint j = 0; j < sections->len; j++)
                if (g_array_index(sections, Section, j).loaded)
                    self->architecture->find_pointers(&g_array_index(sections, Section, j),
                                                      note_pointer, &search);
        }
    }
    return g_hash_table_contains(self->pointed_at, function);
}

static Reach find_reach(Code *self, const CodeSite *call, const Function *callee)
{
    if (call && call->is_direct_call) {
        g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
        gboolean blind = follow_tail_calls(self, call->callee, reached);
        if (g_hash_table_contains(reached, callee))
            return REACH_POSSIBLE;
        if (!blind)
            return REACH_NEVER;
    }
    if (is_pointed_at(self, callee))
        return REACH_POSSIBLE;
    /* Only the ways into it say where a function without a symbol starts. */
    return callee->name[0] ? REACH_UNLIKELY : REACH_NEVER;
}

Reach code_reach(Code *self, const CodeSite *call, const Function *callee)
{
    if (!callee || (call && call->is_direct_call && call->callee == callee->start))
        return REACH_POSSIBLE;
    guint known = GPOINTER_TO_UINT(map_get(&self->reaches, callee->start, (guintptr)call));
    if (!known) {
        known = find_reach(self, call, callee) + 1;
        map_add(&self->reaches, callee->start, (guintptr)call, GUINT_TO_POINTER(known));
    }
    return (Reach)(known - 1);
}
