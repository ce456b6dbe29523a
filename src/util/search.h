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

/* Returns how many elements start at or below `address`. */
static inline guint count_up_to(GArray *array, guint64 address)
{
    gsize size = g_array_get_element_size(array);
    guint low = 0;
    guint high = array->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (compare_by_address(array->data + middle * size, &address) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the last element that starts at or below `address`, or NULL. */
static inline gpointer last_up_to(GArray *array, guint64 address)
{
    guint count = count_up_to(array, address);
    return count ? array->data + (gsize)(count - 1) * g_array_get_element_size(array) : NULL;
}
