/* Binary search in arrays that are sorted by address. */
#pragma once

#include <glib.h>

/* Each element of these arrays starts with its address, a guint64. */
static inline gint compare_by_address(gconstpointer a, gconstpointer b)
{
    guint64 left = *(const guint64 *)a;
    guint64 right = *(const guint64 *)b;
    return (left > right) - (left < right);
}

/* Returns how many elements, of `size` bytes each, start at or below `address`. */
static inline guint count_sized_up_to(const GArray *array, gsize size, guint64 address)
{
    guint low = 0;
    /* Written so that it compiles without a branch, which would be wrong half the time. */
    for (guint left = array->len; left > 1;) {
        guint half = left / 2;
        low += *(const guint64 *)(void *)(array->data + (low + half) * size) <= address ? half : 0;
        left -= half;
    }
    return low + (array->len && compare_by_address(array->data + low * size, &address) <= 0);
}

static inline guint count_up_to(GArray *array, guint64 address)
{
    return count_sized_up_to(array, g_array_get_element_size(array), address);
}

/* Returns the last element that starts at or below `address`, or NULL. */
static inline gpointer last_up_to(GArray *array, guint64 address)
{
    guint count = count_up_to(array, address);
    return count ? array->data + (gsize)(count - 1) * g_array_get_element_size(array) : NULL;
}
