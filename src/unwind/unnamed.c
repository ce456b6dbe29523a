#include "unwind/unnamed.h"

typedef struct {
    const Architecture *architecture;
    const Image *image;
    GArray *starts; /* guint64 */
} Finder;

static gboolean is_unnamed_code(const Image *image, guint64 address)
{
    return object_code_at(image->code, address) && !symbols_function_at(image->symbols, address) &&
           !symbols_mark_data(image->symbols, address);
}

/* A pointer may as well lead to a case of a switch, so the code must start as a function does. */
static void note_pointer(guint32 linked, gpointer context)
{
    Finder *self = context;
    guint64 address = object_run_address(self->image->names, linked);
    if (!is_unnamed_code(self->image, address))
        return;
    Instruction first =
        self->architecture->decode(image_bytes_at(self->image, address), (guint32)address);
    if (first.kind == OP_STORE && first.rn == self->architecture->sp && first.writeback < 0 &&
        memchr(first.registers, (int)self->architecture->link, first.register_count))
        g_array_append_val(self->starts, address);
}

static void note_calls(Finder *self, const Section *section)
{
    const Image *image = self->image;
    for (guint64 address = section->start; address < section->end;) {
        Instruction instruction =
            self->architecture->decode(image_bytes_at(image, address), (guint32)address);
        gboolean is_code = !symbols_mark_data(image->symbols, address);
        gboolean leaves =
            instruction.kind == OP_CALL ||
            (instruction.kind == OP_BRANCH && symbols_function_at(image->symbols, address));
        if (is_code && leaves && is_unnamed_code(image, instruction.target))
            g_array_append_vals(self->starts, &(guint64){instruction.target}, 1);
        address += is_code ? instruction.size : self->architecture->step;
    }
}

Spans unnamed_functions_find(const Architecture *architecture, const Image *image)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint64));
    Finder finder = {architecture, image, starts};
    GArray *sections = image->code->sections;
    for (guint i = 0; i < sections->len; i++) {
        const Section *section = &g_array_index(sections, Section, i);
        if (section->loaded)
            architecture->find_pointers(section, note_pointer, &finder);
        if (section->loaded && section->holds_code && cursor_left(&section->bytes))
            note_calls(&finder, section);
    }
    g_array_sort(starts, compare_by_address);

    Spans functions = spans_new(sizeof(Function));
    for (guint i = 0; i < starts->len; i++) {
        guint64 start = g_array_index(starts, guint64, i);
        guint64 limit = object_code_at(image->code, start)->end;
        limit = i + 1 < starts->len ? MIN(limit, g_array_index(starts, guint64, i + 1)) : limit;
        Function function = {start, start, .name = "", .symbol = ""};
        while (function.end < limit && !symbols_function_at(image->symbols, function.end))
            function.end += architecture->step;
        if (function.end > start)
            g_array_append_val(functions.elements, function);
    }
    spans_finish(&functions);
    return functions;
}
