#include "image/object.h"

#include <zlib.h>
#include <zstd.h>

#include "image/format/formats.h"

/* What zlib can reach. No DWARF packs better, so a larger size is damage. */
enum { MOST_PACKING_RATIO = 1032 };

static gboolean is_stored(const Object *self, const Section *section)
{
    return section->loaded && section->start < section->end &&
           (section->holds_code || cursor_left(&section->bytes) || self->kind == OBJECT_LIST);
}

/* What start-up code copies to RAM goes there wherever the image is stored, so it does not move. */
static void plan_move(Object *self)
{
    guint64 lowest = NO_ADDRESS;
    self->moved = (Span){NO_ADDRESS, 0};
    for (guint i = 0; i < self->sections->len; i++) {
        const Section *section = &g_array_index(self->sections, Section, i);
        if (!is_stored(self, section))
            continue;
        lowest = MIN(lowest, section->load_address);
        if (section->start == section->load_address)
            self->moved =
                (Span){MIN(self->moved.start, section->start), MAX(self->moved.end, section->end)};
    }
    if (self->moved.end == 0)
        self->moved = (Span){0, NO_ADDRESS};
    self->shift = self->placement.address - (self->base == NO_ADDRESS ? lowest : self->base);
}

/* An address does not say which of two overlays ran there, so neither is taken for it. */
static void drop_overlays(Object *self)
{
    GArray *code = self->code.elements;
    guint kept = 0;
    guint64 reach = 0;
    for (guint i = 0; i < code->len; i++) {
        Section section = g_array_index(code, Section, i);
        if (section.start < reach ||
            (i + 1 < code->len && g_array_index(code, Section, i + 1).start < section.end))
            self->has_overlays = TRUE;
        else
            g_array_index(code, Section, kept++) = section;
        reach = MAX(reach, section.end);
    }
    g_array_set_size(code, kept);
    spans_finish(&self->code);
}

/* Also indexes the code, where it ends up. */
static void move(Object *self)
{
    for (guint i = 0; i < self->sections->len; i++) {
        Section *section = &g_array_index(self->sections, Section, i);
        guint64 shift = object_run_address(self, section->start) - section->start;
        section->start += shift;
        section->end += shift;
        section->load_address += self->shift;
    }
    for (guint i = 0; i < self->symbols->len; i++) {
        RawSymbol *symbol = &g_array_index(self->symbols, RawSymbol, i);
        if (symbol->kind != SYMBOL_ABSOLUTE)
            symbol->address = object_run_address(self, symbol->address);
    }
    for (guint i = 0; i < self->lines->len; i++) {
        RawLine *line = &g_array_index(self->lines, RawLine, i);
        line->address = object_run_address(self, line->address);
    }
    self->entry = object_run_address(self, self->entry);

    g_array_set_size(self->code.elements, 0);
    for (guint i = 0; i < self->sections->len; i++) {
        const Section *section = &g_array_index(self->sections, Section, i);
        if (section->loaded && section->holds_code && section->start < section->end)
            g_array_append_vals(self->code.elements, section, 1);
    }
    spans_finish(&self->code);
    if (self->kind == OBJECT_LINKED)
        drop_overlays(self);
}

void object_follow(Object *self, const Object *code)
{
    if (self->shift || self->placement.is_set)
        return;
    self->moved = code->moved;
    self->shift = code->shift;
    move(self);
}

static Object *read_as_linked(const char *path, GBytes *contents, Placement placement,
                              GError **error)
{
    g_autoptr(Object) self = g_new0(Object, 1);
    *self = (Object){.path = g_strdup(path),
                     .contents = g_bytes_ref(contents),
                     .placement = placement,
                     .address_bytes = 4,
                     .unit_bytes = 1,
                     .entry = NO_ADDRESS,
                     .base = NO_ADDRESS,
                     .sections = g_array_new(FALSE, FALSE, sizeof(Section)),
                     .symbols = g_array_new(FALSE, FALSE, sizeof(RawSymbol)),
                     .lines = g_array_new(FALSE, FALSE, sizeof(RawLine)),
                     .code = spans_new(sizeof(Section)),
                     .strings = g_string_chunk_new(4096),
                     .unpacked = g_ptr_array_new_with_free_func(g_free)};
    return format_read(self, error) ? g_steal_pointer(&self) : NULL;
}

Object *object_new(const char *path, GBytes *contents, Placement placement, GError **error)
{
    Object *self = read_as_linked(path, contents, placement, error);
    if (!self)
        return NULL;
    if (placement.is_set)
        plan_move(self);
    move(self);
    if (placement.is_module) { /* until it is loaded, it is nowhere */
        g_array_set_size(self->code.elements, 0);
        spans_finish(&self->code);
    }
    return self;
}

static gboolean is_called(const Section *section, const char *name)
{
    return section->holds_code &&
           (strcmp(section->name, name) == 0 ||
            (section->name[0] == '.' && strcmp(section->name + 1, name) == 0));
}

/* DWARF goes by addresses, so it cannot tell one overlay from another. */
Object *object_new_overlay(const Object *file, const char *name, guint64 address)
{
    guint index = 1;
    while (index < file->sections->len &&
           !is_called(&g_array_index(file->sections, Section, index), name))
        index++;
    if (file->placement.is_module || index >= file->sections->len)
        return NULL;
    Object *self = read_as_linked(file->path, file->contents, (Placement){TRUE, address}, NULL);
    Section overlay = g_array_index(self->sections, Section, index);
    overlay.load_address = overlay.start;
    g_array_set_size(self->sections, 0);
    g_array_append_val(self->sections, overlay);
    guint kept = 0;
    for (guint i = 0; i < self->symbols->len; i++)
        if (g_array_index(self->symbols, RawSymbol, i).section == index)
            g_array_index(self->symbols, RawSymbol, kept++) =
                g_array_index(self->symbols, RawSymbol, i);
    g_array_set_size(self->symbols, kept);
    self->entry = self->base = NO_ADDRESS;
    plan_move(self);
    move(self);
    return self;
}

Object *object_open(const char *path, Placement placement, GError **error)
{
    /* Read, and not mapped, because a rebuild may overwrite the file while we run. */
    char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return NULL;
    g_autoptr(GBytes) contents = g_bytes_new_take(bytes, size);
    return object_new(path, contents, placement, error);
}

void object_free(Object *self)
{
    g_free(self->path);
    g_bytes_unref(self->contents);
    g_array_unref(self->sections);
    g_array_unref(self->symbols);
    g_array_unref(self->lines);
    spans_clear(&self->code);
    g_string_chunk_free(self->strings);
    g_ptr_array_unref(self->unpacked);
    g_free(self);
}

char *object_sha256(const Object *self)
{
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, self->contents);
}

const Section *object_find_section(const Object *self, const char *name)
{
    for (guint i = 0; i < self->sections->len; i++) {
        const Section *section = &g_array_index(self->sections, Section, i);
        if (cursor_left(&section->bytes) && strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

static gboolean unpack(Object *self, Section *section)
{
    gsize packed_size = cursor_left(&section->bytes);
    if (section->unpacked_size / MOST_PACKING_RATIO > packed_size)
        return FALSE;
    uLongf size = section->unpacked_size;
    g_autofree guint8 *bytes = g_try_malloc(size);
    gboolean done = FALSE;
    if (bytes && section->packing == PACKED_ZLIB)
        done = uncompress(bytes, &size, section->bytes.at, packed_size) == Z_OK;
    else if (bytes && section->packing == PACKED_ZSTD)
        done = ZSTD_decompress(bytes, size, section->bytes.at, packed_size) == size;
    if (!done)
        return FALSE;
    section->packing = PACKED_NOT;
    section->bytes = cursor_over(bytes, size);
    section->bytes.big_endian = self->big_endian;
    g_ptr_array_add(self->unpacked, g_steal_pointer(&bytes));
    return TRUE;
}

Cursor object_read_section(Object *self, const char *name)
{
    Section *section = (Section *)object_find_section(self, name);
    if (!section)
        return (Cursor){0};
    return section->packing == PACKED_NOT || unpack(self, section) ? section->bytes
                                                                   : (Cursor){.overrun = TRUE};
}

const Section *object_code_at(const Object *self, guint64 address)
{
    return spans_find(&self->code, address);
}

Cursor object_bytes_at(const Object *self, guint64 address)
{
    const Section *section = object_code_at(self, address);
    if (!section || !cursor_left(&section->bytes))
        return (Cursor){.overrun = TRUE};
    Cursor bytes = section->bytes;
    cursor_take(&bytes, (address - section->start) * self->unit_bytes);
    return bytes;
}

gboolean object_has_code_bytes(const Object *self)
{
    for (guint i = 0; i < self->code.elements->len; i++)
        if (cursor_left(&g_array_index(self->code.elements, Section, i).bytes))
            return TRUE;
    return FALSE;
}

static guint64 first_start_within(const Object *inner, const Object *outer)
{
    for (guint i = 0; i < inner->code.elements->len; i++) {
        guint64 start = g_array_index(inner->code.elements, Section, i).start;
        if (object_code_at(outer, start))
            return start;
    }
    return NO_ADDRESS;
}

guint64 objects_overlap(const Object *a, const Object *b)
{
    guint64 in_a = first_start_within(b, a);
    guint64 in_b = first_start_within(a, b);
    return MIN(in_a, in_b);
}

const RawSymbol *object_find_symbol(const Object *self, const char *name)
{
    for (guint i = 0; i < self->symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(self->symbols, RawSymbol, i);
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    }
    return NULL;
}
