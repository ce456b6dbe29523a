/* Options and their values. */
#include <string.h>

#include "cli/cli.h"
#include "util/error.h"

/* GLib takes "-F 1000" but not "-F1000", which perf's users type. */
static char **detach_values(char **arguments, const Usage *usage)
{
    g_autoptr(GString) letters = g_string_new("");
    const GOptionEntry *lists[] = {usage->options, usage->more_options};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const GOptionEntry *entry = lists[i]; entry && entry->long_name; entry++)
            if (entry->short_name && entry->arg != G_OPTION_ARG_NONE)
                g_string_append_c(letters, entry->short_name);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *arguments; arguments++) {
        const char *word = *arguments;
        gsize flags =
            word[0] == '-' && word[1] != '-' ? strcspn(word, letters->str) + 1 : G_MAXSIZE;
        gboolean attached = flags < strlen(word);
        g_autofree char *head = g_strndup(word, attached ? flags : strlen(word));
        g_strv_builder_add(builder, head);
        if (attached)
            g_strv_builder_add(builder, word + flags);
    }
    return g_strv_builder_end(builder);
}

gboolean parse_arguments(char **arguments, const Usage *usage, char ***operands, GError **error)
{
    g_autofree char *program = g_strconcat("mcuperf ", arguments[0], NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    g_option_context_add_main_entries(context, usage->options, NULL);
    if (usage->more_options)
        g_option_context_add_main_entries(context, usage->more_options, NULL);
    GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, operands, NULL, usage->operands},
        {0}};
    if (usage->operands)
        g_option_context_add_main_entries(context, rest, NULL);

    g_auto(GStrv) words = detach_values(arguments, usage);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause))
        return fail_usage(error, "%s.\n`%s --help` lists the options.", cause->message, program);
    return !words[1] ||
           (check_are_recordings(words + 1, error) &&
            fail_usage(error, "%s does not take '%s'.\n%s", arguments[0], words[1],
                       usage->for_strays ? usage->for_strays : "Name a recording with -i."));
}

/* The names of C++ have commas between their parameters. */
static gsize length_of_name(const char *text)
{
    gsize length = 0;
    for (gint depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
        depth += !!strchr("(<[", text[length]) - !!strchr(")>]", text[length]);
    return length;
}

gboolean split_names(const char *flag, char *const *values, char ***names, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    for (char *const *value = values; value && *value; value++) {
        const char *rest = *value;
        do {
            gsize length = length_of_name(rest);
            g_autofree char *name = g_strstrip(g_strndup(rest, length));
            if (!*name)
                return fail_usage(error, "%s: '%s' has an empty name.", flag, *value);
            if (g_ptr_array_find_with_equal_func(found, name, g_str_equal, NULL))
                return fail_usage(error, "%s: '%s' is named twice.", flag, name);
            g_ptr_array_add(found, g_steal_pointer(&name));
            rest += length;
        } while (*rest++);
    }
    g_ptr_array_add(found, NULL);
    *names = values ? g_strdupv((char **)found->pdata) : NULL;
    return TRUE;
}

gboolean parse_percent(const char *flag, const char *text, double *percent, GError **error)
{
    char *end = NULL;
    *percent = g_ascii_strtod(text, &end);
    return (end != text && (!*end || strcmp(end, "%") == 0) && *percent >= 0 && *percent <= 100) ||
           fail_usage(error, "%s: '%s' is not a number from 0 to 100.", flag, text);
}

gboolean parse_output_format(const char *name, OutputFormat *format, GError **error)
{
    static const char *const names[] = {[AS_TEXT] = "text", [AS_CSV] = "csv", [AS_JSON] = "json"};
    for (*format = AS_TEXT; *format <= AS_JSON; (*format)++)
        if (!name || g_ascii_strcasecmp(name, names[*format]) == 0)
            return TRUE;
    return fail_usage(error, "--format: '%s' is not text, csv or json.", name);
}
