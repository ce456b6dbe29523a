#include "view/addr2line.h"

#include "util/map.h"
#include "util/paths.h"
#include "util/text.h"

struct Addr2line {
    const Images *images;
    Addr2lineStyle style;
    guint address_digits;
    GArray *locations;
    Map functions, files; /* a string of the image's -> as it is written */
};

Addr2line *addr2line_new(const Images *images, const Addr2lineStyle *style)
{
    Addr2line *self = g_new(Addr2line, 1);
    *self = (Addr2line){images, *style, 0, g_array_new(FALSE, FALSE, sizeof(Location))};
    for (guint i = 0; i < images->files->len; i++)
        self->address_digits =
            MAX(self->address_digits, 2 * ((const Object *)images->files->pdata[i])->address_bytes);
    return self;
}

void addr2line_free(Addr2line *self)
{
    g_array_unref(self->locations);
    map_clear(&self->functions, g_free);
    map_clear(&self->files, g_free);
    g_free(self);
}

/* printf would take most of the time. */
static void write_number(GString *out, guint64 number, guint base, guint least_digits)
{
    char digits[20];
    guint count = 0;
    for (; number || count < least_digits; number /= base)
        digits[sizeof digits - ++count] = "0123456789abcdef"[number % base];
    g_string_append_len(out, digits + sizeof digits - count, count);
}

static const char *function_text(Addr2line *self, const char *function)
{
    char *text = map_get(&self->functions, (guintptr)function, 0);
    if (!text) {
        g_autofree char *demangled =
            self->style.demangle ? name_demangle_as_binutils(function) : NULL;
        text = text_printable(demangled ? demangled : function, -1, "");
        map_add(&self->functions, (guintptr)function, 0, text);
    }
    return text;
}

static const char *file_text(Addr2line *self, const Location *location)
{
    char *text = map_get(&self->files, (guintptr)location->file, 0);
    if (!text) {
        const char *path = self->style.sources ? source_finder_path(self->style.sources, location)
                                               : location->file;
        text = text_printable(self->style.base_names ? path_base_name(path) : path, -1, "");
        map_add(&self->files, (guintptr)location->file, 0, text);
    }
    return text;
}

static void write_location(Addr2line *self, const Location *location, guint discriminator,
                           GString *out)
{
    if (self->style.functions) {
        g_string_append(out, location->function ? function_text(self, location->function) : "??");
        g_string_append(out, self->style.pretty ? " at " : "\n");
    }
    g_string_append(out, location->file ? file_text(self, location) : "??");
    g_string_append_c(out, ':');
    if (location->line)
        write_number(out, location->line, 10, 1);
    else
        g_string_append_c(out, '?');
    if (location->line && discriminator) {
        g_string_append(out, " (discriminator ");
        write_number(out, discriminator, 10, 1);
        g_string_append_c(out, ')');
    }
    g_string_append_c(out, '\n');
}

void addr2line_write(Addr2line *self, guint64 asked, guint64 address, GString *out)
{
    const Addr2lineStyle *style = &self->style;
    if (style->addresses) {
        g_string_append(out, "0x");
        write_number(out, asked, 16, self->address_digits);
        g_string_append(out, style->pretty ? ": " : "\n");
    }
    Image *image = images_find(self->images, address);
    if (image)
        source_locate(image_source(image), address, self->locations);
    const Location *locations = (const Location *)(void *)self->locations->data;
    if (!image || (!locations[0].function && !locations[0].file)) {
        g_string_append(out, !style->functions ? "??:0\n"
                             : style->pretty   ? "?? ??:0\n"
                                               : "??\n??:0\n");
        return;
    }
    for (guint i = 0; i < (style->inlines ? self->locations->len : 1); i++) {
        if (i && style->pretty)
            g_string_append(out, " (inlined by) ");
        /* GNU's repeats the innermost discriminator at each level. */
        write_location(self, &locations[i], locations[0].discriminator, out);
    }
}
