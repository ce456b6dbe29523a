#include "capture/slice.h"

/* What is known of one PC: how much more often the core slept there than not. */
typedef struct {
    gboolean is_sleep_instruction;
    int votes;
} Sleepiness;

enum { VOTES_NEEDED = 2, MOST_VOTES = 64 };

Slicer slicer_new(Core *core, const Images *images, const Tasks *tasks)
{
    return (Slicer){core, images, tasks, g_array_new(FALSE, FALSE, sizeof(Observation))};
}

void slicer_clear(Slicer *self)
{
    g_array_unref(self->observations);
    map_clear(&self->sleeps, g_free);
}

static Places context_places(const Slicer *self)
{
    return self->tasks ? tasks_places(self->tasks, self->core) : (Places){0};
}

static void add_samples(const Slicer *self, Batch *batch, const Places *context, guint count)
{
    const Places *pc = &self->core->pc;
    if (pc->count + context->count == 1) {
        batch_add(batch, ACCESS_REPEAT, pc->places[0], count);
        return;
    }
    for (; count; count--) {
        batch_add_places(batch, pc);
        batch_add_places(batch, context);
    }
}

void slice_add_turn(const Slicer *self, Batch *batch, guint count, gboolean is_last)
{
    Places context = context_places(self);
    batch_add_places(batch, &context);
    add_samples(self, batch, &context, is_last ? count - 1 : count);
    if (is_last) {
        batch_add_places(batch, &self->core->status);
        add_samples(self, batch, &context, 1);
    }
}

/* Returns NULL for a PC that is in no image and has no votes, unless `is_needed`. */
static Sleepiness *sleepiness_at(Slicer *self, guint64 pc, gboolean is_needed)
{
    Sleepiness *known = map_get(&self->sleeps, pc, 0);
    const Image *image = known ? NULL : images_find(self->images, pc);
    if (known || (!image && !is_needed))
        return known;
    known = g_new(Sleepiness, 1);
    *known = (Sleepiness){image && self->core->kind->sleeps_at(image, pc)};
    map_add(&self->sleeps, pc, 0, known);
    return known;
}

static gboolean same(Reading a, Reading b)
{
    return a.state == b.state && a.pc == b.pc;
}

/* A core can show some last instruction while it sleeps. So where it has one PC on both sides of a
 * status, that status is a vote on what the PC means. */
static void mark_sleep(Slicer *self, CoreStatus status, Observation *all, guint count)
{
    Reading last = all[count - 1].reading;
    Sleepiness *voted =
        count > 1 && last.state == STATE_RUNNING && same(last, all[count - 2].reading)
            ? sleepiness_at(self, last.pc, TRUE)
            : NULL;
    if (voted)
        voted->votes = CLAMP(voted->votes + (status.is_asleep ? 1 : -1), -MOST_VOTES, MOST_VOTES);
    for (Observation *one = all; one < all + count; one++) {
        const Sleepiness *known = one->reading.state == STATE_RUNNING
                                      ? sleepiness_at(self, one->reading.pc, FALSE)
                                      : NULL;
        if (known && (known->is_sleep_instruction || known->votes >= VOTES_NEEDED))
            one->reading.state = STATE_ASLEEP;
    }
}

/* Whatever a halted core shows, it shows the same all the time. */
static void mark_halt(Slicer *self, CoreStatus status, Observation *all, guint count)
{
    Reading first = all[0].reading;
    Reading last = all[count - 1].reading;
    for (guint i = count; status.is_halted && i > 0 && same(all[i - 1].reading, last); i--)
        all[i - 1].reading.state = STATE_HALTED;
    for (guint i = 0; self->was_halted && i < count && same(all[i].reading, first); i++)
        all[i].reading.state = STATE_HALTED;
    self->was_halted = status.is_halted;
}

static void mark_states(Slicer *self)
{
    Observation *all = (Observation *)(void *)self->observations->data;
    guint count = self->observations->len;
    /* Where each sample looks at the state, that look has taken the news of a reset. */
    for (guint i = 0; self->core->pc.count > 1 && i < count; i++)
        self->status.was_reset |= all[i].reading.state == STATE_RESET;
    mark_halt(self, self->status, all, count);
    for (guint i = 0; self->status.was_reset && i < count; i++)
        if (all[i].reading.state == STATE_ASLEEP)
            all[i].reading.state = STATE_RESET;
    mark_sleep(self, self->status, all, count);
}

const guint32 *slice_read_turn(Slicer *self, const guint32 *words, guint count, gboolean is_last)
{
    const Core *core = self->core;
    guint context_words = context_places(self).count;
    Context before = context_words ? tasks_context(self->tasks, core, words) : (Context){0};
    words += context_words;
    guint had = self->is_whole ? 0 : self->observations->len;
    g_array_set_size(self->observations, had + count);
    for (guint i = 0; i < count; i++) {
        if (is_last && i + 1 == count) {
            self->status = core->kind->decode_status(core, words);
            words += core->status.count;
        }
        Observation *one = &g_array_index(self->observations, Observation, had + i);
        *one = (Observation){core->kind->decode_pc(core, words), before};
        words += core->pc.count;
        if (context_words) {
            before = tasks_context(self->tasks, core, words);
            if (before.task != one->context.task || before.interrupt != one->context.interrupt)
                one->context = (Context){.task = TASK_CHANGING};
        }
        words += context_words;
    }
    if ((self->is_whole = is_last))
        mark_states(self);
    return words;
}
