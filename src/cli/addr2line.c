/* mcuperf addr2line */
#include "view/addr2line.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "util/error.h"
#include "util/text.h"

enum { READ_BYTES = 1 << 14, LONGEST_LINE = 1 << 16 };

typedef struct {
    const Images *images;
    Addr2line *writer;
    const Section *section; /* that addresses count from, or NULL */
    GString *out;
    gboolean is_32_bit;
} Asker;

/* Returns where the number ends. strtoull() would take a tenth of the time. */
static const char *parse_hex(const char *text, guint64 *number)
{
    text += text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? 2 : 0;
    for (*number = 0; g_ascii_isxdigit(*text); text++)
        *number = *number << 4 | (guint64)((*text & 0xF) + 9 * (*text >> 6));
    return text;
}

/* GNU's takes SYMBOL and SYMBOL+OFFSET too. What is neither gets an answer all the same, since a
 * program may be waiting for it. Returns FALSE for that. */
static gboolean parse_query(const Asker *self, char *text, guint64 *address)
{
    text += strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    while (g_ascii_isspace(*text))
        text++;
    const char *end = parse_hex(text, address);
    if (g_ascii_isdigit(*text) || (end > text && (!*end || g_ascii_isspace(*end))))
        return TRUE;
    char *plus = strrchr(text, '+');
    guint64 offset = plus ? g_ascii_strtoull(plus + 1, NULL, 0) : 0;
    if (plus)
        *plus = '\0';
    g_strchomp(text);
    *address = 0;
    for (guint i = 0; i < self->images->all->len; i++) {
        const Image *image = self->images->all->pdata[i];
        const RawSymbol *symbol = object_find_symbol(image->names, text);
        if (symbol && symbol->kind != SYMBOL_ABSOLUTE) {
            *address = symbol->address + offset;
            return TRUE;
        }
    }
    return FALSE;
}

static void answer(const Asker *self, char *query)
{
    guint64 asked = 0;
    gboolean is_known = parse_query(self, query, &asked);
    asked = self->is_32_bit ? (guint32)asked : asked; /* debuggers extend the sign */
    guint64 address = is_known ? asked : NO_ADDRESS;
    const Section *section = self->section;
    if (section)
        address = address < section->end - section->start ? section->start + address : NO_ADDRESS;
    addr2line_write(self->writer, asked, address, self->out);
}

static gboolean flush(const Asker *self, GError **error)
{
    gboolean done = write_result(self->out, NULL, error);
    g_string_truncate(self->out, 0);
    return done;
}

/* Writes whenever it has answered all that has come, so it serves a file and a dialogue alike. */
static gboolean answer_input(const Asker *self, GError **error)
{
    g_autoptr(GString) pending = g_string_new("");
    char block[READ_BYTES];
    for (ssize_t size = 0; (size = read(STDIN_FILENO, block, sizeof block)) != 0;) {
        if (size < 0)
            return fail(error, "cannot read standard input: %s.", g_strerror(errno));
        if (memchr(block, 0, (gsize)size) || pending->len > LONGEST_LINE)
            return fail(error,
                        "standard input is not a list of addresses: it is binary, or text in "
                        "UTF-16.\nSave it as UTF-8, with an address in hex on each line.");
        char *line = g_string_append_len(pending, block, size)->str;
        for (char *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
            *end = '\0';
            answer(self, line);
        }
        g_string_erase(pending, 0, line - pending->str);
        if (!flush(self, error))
            return FALSE;
    }
    if (pending->len)
        answer(self, pending->str);
    return TRUE;
}

static const Section *find_section(const Images *images, const char *name, GError **error)
{
    const Object *first = images->files->pdata[0];
    for (guint i = 0; i < first->sections->len; i++)
        if (strcmp(g_array_index(first->sections, Section, i).name, name) == 0)
            return &g_array_index(first->sections, Section, i);
    (void)fail(error, "%s has no section %s.", first->path, name);
    return NULL;
}

static void say_damage(const Images *images)
{
    for (guint i = 0; i < images->all->len; i++) {
        Image *image = images->all->pdata[i];
        g_autofree char *damage = image_damage(image);
        if (damage)
            say("%s", damage);
    }
}

/* Rewrites what only GNU's parser takes: other spellings, a style of demangling, and the start of a
 * long option for all of it. */
static char *respell(const char *word, const GOptionEntry *options)
{
    static const char *const spellings[][2] = {{"-H", "--help"},
                                               {"-V", "--version"},
                                               {"--recursion-limit", "-R"},
                                               {"--no-recursion-limit", "-r"}};
    for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (strcmp(word, spellings[i][0]) == 0)
            return g_strdup(spellings[i][1]);
    gsize length = strcspn(word, "=");
    const GOptionEntry *match = NULL;
    guint matches = 0;
    for (; g_str_has_prefix(word, "--") && options->long_name; options++) {
        if (options->short_name && strncmp(options->long_name, word + 2, length - 2) == 0) {
            match = options;
            matches++;
        }
    }
    return matches == 1 ? g_strconcat("--", match->long_name,
                                      match->short_name == 'C' ? "" : word + length, NULL)
                        : g_strdup(word);
}

gboolean command_addr2line(char **arguments, GError **error)
{
    g_auto(GStrv) queries = NULL;
    g_auto(GStrv) paths = NULL;
    g_auto(GStrv) maps = NULL;
    g_autofree char *section = NULL;
    g_autofree char *target = NULL;
    Addr2lineStyle style = {0};
    gboolean search = FALSE;
    gboolean limit = FALSE;
    gboolean version = FALSE;
    const GOptionEntry options[] = {
        {"exe", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &paths,
         "An image (a.out); give several if need be", "FILE[@ADDRESS]"},
        {"addresses", 'a', 0, G_OPTION_ARG_NONE, &style.addresses, "Show each address", NULL},
        {"functions", 'f', 0, G_OPTION_ARG_NONE, &style.functions, "Show function names", NULL},
        {"inlines", 'i', 0, G_OPTION_ARG_NONE, &style.inlines, "Show where inlined code was called",
         NULL},
        {"demangle", 'C', 0, G_OPTION_ARG_NONE, &style.demangle, "Demangle C++ and Rust names",
         NULL},
        {"pretty-print", 'p', 0, G_OPTION_ARG_NONE, &style.pretty, "Put each place on one line",
         NULL},
        {"basenames", 's', 0, G_OPTION_ARG_NONE, &style.base_names, "Leave out directories", NULL},
        {"section", 'j', 0, G_OPTION_ARG_FILENAME, &section,
         "Count addresses from this section of the first image", "NAME"},
        {"source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &maps,
         "Source files that were under FROM are now under TO", "FROM=TO"},
        {"find-sources", 0, 0, G_OPTION_ARG_NONE, &search,
         "Look for source files from the current directory", NULL},
        /* A file's content gives its format, and the demangler's limit is always on. */
        {"target", 'b', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &target, NULL, NULL},
        {"recurse-limit", 'R', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &limit, NULL, NULL},
        {"no-recurse-limit", 'r', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &limit, NULL, NULL},
        {"version", 'v', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &version, NULL, NULL},
        {0}};
    const Usage usage = {
        "[ADDRESS...]",
        "Gives the source line of each address in hex, with the flags and the output of\n"
        "GNU addr2line. Without addresses, it answers each line of standard input.",
        "Example:\n  mcuperf addr2line -pfiC -e app.elf -e module.elf@0x20008000 0x20008a3c\n",
        options, NULL};
    g_auto(GStrv) words = g_new0(char *, g_strv_length(arguments) + 1);
    for (guint i = 0; arguments[i]; i++)
        words[i] = respell(arguments[i], options);
    if (!parse_arguments(words, &usage, &queries, error))
        return FALSE;
    if (version)
        return puts("mcuperf addr2line " MCUPERF_VERSION) >= 0;
    if (!paths && !g_file_test("a.out", G_FILE_TEST_EXISTS))
        return fail(error, "there is no a.out.\nName the image with -e.");
    g_autoptr(SourceFinder) sources = source_finder_new(maps, search, error);
    g_autoptr(Images) images =
        sources ? open_images(paths ? paths : (char *[]){"a.out", NULL}, error) : NULL;
    if (!images)
        return FALSE;
    style.sources = maps || search ? sources : NULL;
    g_autoptr(Addr2line) writer = addr2line_new(images, &style);
    g_autoptr(GString) out = g_string_new("");
    Asker asker = {images, writer, NULL, out, images_address_bytes(images) == 4};
    if (section && !(asker.section = find_section(images, section, error)))
        return FALSE;
    for (char **query = queries; query && *query; query++)
        answer(&asker, *query);
    if ((!queries && !answer_input(&asker, error)) || !flush(&asker, error))
        return FALSE;
    say_damage(images);
    return TRUE;
}
