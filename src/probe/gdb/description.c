#include "probe/gdb/description.h"

#include "util/error.h"

enum { MOST_FILES = 64, MOST_REGISTER_BITS = 1 << 16 };

typedef struct {
    const char *name;
    guint number, bytes;
} Entry;

typedef struct {
    FetchFile fetch;
    gpointer server;
    GStringChunk *names;
    GArray *entries;
    guint next_number, files;
    CpuFamily cpu;
} Reader;

static gboolean read_file(Reader *self, const char *name, GError **error);

static const char *attribute(const char **names, const char **values, const char *wanted)
{
    for (; *names; names++, values++)
        if (strcmp(*names, wanted) == 0)
            return *values;
    return "";
}

static void add_register(Reader *self, const char **names, const char **values)
{
    const char *number = attribute(names, values, "regnum");
    guint64 bits = g_ascii_strtoull(attribute(names, values, "bitsize"), NULL, 10);
    Entry entry = {g_string_chunk_insert(self->names, attribute(names, values, "name")),
                   *number ? (guint)g_ascii_strtoull(number, NULL, 0) : self->next_number,
                   (guint)(MIN(bits, MOST_REGISTER_BITS) + 7) / 8};
    self->next_number = entry.number + 1;
    g_array_append_val(self->entries, entry);
}

static void start_element(GMarkupParseContext *context, const char *element, const char **names,
                          const char **values, gpointer reader, GError **error)
{
    Reader *self = reader;
    (void)context;
    if (strcmp(element, "reg") == 0)
        add_register(self, names, values);
    else if (strcmp(element, "feature") == 0 && self->cpu == CPU_UNKNOWN)
        self->cpu = cpu_of_gdb_feature(attribute(names, values, "name"));
    else if (strcmp(element, "xi:include") == 0)
        read_file(self, attribute(names, values, "href"), error);
}

static gboolean read_file(Reader *self, const char *name, GError **error)
{
    static const GMarkupParser parser = {.start_element = start_element};
    if (++self->files > MOST_FILES || strpbrk(name, "$#*}:"))
        return fail(error, "the server's target.xml includes files that cannot be asked for.");
    g_autoptr(GString) text = self->fetch(self->server, name, error);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, self, NULL);
    g_autoptr(GError) cause = NULL;
    return text && (g_markup_parse_context_parse(context, text->str, (gssize)text->len, &cause) ||
                    fail(error, "the server's %s cannot be read: %s", name, cause->message));
}

static gint by_number(gconstpointer a, gconstpointer b)
{
    guint first = ((const Entry *)a)->number;
    guint second = ((const Entry *)b)->number;
    return (first > second) - (first < second);
}

gboolean description_read(FetchFile fetch, gpointer server, Description *self, GError **error)
{
    g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    Reader reader = {fetch, server, names, entries};
    if (!read_file(&reader, "target.xml", error))
        return FALSE;
    *self = (Description){reader.cpu};
    g_array_sort(entries, by_number);
    for (guint i = 0, offset = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        RegisterRole role = cpu_role_of_register(self->cpu, entry->name);
        if (role < ROLE_COUNT && !self->registers[role].bytes && entry->bytes <= sizeof(guint64))
            self->registers[role] = (RemoteRegister){entry->number, offset, entry->bytes};
        offset += entry->bytes;
    }
    return self->registers[ROLE_PC].bytes ||
           fail(error, "the server's target.xml has no register named pc.");
}
