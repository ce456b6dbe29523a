#include "probe/port.h"

#include <string.h>

#include "util/error.h"

enum { USUAL_RETRIES = 3 };

Batch *batch_new(void)
{
    Batch *self = g_new0(Batch, 1);
    self->accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    self->words = g_array_new(FALSE, FALSE, sizeof(guint32));
    return self;
}

void batch_free(Batch *self)
{
    g_array_unref(self->accesses);
    g_array_unref(self->words);
    g_free(self);
}

void batch_add(Batch *self, AccessKind kind, Place place, guint32 count_or_value)
{
    if (count_or_value || kind == ACCESS_WRITE)
        g_array_append_vals(self->accesses, &(Access){kind, place, {count_or_value}}, 1);
}

void batch_note_fault(Batch *self, Fault fault)
{
    self->fault = self->fault ? self->fault : fault;
}

void batch_finish(Batch *self)
{
    self->is_done = TRUE;
    self->done_us = g_get_monotonic_time();
}

static gboolean check_whole(const DebugPort *self, GError **error)
{
    return !self->is_broken || fail(error, "the probe no longer answers.");
}

static gboolean note(DebugPort *self, gboolean worked)
{
    self->is_broken = !worked;
    return worked;
}

gboolean port_submit(DebugPort *self, Batch *batch, GError **error)
{
    g_array_set_size(batch->words, 0);
    batch->fault = FAULT_NONE;
    batch->is_done = FALSE;
    batch->submitted_us = g_get_monotonic_time();
    return check_whole(self, error) && note(self, self->submit(self, batch, error));
}

gboolean port_wait(DebugPort *self, Batch *batch, GError **error)
{
    return batch->is_done ||
           (check_whole(self, error) && note(self, self->wait(self, batch, error)));
}

gboolean port_recover(DebugPort *self, GError **error)
{
    return check_whole(self, error) && note(self, self->recover(self, error));
}

gboolean port_run(DebugPort *self, Batch *batch, guint retries, GError **error)
{
    do {
        if (!port_submit(self, batch, error) || !port_wait(self, batch, error) ||
            (batch->fault && !port_recover(self, error)))
            return FALSE;
    } while (batch->fault && retries--);
    return TRUE;
}

const char *fault_text(Fault fault)
{
    return fault == FAULT_BUS    ? "the chip refuses the access"
           : fault == FAULT_BUSY ? "the chip's bus stays busy"
                                 : "the chip does not answer";
}

static gboolean run_one(DebugPort *self, Batch *batch, GError **error)
{
    const Access *access = &g_array_index(batch->accesses, Access, 0);
    return port_run(self, batch, USUAL_RETRIES, error) &&
           (!batch->fault ||
            fail(error, "cannot %s 0x%08x: %s.", access->kind == ACCESS_WRITE ? "write" : "read",
                 access->place.address, fault_text(batch->fault)));
}

gboolean port_read(DebugPort *self, Place place, guint32 *words, guint count, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, place, count);
    if (!run_one(self, batch, error))
        return FALSE;
    memcpy(words, batch_words(batch), count * sizeof *words);
    return TRUE;
}

gboolean port_peek(DebugPort *self, Place place, guint32 *word, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, place, 1);
    if (!port_run(self, batch, USUAL_RETRIES, error))
        return FALSE;
    *word = batch->fault ? 0 : batch_words(batch)[0];
    return TRUE;
}

gboolean port_write(DebugPort *self, Place place, guint32 value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_WRITE, place, value);
    return run_one(self, batch, error);
}
