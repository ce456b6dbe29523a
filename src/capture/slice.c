#include "capture/slice.h"

typedef enum { NEVER_ASLEEP = 1, ONCE_ASLEEP, ASLEEP } Sleepiness;

void slicer_clear(Slicer *self)
{
    map_clear(&self->sleeps, NULL);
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

void slice_add(const Slicer *self, Batch *batch, guint count)
{
    Places context = context_places(self);
    batch_add_places(batch, &context);
    add_samples(self, batch, &context, count - 1);
    batch_add_places(batch, &self->core->status);
    add_samples(self, batch, &context, 1);
}

static MapEntry *sleepiness_at(Slicer *self, guint64 pc)
{
    if (!map_get(&self->sleeps, pc, 0)) {
        const Image *image = images_find(self->images, pc);
        map_add(&self->sleeps, pc, 0,
                GINT_TO_POINTER(image && self->core->kind->sleeps_at(image, pc) ? ASLEEP
                                                                                : NEVER_ASLEEP));
    }
    return map_probe(&self->sleeps, pc, 0);
}

static gboolean same(Reading a, Reading b)
{
    return a.state == b.state && a.pc == b.pc;
}

/* A core can show its last instruction while it sleeps. Where it twice had one PC on both sides of
 * a status that said so, that PC means sleep, whether or not an image has the code. */
static void mark_sleep(Slicer *self, CoreStatus status, Observation *all, guint count)
{
    Reading last = all[count - 1].reading;
    if (status.is_asleep && count > 1 && last.state == STATE_RUNNING &&
        same(last, all[count - 2].reading)) {
        MapEntry *entry = sleepiness_at(self, last.pc);
        entry->value = GINT_TO_POINTER(MIN(GPOINTER_TO_INT(entry->value) + 1, ASLEEP));
    }
    for (Observation *one = all; one < all + count; one++)
        if (one->reading.state == STATE_RUNNING &&
            GPOINTER_TO_INT(sleepiness_at(self, one->reading.pc)->value) == ASLEEP)
            one->reading.state = STATE_ASLEEP;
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

CoreStatus slice_read(Slicer *self, const guint32 **words, guint count, Observation *observations)
{
    const Core *core = self->core;
    guint context_words = context_places(self).count;
    const guint32 *at = *words + context_words;
    Context before = context_words ? tasks_context(self->tasks, core, *words) : (Context){0};
    CoreStatus status = {0};
    gboolean saw_reset = FALSE;
    for (Observation *one = observations; one < observations + count; one++) {
        if (one + 1 == observations + count) {
            status = core->kind->decode_status(core, at);
            at += core->status.count;
        }
        *one = (Observation){core->kind->decode_pc(core, at), before};
        saw_reset |= one->reading.state == STATE_RESET && core->pc.count > 1;
        at += core->pc.count;
        if (context_words) {
            before = tasks_context(self->tasks, core, at);
            if (before.task != one->context.task || before.interrupt != one->context.interrupt)
                one->context = (Context){.task = TASK_CHANGING};
        }
        at += context_words;
    }
    *words = at;
    status.was_reset |= saw_reset;
    mark_halt(self, status, observations, count);
    for (guint i = 0; status.was_reset && i < count; i++)
        if (observations[i].reading.state == STATE_ASLEEP)
            observations[i].reading.state = STATE_RESET;
    mark_sleep(self, status, observations, count);
    return status;
}
