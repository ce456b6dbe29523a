#include "util/spans.h"

Spans spans_new(guint element_size)
{
    return (Spans){g_array_new(FALSE, FALSE, element_size), element_size, NULL};
}

void spans_clear(Spans *self)
{
    g_clear_pointer(&self->elements, g_array_unref);
    g_clear_pointer(&self->outer, g_free);
}

void spans_finish(Spans *self)
{
    GArray *elements = self->elements;
    gsize size = self->size;
    g_array_sort(elements, compare_by_address); /* it is stable */
    self->outer = g_renew(guint, self->outer, elements->len);
    for (guint i = 0; i < elements->len; i++) {
        const Span *span = (const Span *)(void *)(elements->data + i * size);
        const char *outer = spans_from(self, i, span->start);
        self->outer[i] = outer ? (guint)((gsize)(outer - elements->data) / size) + 1 : 0;
    }
}
