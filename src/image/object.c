#include "image/object.h"

#include <string.h>

const Section *object_find_section(const Object *object, const char *name)
{
    for (guint i = 0; i < object->sections->len; i++) {
        const Section *section = &g_array_index(object->sections, Section, i);
        if (section->bytes && strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

const Section *object_section_at(const Object *object, guint64 address)
{
    const Section *found = NULL;
    for (guint i = 0; i < object->sections->len; i++) {
        const Section *section = &g_array_index(object->sections, Section, i);
        if (section->loaded && address - section->address < section->size &&
            (!found || (section->executable && !found->executable)))
            found = section;
    }
    return found;
}

void object_free(Object *object)
{
    g_bytes_unref(object->contents);
    g_array_unref(object->sections);
    g_array_unref(object->symbols);
    g_ptr_array_unref(object->owned);
    g_free(object);
}
