/* Finds the ranges of addresses that hold one address, where ranges may nest or overlap. */
#pragma once

#include "util/search.h"

/* Each element starts with these two members. */
typedef struct {
    guint64 start, end;
} Span;

typedef struct {
    GArray *elements;
    guint size;   /* of one */
    guint *outer; /* for each, 1 + the last element before it that holds its start; or 0 */
} Spans;

Spans spans_new(guint element_size);
void spans_clear(Spans *spans);

/* Call this after the last element is added. Of those that start together, the one that was added
 * last is found first. */
void spans_finish(Spans *spans);

static inline gpointer spans_from(const Spans *spans, guint count, guint64 address)
{
    for (; count; count = spans->outer[count - 1]) {
        Span *span = (Span *)(void *)(spans->elements->data + (gsize)(count - 1) * spans->size);
        if (address < span->end)
            return span;
    }
    return NULL;
}

/* Of the elements that hold `address`, the one that starts last; or NULL. */
static inline gpointer spans_find(const Spans *spans, guint64 address)
{
    return spans_from(spans, count_sized_up_to(spans->elements, spans->size, address), address);
}

/* The next after `found` that holds `address` too; or NULL. */
static inline gpointer spans_find_next(const Spans *spans, gconstpointer found, guint64 address)
{
    guint offset = (guint)((const char *)found - spans->elements->data);
    return spans_from(spans, spans->outer[offset / spans->size], address);
}

static inline gboolean span_holds(Span span, guint64 address)
{
    return address >= span.start && address < span.end;
}
