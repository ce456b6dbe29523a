/* The options of the commands that read recordings, and the reading. */
#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "profile/selection.h"
#include "util/error.h"
#include "util/nearest.h"
#include "util/units.h"

void input_options_init(InputOptions *self)
{
    *self = (InputOptions){
        .status = status_gauge_new(),
        .entries = {
            {"input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &self->recordings,
             "Read this recording (" DEFAULT_RECORDING "); several are merged", "FILE"},
            {"inline", 0, 0, G_OPTION_ARG_NONE, &self->split_inlined,
             "Show inlined functions apart from those that hold them", NULL},
            {"time", 0, 0, G_OPTION_ARG_FILENAME, &self->time,
             "Count only this stretch, such as 1.5s..4s, 500ms.. or ..2s", "FROM..TO"},
            {"zone", 0, 0, G_OPTION_ARG_FILENAME, &self->zone,
             "Count only what lies in this zone of the firmware", "NAME"},
            {"image", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->images,
             "Add this image, in place of any in the recording that it overlaps", "FILE[@ADDRESS]"},
            {"source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->source_maps,
             "Source files that were under FROM are now under TO", "FROM=TO"},
            {"force", 0, 0, G_OPTION_ARG_NONE, &self->force,
             "Use --image even if it is not the firmware that ran", NULL},
        }};
}

void input_options_clear(InputOptions *self)
{
    g_strfreev(self->recordings);
    g_strfreev(self->images);
    g_strfreev(self->source_maps);
    g_free(self->time);
    g_free(self->zone);
    g_clear_pointer(&self->sources, source_finder_free);
}

ImageChoice input_choice(InputOptions *self)
{
    return (ImageChoice){self->images, self->force, &self->status.gauge};
}

void input_options_omit(InputOptions *self, const char *name)
{
    GOptionEntry *entry = self->entries;
    while (strcmp(entry->long_name, name) != 0)
        entry++;
    for (; entry->long_name; entry++)
        entry[0] = entry[1];
}

static gboolean parse_range(const char *text, Query *query, GError **error)
{
    const char *dots = strstr(text, "..");
    if (!dots || dots[2] == '.')
        return fail_usage(error, "--time: '%s' is not FROM..TO.\nWrite it like 1.5s..4s or ..2s.",
                          text);
    g_autofree char *from = g_strndup(text, (gsize)(dots - text));
    query->has_range = TRUE;
    query->from = 0;
    query->to = INFINITY;
    if ((*from && !parse_seconds("--time", from, &query->from, error)) ||
        (dots[2] && !parse_seconds("--time", dots + 2, &query->to, error)))
        return FALSE;
    return query->from < query->to ||
           fail_usage(error, "--time: '%s' does not end after it starts.", text);
}

static gboolean check_samples(const Profile *profile, const InputOptions *options, GError **error)
{
    if (profile->census.samples)
        return TRUE;
    if (options->zone)
        say("no samples lie in the zone '%s'.\nRecord for longer, or at a higher rate. The agent "
            "cannot sample code that masks or outranks its interrupt.",
            options->zone);
    else if (!options->time && profile->summary.is_named)
        say("no samples were recorded.\nRecord for longer, or sample more often.");
    else if (!options->time && profile->summary.trigger)
        say("no samples were recorded, since there were never %s.\nLower -c, and check that the "
            "counter's interrupt goes to the sampling handler.",
            profile->summary.trigger);
    else if (!options->time)
        say("no samples were recorded.\nCheck that the firmware calls mcuperf_start().");
    else if (profile->summary.timed)
        say("no samples lie in --time %s.\n`mcuperf timeline` shows when there are some.",
            options->time);
    else
        return fail(error, "--time: no sample in %s has a time.", options->recordings[0]);
    return TRUE;
}

gboolean input_options_finish(InputOptions *options, Query *query, GError **error)
{
    query->grouping.split_inlined = options->split_inlined;
    if (!options->recordings)
        options->recordings = g_strdupv((char *[]){DEFAULT_RECORDING, NULL});
    if (!check_are_recordings(options->recordings, error) ||
        !check_are_images(options->images, error))
        return FALSE;
    if (!options->sources)
        options->sources = source_finder_new(options->source_maps, TRUE, error);
    query->grouping.sources = options->sources;
    return options->sources && (!options->time || parse_range(options->time, query, error));
}

static gboolean read_recordings(InputOptions *options, Profile *profile, Gauge *gauge,
                                GError **error)
{
    const ImageChoice choice = {options->images, options->force, gauge};
    g_auto(Selection) selection;
    selection_init(&selection, options->zone);
    if (options->zone &&
        !selection_find_zone(&selection, options->recordings, &choice, profile->warnings, error))
        return FALSE;
    for (guint i = 0; options->recordings[i]; i++) {
        SampleFilter filter =
            options->zone ? selection_filter(&selection, i, 0, 0) : (SampleFilter){0};
        if (!profile_load_some(profile, options->recordings[i], &choice,
                               options->zone ? &filter : NULL, error))
            return FALSE;
    }
    if (options->zone)
        g_ptr_array_add(profile->sources,
                        g_strdup_printf("only its samples in the zone '%s'", options->zone));
    return TRUE;
}

Profile *load_profile_again(InputOptions *options, Query *query, Gauge *gauge, GError **error)
{
    if (!input_options_finish(options, query, error))
        return NULL;
    g_autoptr(Profile) profile = profile_new(query);
    if (!read_recordings(options, profile, gauge, error))
        return NULL;
    profile_finish(profile);
    return g_steal_pointer(&profile);
}

Profile *load_profile(InputOptions *options, Query *query, GError **error)
{
    g_autoptr(Profile) profile = load_profile_again(options, query, &options->status.gauge, error);
    if (!profile)
        return NULL;
    say_all(profile->warnings);
    return check_samples(profile, options, error) ? g_steal_pointer(&profile) : NULL;
}

gboolean check_output(const char *output, const InputOptions *options, GError **error)
{
    return check_output_path(output, options->recordings, error) &&
           check_not_an_input(output, options->images, error);
}

gboolean fail_to_find_function(const Profile *profile, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < profile->rows.all->len; i++)
        g_ptr_array_add(names, (gpointer)((const Row *)profile->rows.all->pdata[i])->function);
    g_autofree char *nearest = nearest_names(name, (const char **)names->pdata, names->len);
    if (nearest)
        return fail(error, "no sample has a function '%s' on its stack.\nSimilar names: %s.", name,
                    nearest);
    return fail(
        error,
        "no sample has a function '%s' on its stack.\n`mcuperf report` lists those that do.%s",
        name, profile->query.grouping.split_inlined ? "" : " An inlined function needs --inline.");
}
