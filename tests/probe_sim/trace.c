/* What a core does at each moment: a recorded trace, a script or a time stamp. */
#include <string.h>

#include "target.h"

#define INSTRUCTION (32 * NS)

typedef struct {
    uint32_t address, value;
} Write;

typedef struct {
    Time duration;
    Activity activity;
    bool has_pc;
    guint first_write, end_write;
} Line;

struct Trace {
    uint32_t first_stamp;

    uint8_t *pcs;
    size_t pc_count;

    GArray *lines, *writes;
    Time period;
    guint current; /* the line whose writes were made last */
    Time current_end;
};

static uint32_t parse_number(const char *text, guint base, const char *line)
{
    char *end = NULL;
    uint64_t value = g_ascii_strtoull(text, &end, base);
    if (end == text || *end || value > UINT32_MAX)
        settings_fail("SIM_TRACE: '%s' is not a number, in '%s'", text, line);
    return (uint32_t)value;
}

static State parse_state(const char *word, const char *line)
{
    static const char *const names[] = {
        [RUNNING] = "run", [SLEEPING] = "sleep", [SECURE] = "secure"};
    for (size_t state = 0; state < G_N_ELEMENTS(names); state++)
        if (g_strcmp0(word, names[state]) == 0)
            return (State)state;
    settings_fail("SIM_TRACE: no state of run, sleep or secure in '%s'", line);
}

static void parse_assignment(Trace *trace, Line *line, char *word, const char *text)
{
    char *value = strchr(word, '=');
    if (!value)
        settings_fail("SIM_TRACE: '%s' has no '=', in '%s'", word, text);
    *value++ = '\0';
    if (strcmp(word, "pc") == 0) {
        line->activity.pc = parse_number(value, 16, text);
        line->has_pc = true;
    } else if (strcmp(word, "exception") == 0) {
        line->activity.exception = parse_number(value, 10, text);
    } else {
        Write write = {parse_number(word, 16, text), parse_number(value, 16, text)};
        if (write.address % 4)
            settings_fail("SIM_TRACE: %s is not aligned, in '%s'", word, text);
        g_array_append_val(trace->writes, write);
    }
}

static void parse_line(Trace *trace, const char *text)
{
    g_autofree char *copy = g_strdup(text);
    char *rest = NULL;
    char *word = strtok_r(copy, " \t\r", &rest);
    if (!word || *word == '#')
        return;
    char *end = NULL;
    Line line = {.duration = (Time)(g_ascii_strtod(word, &end) * (double)US),
                 .first_write = trace->writes->len};
    if (*end || line.duration < 0)
        settings_fail("SIM_TRACE: '%s' does not start with a duration", text);
    line.activity.state = parse_state(strtok_r(NULL, " \t\r", &rest), text);
    while ((word = strtok_r(NULL, " \t\r", &rest)))
        parse_assignment(trace, &line, word, text);
    line.end_write = trace->writes->len;
    trace->period += line.duration;
    g_array_append_val(trace->lines, line);
}

static void parse_script(Trace *trace, const char *text)
{
    trace->lines = g_array_new(false, false, sizeof(Line));
    trace->writes = g_array_new(false, false, sizeof(Write));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        parse_line(trace, *line);
    if (trace->period == 0)
        settings_fail("SIM_TRACE: the script takes no time");
    trace->current = trace->lines->len - 1;
}

Trace *trace_load(const char *path, uint32_t first_stamp)
{
    Trace *trace = g_new0(Trace, 1);
    trace->first_stamp = first_stamp;
    if (!path || !*path)
        return trace;
    size_t size = 0;
    uint8_t *bytes = settings_read_file(path, &size);
    if (g_utf8_validate_len((char *)bytes, size, NULL)) {
        parse_script(trace, (char *)bytes);
        g_free(bytes);
    } else if (size % 4 == 0) {
        trace->pcs = bytes;
        trace->pc_count = size / 4;
    } else {
        settings_fail("SIM_TRACE: %s is neither text nor 32-bit words", path);
    }
    return trace;
}

static uint32_t stamp(const Trace *trace, Time time)
{
    return trace->first_stamp + 2 * (uint32_t)(time / US);
}

static Activity script_at(Trace *trace, Time time)
{
    /* One whole round makes every write, so those before it can be skipped. */
    Time rounds = (time - trace->current_end) / trace->period;
    if (rounds > 1)
        trace->current_end += (rounds - 1) * trace->period;
    const Line *line = &g_array_index(trace->lines, Line, trace->current);
    while (time >= trace->current_end) {
        trace->current = (trace->current + 1) % trace->lines->len;
        line = &g_array_index(trace->lines, Line, trace->current);
        trace->current_end += line->duration;
        for (guint i = line->first_write; i < line->end_write; i++) {
            Write write = g_array_index(trace->writes, Write, i);
            memory_poke(write.address, write.value);
        }
    }
    Activity activity = line->activity;
    if (!line->has_pc)
        activity.pc =
            stamp(trace, activity.state == SLEEPING ? trace->current_end - line->duration : time);
    return activity;
}

Activity trace_at(Trace *trace, Time time)
{
    if (trace->lines)
        return script_at(trace, time);
    if (trace->pcs)
        return (Activity){
            .pc = load_word(trace->pcs + (size_t)(time / INSTRUCTION) % trace->pc_count * 4)};
    return (Activity){.pc = stamp(trace, time)};
}
