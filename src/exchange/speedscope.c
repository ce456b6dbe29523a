/* speedscope's JSON, as its file-format-schema.json defines it: a table of frames, and for each
 * context a "sampled" profile, whose stacks list frames from the outermost in. */
#include <jansson.h>
#include <math.h>

#include "exchange/format.h"
#include "util/error.h"
#include "util/paths.h"
#include "util/text.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

static void write_frames(Export *export)
{
    GString *out = export->out;
    for (guint i = 0; i < export->ledger->routines->len; i++) {
        const Routine *routine = export->ledger->routines->pdata[i];
        g_string_append(out, i ? ",\n{\"name\":" : "\n{\"name\":");
        append_json_string(out, routine->name);
        if (routine->file)
            append_json_string(g_string_append(out, ",\"file\":"), routine->file);
        if (routine->line)
            g_string_append_printf(out, ",\"line\":%u", routine->line);
        g_string_append_c(out, '}');
        export_may_flush(export);
    }
}

static char *describe(const Path *path)
{
    g_autoptr(GPtrArray) routines = g_ptr_array_new();
    for (; path; path = path->caller)
        g_ptr_array_add(routines, (gpointer)path->site->routine);
    GString *text = g_string_new(",[");
    for (guint i = routines->len; i-- > 0;)
        g_string_append_printf(text, "%u%c", ((const Routine *)routines->pdata[i])->index,
                               i ? ',' : ']');
    return g_string_free(text, FALSE);
}

/* `stacks` keeps the text of each path. */
static void write_profile(Export *export, const Strand *strand, guint64 weight, char **stacks)
{
    const Ledger *ledger = export->ledger;
    GString *out = export->out;
    g_autofree char *name = ledger->cores->len > 1
                                ? g_strdup_printf("%s, core %u", strand->name, strand->core)
                                : g_strdup(strand->name);
    append_json_string(g_string_append(out, "{\"type\":\"sampled\",\"name\":"), name);
    g_string_append_printf(out,
                           ",\"unit\":\"none\",\"startValue\":0,\"endValue\":%" G_GUINT64_FORMAT
                           ",\n\"samples\":[",
                           weight);
    Entry entry;
    g_auto(SpoolReader) samples = ledger_read(ledger, strand->index);
    for (gboolean is_first = TRUE; ledger_next(ledger, &samples, &entry); is_first = FALSE) {
        char **stack = &stacks[entry.path->index];
        *stack = *stack ? *stack : describe(entry.path);
        g_string_append(out, *stack + is_first);
        export_may_flush(export);
    }
    g_string_append(out, "],\n\"weights\":[");
    g_auto(SpoolReader) weights = ledger_read(ledger, strand->index);
    for (gboolean is_first = TRUE; ledger_next(ledger, &weights, &entry); is_first = FALSE) {
        append_number(is_first ? out : g_string_append_c(out, ','), entry.weight, 0);
        export_may_flush(export);
    }
    g_string_append(out, "]}");
}

static void write_file(Export *export)
{
    const Ledger *ledger = export->ledger;
    GString *out = export->out;
    g_autofree guint64 *weights = g_new0(guint64, ledger->strands->len + 1);
    guint heaviest = 0;
    for (guint i = 0; i < ledger->paths->len; i++) {
        const Path *path = ledger->paths->pdata[i];
        weights[path->strand->index] += path->weight;
        if (weights[path->strand->index] > weights[heaviest] && !is_idle_name(path->strand->name))
            heaviest = path->strand->index;
    }
    g_autofree char *name = text_printable(
        path_base_name(ledger->image_path ? ledger->image_path : export->recording), -1, "");
    append_json_string(
        g_string_append(out, "{\"$schema\":\"" SCHEMA "\",\"exporter\":\"mcuperf\",\"name\":"),
        name);
    g_string_append_printf(out, ",\"activeProfileIndex\":%u,\"shared\":{\"frames\":[", heaviest);
    write_frames(export);
    g_string_append(out, "]},\"profiles\":[\n");
    g_autofree char **stacks = g_new0(char *, ledger->paths->len);
    for (guint i = 0; i < ledger->strands->len; i++) {
        g_string_append(out, i ? ",\n" : "");
        write_profile(export, ledger->strands->pdata[i], weights[i], stacks);
    }
    g_string_append(out, "]}\n");
    for (guint i = 0; i < ledger->paths->len; i++)
        g_free(stacks[i]);
}

static gboolean recognise(const Import *import)
{
    g_auto(Lines) lines = lines_of(import);
    return lines_next_of_data(&lines) &&
           g_regex_match_simple("^\\s*(\\[\\s*)?{\\s*(\"|$)", lines.text->str, G_REGEX_RAW, 0);
}

/* Weights that are times become nanoseconds. */
static double scale_of(const char *unit)
{
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    for (guint i = 0; i < G_N_ELEMENTS(units); i++)
        if (!g_strcmp0(unit, units[i]))
            return pow(1000, i);
    return 0;
}

static guint64 name_of(Intake *intake, const json_t *frame)
{
    const char *file = json_string_value(json_object_get(frame, "file"));
    return intake_name(intake,
                       (NameEvent){.address = NO_ADDRESS,
                                   .function = json_string_value(json_object_get(frame, "name")),
                                   .file = file,
                                   .distinction = file ? path_base_name(file) : NULL});
}

/* `names` has the number of each frame. Returns what is wrong with it, or NULL. */
static const char *read_profile(Intake *intake, const json_t *profile, const GArray *names)
{
    const json_t *samples = json_object_get(profile, "samples");
    const json_t *weights = json_object_get(profile, "weights");
    const char *name = json_string_value(json_object_get(profile, "name"));
    double scale = scale_of(json_string_value(json_object_get(profile, "unit")));
    if (!json_is_array(samples))
        return "has no samples. One of the type 'evented' cannot be imported";
    if (json_array_size(samples) != json_array_size(weights))
        return "does not have a weight for each sample";
    if (intake->arrivals && intake->is_clock != (scale > 0))
        return "does not weigh its samples as those before it do, so they cannot be added up";
    intake->weighing = scale > 0 ? WEIGHTS_PERIOD : WEIGHTS_COUNT;
    intake->event = scale > 0 ? "nanosecond" : NULL;
    intake->is_clock = scale > 0;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (gsize i = 0; i < json_array_size(samples); i++) {
        const json_t *stack = json_array_get(samples, i);
        double weight = json_number_value(json_array_get(weights, i)) * MAX(scale, 1);
        if (!json_is_array(stack))
            return "has a sample that is no list of frames";
        if (!json_is_number(json_array_get(weights, i)) || weight < 0 ||
            weight > (double)G_MAXINT64 / 2 || (scale == 0 && weight != floor(weight)))
            return "has a weight that is no count";
        g_array_set_size(frames, 0);
        for (gsize level = json_array_size(stack); level-- > 0;) {
            const json_t *index = json_array_get(stack, level);
            if (!json_is_integer(index) || (guint64)json_integer_value(index) >= names->len)
                return "has a frame that is not in the file's table";
            g_array_append_val(frames, g_array_index(names, guint64, json_integer_value(index)));
        }
        if (!frames->len)
            g_array_append_vals(frames, &(guint64){intake_function(intake, NULL)}, 1);
        intake_add(intake, (Arrival){(const guint64 *)(void *)frames->data, frames->len,
                                     (guint64)llround(weight),
                                     .task = intake_task(intake, name ? name : "", 0)});
    }
    return NULL;
}

static gboolean read_profiles(Import *import, const json_t *root, GError **error)
{
    const json_t *frames = json_object_get(json_object_get(root, "shared"), "frames");
    const json_t *profiles = json_object_get(root, "profiles");
    if (!frames || !profiles)
        return fail(
            error, "%s is JSON, but not speedscope's, which is the only kind that can be imported.",
            import->name);
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (gsize i = 0; i < json_array_size(frames); i++)
        g_array_append_vals(names, &(guint64){name_of(import->intake, json_array_get(frames, i))},
                            1);
    for (gsize i = 0; i < json_array_size(profiles); i++) {
        const char *fault = read_profile(import->intake, json_array_get(profiles, i), names);
        if (fault)
            return fail(error, "%s: profile %zu %s.", import->name, i + 1, fault);
    }
    return TRUE;
}

static gboolean read_file(Import *import, GError **error)
{
    Cursor in = import_cursor(import);
    cursor_take(&in, import_starts_with(import, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    json_error_t fault;
    json_t *root = json_loadb((const char *)in.at, cursor_left(&in), 0, &fault);
    if (!root && !*fault.text) /* Jansson has no words for that */
        return fail(error,
                    "out of memory.\nReading %s takes about 30 times its size. pprof's format and "
                    "folded stacks take far less.",
                    import->name);
    if (!root)
        return fail(error, "%s, line %d, offset %d: the JSON is cut short or damaged: %s.",
                    import->name, fault.line, fault.position, fault.text);
    gboolean done = read_profiles(import, root, error);
    json_decref(root);
    return done;
}

const Format format_speedscope = {"speedscope",
                                  .recognise = recognise,
                                  .read = read_file,
                                  .write = write_file,
                                  .plan = {KEEP_BY_STRAND, .lines = TRUE},
                                  .carries = CARRIES_CONTEXTS | CARRIES_STACKS};
