#include "view/addr2line.h"

#include "util/map.h"
#include "util/paths.h"
#include "util/text.h"

struct Addr2line {
    const Images *images;
    Addr2lineStyle style;
    guint address_digits;
    GArray *locations;
    Map functions, files; /* a string of the image's -> as it is written, a GString */
};

Addr2line *addr2line_new(const Images *images, const Addr2lineStyle *style)
{
    Addr2line *self = g_new(Addr2line, 1);
    *self = (Addr2line){images, *style, 2 * images_address_bytes(images),
                        g_array_new(FALSE, FALSE, sizeof(Location))};
    return self;
}

static void text_free(gpointer text)
{
    g_string_free(text, TRUE);
}

void addr2line_free(Addr2line *self)
{
    g_array_unref(self->locations);
    map_clear(&self->functions, text_free);
    map_clear(&self->files, text_free);
    g_free(self);
}

/* Calls into GLib, and printf, would take most of the time. */
static inline void put(GString *out, const char *text, gsize length)
{
    if (out->len + length >= out->allocated_len) {
        g_string_append_len(out, text, (gssize)length);
        return;
    }
    memcpy(out->str + out->len, text, length);
    out->len += length;
    out->str[out->len] = '\0';
}

static inline void put_text(GString *out, const char *text)
{
    put(out, text, strlen(text));
}

static void put_decimal(GString *out, guint number)
{
    char digits[10];
    guint count = 0;
    for (; number; number /= 10)
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    put(out, digits + sizeof digits - count, count);
}

static void put_address(GString *out, guint64 address, guint least_digits)
{
    char text[2 + 16];
    guint count = 0;
    for (; address || count < least_digits; address >>= 4)
        text[sizeof text - ++count] = "0123456789abcdef"[address & 0xF];
    text[sizeof text - ++count] = 'x';
    text[sizeof text - ++count] = '0';
    put(out, text + sizeof text - count, count);
}

static const GString *keep(Map *kept, const char *key, const char *text, const char *ending)
{
    g_autofree char *printable = text_printable(text, -1, "");
    GString *whole = g_string_append(g_string_new(printable), ending);
    map_add(kept, (guintptr)key, 0, whole);
    return whole;
}

static const GString *function_text(Addr2line *self, const char *function)
{
    const GString *text = map_get(&self->functions, (guintptr)function, 0);
    if (text)
        return text;
    g_autofree char *demangled = self->style.demangle ? name_demangle_as_binutils(function) : NULL;
    return keep(&self->functions, function, demangled ? demangled : function,
                self->style.pretty ? " at " : "\n");
}

static const GString *file_text(Addr2line *self, const Location *location)
{
    const GString *text = map_get(&self->files, (guintptr)location->file, 0);
    if (text)
        return text;
    const char *path = !location->file       ? "??"
                       : self->style.sources ? source_finder_path(self->style.sources, location)
                                             : location->file;
    return keep(&self->files, location->file, self->style.base_names ? path_base_name(path) : path,
                ":");
}

static void write_location(Addr2line *self, const Location *location, guint discriminator,
                           GString *out)
{
    if (self->style.functions) {
        const GString *function =
            function_text(self, location->function ? location->function : "??");
        put(out, function->str, function->len);
    }
    const GString *file = file_text(self, location);
    put(out, file->str, file->len);
    if (location->line)
        put_decimal(out, location->line);
    else
        put_text(out, "?");
    if (location->line && discriminator) {
        put_text(out, " (discriminator ");
        put_decimal(out, discriminator);
        put_text(out, ")");
    }
    put_text(out, "\n");
}

void addr2line_write(Addr2line *self, guint64 asked, guint64 address, GString *out)
{
    const Addr2lineStyle *style = &self->style;
    if (style->addresses) {
        put_address(out, asked, self->address_digits);
        if (style->pretty)
            put_text(out, ": ");
        else
            put_text(out, "\n");
    }
    Image *image = images_find(self->images, address);
    if (image)
        source_locate(image_source(image), address, self->locations);
    const Location *locations = (const Location *)(void *)self->locations->data;
    if (!image || (!locations[0].function && !locations[0].file)) {
        put_text(out, !style->functions ? "??:0\n" : style->pretty ? "?? ??:0\n" : "??\n??:0\n");
        return;
    }
    for (guint i = 0; i < (style->inlines ? self->locations->len : 1); i++) {
        if (i && style->pretty)
            put_text(out, " (inlined by) ");
        /* GNU's repeats the innermost discriminator at each level. */
        write_location(self, &locations[i], locations[0].discriminator, out);
    }
}
