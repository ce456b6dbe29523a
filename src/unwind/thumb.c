#include "unwind/thumb.h"

#include "unwind/thumb_decode.h"
#include "unwind/thumb_flow.h"
#include "util/map.h"

struct ThumbCode {
    const GPtrArray *images;
    Map sites;   /* address -> CodeSite */
    Map calls;   /* return address -> a CodeSite in `sites`, or the map itself for none */
    Map flows;   /* function's start -> ThumbFlow */
    Map reaches; /* callee's start, call's address -> Reach + 1 */
    GHashTable *pointed_at; /* the Functions that a pointer can lead to; NULL until needed */
};

ThumbCode *thumb_code_new(const GPtrArray *images)
{
    ThumbCode *self = g_new0(ThumbCode, 1);
    self->images = images;
    return self;
}

void thumb_code_free(ThumbCode *self)
{
    map_clear(&self->sites, g_free);
    map_clear(&self->calls, NULL);
    map_clear(&self->flows, (GDestroyNotify)thumb_flow_free);
    map_clear(&self->reaches, NULL);
    g_clear_pointer(&self->pointed_at, g_hash_table_unref);
    g_free(self);
}

static const Function *function_at(const ThumbCode *self, guint64 address)
{
    const Image *image = images_find(self->images, address);
    return image ? symbols_function_at(image->symbols, address) : NULL;
}

static const ThumbFlow *flow_of(ThumbCode *self, const Image *image, const Function *function)
{
    ThumbFlow *flow = map_get(&self->flows, function->start, (guintptr)function);
    if (!flow) {
        flow = thumb_flow_new(image, function);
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

static FrameShape shape_by_rule(Image *image, guint64 address)
{
    FrameRule rule;
    if (!frame_rules_at(image_frame_rules(image), address, (FrameRegisters){THUMB_LR, THUMB_FP},
                        &rule))
        return (FrameShape){0};
    return (FrameShape){
        .known = TRUE,
        .is_root = rule.return_address.kind == SAVED_NOWHERE,
        .sp_depth = rule.base_register == THUMB_SP ? (gint32)rule.base_offset : DEPTH_UNKNOWN,
        .fp_depth = rule.base_register == THUMB_FP ? (gint32)rule.base_offset : DEPTH_UNKNOWN,
        .return_address = kept_by_rule(rule.return_address),
        .callers_fp = kept_by_rule(rule.frame_pointer),
    };
}

/* The instructions have the last word, and the rules answer where they cannot be followed. */
static FrameShape shape_at(ThumbCode *self, Image *image, const Function *function, guint64 address)
{
    FrameShape shape = shape_by_rule(image, address);
    if (!function)
        return shape;
    gboolean is_root = shape.is_root || function->start == image->object->entry;
    /* A piece that was split off a function starts with that function's frame. */
    FrameShape on_entry = shape_by_rule(image, function->start);
    if (!on_entry.known || on_entry.sp_depth == 0) {
        const FrameShape *shapes = flow_of(self, image, function)->shapes;
        FrameShape found = shapes ? shapes[(address - function->start) / 2] : (FrameShape){0};
        gboolean lost_track = found.sp_depth == DEPTH_UNKNOWN && found.fp_depth == DEPTH_UNKNOWN &&
                              found.return_address.kind == KEPT_ON_STACK;
        if (found.known && !lost_track)
            shape = found;
    }
    shape.is_root = is_root;
    return shape;
}

const CodeSite *thumb_code_site(ThumbCode *self, guint64 address)
{
    CodeSite *site = map_get(&self->sites, address, 0);
    if (site)
        return site;
    site = g_new0(CodeSite, 1);
    map_add(&self->sites, address, 0, site);
    site->address = address;
    Image *image = images_find(self->images, address);
    if (image) {
        ThumbInstruction instruction =
            thumb_decode(image_bytes_at(image, address), (guint32)address);
        site->function = symbols_function_at(image->symbols, address);
        site->shape = shape_at(self, image, site->function, address);
        site->is_direct_call = instruction.kind == THUMB_CALL;
        site->callee = instruction.target;
    }
    return site;
}

static const CodeSite *find_call_before(ThumbCode *self, guint64 end)
{
    const Image *image = images_find(self->images, end - 2);
    if (!image) /* the agent saw the call, though we cannot */
        return thumb_code_site(self, end - 2);
    for (guint size = 2; size <= 4; size += 2) {
        ThumbKind kind = thumb_decode(image_bytes_at(image, end - size), 0).kind;
        if (kind == (size == 2 ? THUMB_CALL_REGISTER : THUMB_CALL) &&
            !symbols_mark_data(image->symbols, end - size))
            return thumb_code_site(self, end - size);
    }
    return NULL;
}

const CodeSite *thumb_code_call_before(ThumbCode *self, guint64 return_address)
{
    gconstpointer call = map_get(&self->calls, return_address, 0);
    if (!call) {
        call = find_call_before(self, return_address & ~(guint64)1);
        call = call ? call : &self->calls;
        map_add(&self->calls, return_address, 0, (gpointer)call);
    }
    return call == &self->calls ? NULL : call;
}

/* Adds the function at `address` to `reached`, with all that it jumps to. Returns whether any of
 * them may go on to somewhere that we cannot see. */
static gboolean follow_tail_calls(ThumbCode *self, guint64 address, GHashTable *reached)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_array_append_vals(pending, &(guint32){(guint32)address}, 1);
    gboolean blind = FALSE;
    for (guint i = 0; i < pending->len; i++) {
        address = g_array_index(pending, guint32, i);
        const Function *function = function_at(self, address);
        blind |= !function;
        if (function && g_hash_table_add(reached, (gpointer)function)) {
            const ThumbFlow *flow = flow_of(self, images_find(self->images, address), function);
            blind |= flow->has_blind_exit;
            g_array_append_vals(pending, flow->exits->data, flow->exits->len);
        }
    }
    return blind;
}

static void note_pointer(ThumbCode *self, guint32 pointer)
{
    const Function *function = pointer & 1 ? function_at(self, pointer) : NULL;
    if (function && function->start == pointer - 1)
        follow_tail_calls(self, function->start, self->pointed_at);
}

/* A function's address is taken as a word of data, or by a movw and a movt. */
static void note_pointers_in(ThumbCode *self, const Section *section)
{
    enum { MOVE_MASK = 0x8000FBF0, MOVW = 0xF240, MOVT = 0xF2C0 };
    guint32 low_halves[16] = {0};
    for (guint64 offset = section->address & 1; offset + 4 <= section->size; offset += 2) {
        Cursor in = cursor_over(section->bytes + offset, 4);
        guint32 word = (guint32)cursor_fixed(&in, 4);
        if ((section->address + offset) % 4 == 0)
            note_pointer(self, word);
        guint32 half = (word & 0xF) << 12 | (word >> 10 & 1) << 11 | (word >> 28 & 7) << 8 |
                       (word >> 16 & 0xFF);
        if ((word & (guint32)MOVE_MASK) == MOVW)
            low_halves[word >> 24 & 0xF] = half;
        else if ((word & (guint32)MOVE_MASK) == MOVT)
            note_pointer(self, half << 16 | low_halves[word >> 24 & 0xF]);
    }
}

static gboolean is_pointed_at(ThumbCode *self, const Function *function)
{
    if (!self->pointed_at) {
        self->pointed_at = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < self->images->len; i++) {
            GArray *sections = ((const Image *)self->images->pdata[i])->object->sections;
            for (guint j = 0; j < sections->len; j++) {
                const Section *section = &g_array_index(sections, Section, j);
                if (section->loaded && section->bytes)
                    note_pointers_in(self, section);
            }
        }
    }
    return g_hash_table_contains(self->pointed_at, function);
}

static Reach find_reach(ThumbCode *self, const CodeSite *call, const Function *callee)
{
    if (call && call->is_direct_call) {
        g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
        gboolean blind = follow_tail_calls(self, call->callee, reached);
        if (g_hash_table_contains(reached, callee))
            return REACH_POSSIBLE;
        if (!blind)
            return REACH_NEVER;
    }
    return is_pointed_at(self, callee) ? REACH_POSSIBLE : REACH_UNLIKELY;
}

Reach thumb_code_reach(ThumbCode *self, const CodeSite *call, const Function *callee)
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
