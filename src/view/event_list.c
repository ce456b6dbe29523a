#include "view/event_list.h"

#include <string.h>

#include "chip/catalogue.h"
#include "chip/lacks.h"
#include "util/text.h"
#include "view/formats.h"

enum { TEXT_WIDTH = 100 };

typedef struct {
    const UnitFound *found;
    const UnitKind *unit;
    char *name;
    char *constant; /* for a firmware's settings */
    const char *what;
    guint bits, ways;
} Row;

static void clear_row(gpointer row)
{
    g_free(((Row *)row)->name);
    g_free(((Row *)row)->constant);
}

static void add_row(GArray *rows, const EventList *list, const Offer *offer)
{
    guint32 code = MCUPERF_EVENT_CODE(offer->event);
    g_autofree char *id = offer->unit->name ? g_strdup(offer->unit->id_name)
                                            : g_strdup_printf("%u", offer->found->id);
    /* A live target has shown which way it is read. */
    guint ways = !list->is_live || offer->ways == WAY_SWO ? offer->ways
                 : list->inventory->by_port               ? WAY_PORT
                                                          : WAY_AGENT;
    Row row = {offer->found,
               offer->unit,
               inventory_name(list->inventory, offer->event),
               g_strdup_printf("MCUPERF_EVENT(%s, 0x%X)", id, code),
               offer->kind ? offer->kind->what : "a raw code, which the unit's manual explains",
               offer->bits,
               ways};
    g_array_append_val(rows, row);
}

static Offer offer_for(const EventList *list, const GArray *offers, guint32 event)
{
    for (guint i = 0; i < offers->len; i++)
        if (g_array_index(offers, Offer, i).event == event)
            return g_array_index(offers, Offer, i);
    const UnitFound *found = list->inventory->units;
    while (found->id != MCUPERF_EVENT_UNIT(event))
        found++;
    const UnitKind *unit = unit_kind_of(found);
    return (Offer){found, unit, NULL, event, unit->bits, unit->ways};
}

static GArray *gather_rows(const EventList *list)
{
    g_autoptr(GArray) offers = inventory_offers(list->inventory);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(rows, clear_row);
    for (guint i = 0; i < (list->chosen ? list->chosen : offers)->len; i++) {
        Offer offer = list->chosen
                          ? offer_for(list, offers, g_array_index(list->chosen, guint32, i))
                          : g_array_index(offers, Offer, i);
        add_row(rows, list, &offer);
    }
    return rows;
}

static GArray *gather_lacks(const EventList *list)
{
    return list->chosen ? g_array_new(FALSE, FALSE, sizeof(Lack))
                        : inventory_lacks(list->inventory);
}

static const char *unit_name(const UnitKind *unit)
{
    return unit->name ? unit->name : "The firmware's own unit";
}

static const char *ways_text(guint ways)
{
    return ways == WAY_SWO     ? "SWO"
           : ways == WAY_AGENT ? "agent"
           : ways == WAY_PORT  ? "debug port"
                               : "agent, debug port";
}

/* Goes on from where the last line of `out` ends. */
static void write_wrapped(GString *out, guint indent, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    const char *line = strrchr(out->str, '\n');
    gsize column = line ? strlen(line + 1) : out->len;
    for (char **word = words; *word; word++) {
        if (word != words && column + 1 + strlen(*word) > TEXT_WIDTH) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word != words) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, *word);
        column += strlen(*word);
    }
    g_string_append_c(out, '\n');
}

static void write_unit(GString *out, const EventList *list, const UnitFound *found)
{
    const UnitKind *unit = unit_kind_of(found);
    guint counters = unit_free_counters(found);
    g_autoptr(GString) text = g_string_new(unit_name(unit));
    g_string_append(text, unit->is_shared ? ", for the whole chip." : ".");
    if (counters)
        g_string_append_printf(text, " %u counter%s for any event%s; more events take turns.",
                               counters, plural(counters),
                               found->counters & ~unit->counters ? ", beside the fixed ones" : "");
    if (counters && unit->interrupts && !list->inventory->by_port)
        g_string_append(text, " The agent can sample on them.");
    if (counters && found == inventory_raw_unit(list->inventory))
        g_string_append_printf(text, " Raw codes: r0 to r%x.", unit->highest_raw);
    else if (counters)
        g_string_append_printf(text, " Raw codes: r0@%u to r%x@%u.", found->id, unit->highest_raw,
                               found->id);
    if (unit->saturates)
        g_string_append(text, " They stop when full, so each reading clears them.");
    if (unit->note)
        g_string_append_printf(text, " %s", unit->note);
    g_string_append_c(out, '\n');
    write_wrapped(out, 0, text->str);
    if (list->is_verbose && unit->driver)
        g_string_append_printf(out, "In a firmware's `units`: &%s\n", unit->driver);
}

typedef struct {
    int name, ways;
} Widths;

static Widths measure(const GArray *rows)
{
    Widths widths = {(int)strlen("EVENT"), (int)strlen("READ BY")};
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        widths.name = MAX(widths.name, (int)strlen(row->name));
        widths.ways = MAX(widths.ways, (int)strlen(ways_text(row->ways)));
    }
    return widths;
}

/* Those of `only`, or all if that is NULL. */
static void write_rows(GString *out, const EventList *list, const GArray *rows,
                       const UnitFound *only)
{
    Widths widths = measure(rows);
    gboolean has_heading = FALSE;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        if (only && row->found != only)
            continue;
        if (!has_heading)
            g_string_append_printf(out, "  %-*s  BITS  %-*s  WHAT IT COUNTS\n", widths.name,
                                   "EVENT", widths.ways, "READ BY");
        has_heading = TRUE;
        g_string_append_printf(out, "  %-*s  %4u  %-*s  %s\n", widths.name, row->name, row->bits,
                               widths.ways, ways_text(row->ways), row->what);
        if (list->is_verbose && row->ways != WAY_SWO && row->unit->driver && !only)
            g_string_append_printf(out, "      %s, with &%s\n", row->constant, row->unit->driver);
        else if (list->is_verbose && row->ways != WAY_SWO)
            g_string_append_printf(out, "      %s\n", row->constant);
    }
}

static void write_verdict(GString *out, const EventList *list, const GArray *rows)
{
    const char *title = chip_of_inventory(list->inventory)->title;
    g_string_append_c(out, g_ascii_toupper(*title));
    g_string_append(out, title + 1);
    if (list->is_live)
        g_string_append(out, list->inventory->by_port ? ", through its debug port,"
                                                      : ", through its agent,");
    if (rows->len == 1 && !inventory_raw_unit(list->inventory))
        g_string_append_printf(out, " counts only %s.\n", g_array_index(rows, Row, 0).name);
    else if (rows->len)
        g_string_append_printf(out, " counts %u event%s.\n", rows->len, plural(rows->len));
    else
        g_string_append(out, inventory_raw_unit(list->inventory) ? " counts raw codes.\n"
                                                                 : " counts nothing.\n");
}

static gboolean has_rows(const GArray *rows, const UnitFound *found)
{
    for (guint i = 0; i < rows->len; i++)
        if (g_array_index(rows, Row, i).found == found)
            return TRUE;
    return FALSE;
}

void event_list_write_text(const EventList *list, GString *out)
{
    g_autoptr(GArray) rows = gather_rows(list);
    if (list->chosen) {
        write_rows(out, list, rows, NULL);
        return;
    }
    write_verdict(out, list, rows);
    for (guint i = 0; i < list->inventory->count; i++) {
        const UnitFound *found = &list->inventory->units[i];
        if (has_rows(rows, found) || unit_free_counters(found)) {
            write_unit(out, list, found);
            write_rows(out, list, rows, found);
        }
    }
    g_autoptr(GArray) lacks = gather_lacks(list);
    if (lacks->len)
        g_string_append(out, "\nIt cannot count:\n");
    for (guint i = 0; i < lacks->len; i++) {
        const Lack *lack = &g_array_index(lacks, Lack, i);
        enum { NAME_WIDTH = sizeof "branch-misses" };
        g_string_append_printf(out, "  %-*s ", NAME_WIDTH, lack->event);
        write_wrapped(out, NAME_WIDTH + 3, lack->why);
    }
}

static void write_record(GString *out, const char *const *fields, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        csv_write_text(out, fields[i]);
        g_string_append_c(out, i + 1 < count ? ',' : '\n');
    }
}

void event_list_write_csv(const EventList *list, GString *out)
{
    g_autoptr(GArray) rows = gather_rows(list);
    g_autoptr(GArray) lacks = gather_lacks(list);
    g_string_append(out, "event,unit,bits,read_by,counts,constant,driver,why_not\n");
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        Grouped bits = grouped(row->bits);
        const char *fields[] = {row->name,
                                unit_name(row->unit),
                                bits.text,
                                ways_text(row->ways),
                                row->what,
                                row->constant,
                                row->unit->driver ? row->unit->driver : "",
                                ""};
        write_record(out, fields, G_N_ELEMENTS(fields));
    }
    for (guint i = 0; i < lacks->len; i++) {
        const Lack *lack = &g_array_index(lacks, Lack, i);
        const char *fields[] = {lack->event, "", "", "", "", "", "", lack->why};
        write_record(out, fields, G_N_ELEMENTS(fields));
    }
}

static json_t *row_object(const Row *row)
{
    g_auto(GStrv) names = g_strsplit(ways_text(row->ways), ", ", 0);
    json_t *ways = json_array();
    for (char **name = names; *name; name++)
        json_array_append_new(ways, json_string(*name));
    return json_pack("{ss ss si so ss ss ss?}", "event", row->name, "unit", unit_name(row->unit),
                     "bits", (int)row->bits, "read_by", ways, "counts", row->what, "constant",
                     row->constant, "driver", row->unit->driver);
}

void event_list_write_json(const EventList *list, GString *out)
{
    g_autoptr(GArray) rows = gather_rows(list);
    g_autoptr(GArray) lacks = gather_lacks(list);
    json_t *units = json_array();
    json_t *events = json_array();
    json_t *cannot = json_array();
    for (guint i = 0; i < list->inventory->count; i++) {
        const UnitFound *found = &list->inventory->units[i];
        const UnitKind *unit = unit_kind_of(found);
        json_array_append_new(units,
                              json_pack("{ss si si sb sb sb}", "unit", unit_name(unit), "id",
                                        (int)found->id, "free_counters",
                                        (int)unit_free_counters(found), "shared", unit->is_shared,
                                        "saturates", unit->saturates, "samples", unit->interrupts));
    }
    for (guint i = 0; i < rows->len; i++)
        json_array_append_new(events, row_object(&g_array_index(rows, Row, i)));
    for (guint i = 0; i < lacks->len; i++) {
        const Lack *lack = &g_array_index(lacks, Lack, i);
        json_array_append_new(cannot,
                              json_pack("{ss ss}", "event", lack->event, "why_not", lack->why));
    }
    json_write(out, json_pack("{ss? so so so}", "chip", chip_of_inventory(list->inventory)->name,
                              "units", units, "events", events, "cannot", cannot));
}

void event_list_write_chips(GString *out)
{
    for (const Chip *chip = chips; chip->name; chip++)
        if (chip->pattern)
            g_string_append_printf(out, "%-13s %s\n", chip->name, chip->title);
    g_string_append(out, "\nPart numbers such as STM32F407, nRF52840 or TMS320F28035 work too.\n");
}
