/* The compilation units of .debug_info, and the entries in them (DWARF 2 to 5).
 *
 * Each unit is found and read on its own, so damage to one costs no other. */
#pragma once

#include "image/dwarf/value.h"
#include "util/map.h"

/* The attributes that we read. */
typedef enum {
    FIELD_NAME,
    FIELD_LINKAGE_NAME,
    FIELD_ORIGIN, /* the abstract instance, or the declaration */
    FIELD_LOW_PC,
    FIELD_HIGH_PC,
    FIELD_RANGES,
    FIELD_DECL_LINE,
    FIELD_CALL_FILE,
    FIELD_CALL_LINE,
    FIELD_STMT_LIST,
    FIELD_COMP_DIR,
    FIELD_STR_OFFSETS_BASE,
    FIELD_ADDR_BASE,
    FIELD_RNGLISTS_BASE,
    FIELD_BYTE_SIZE,
    FIELD_MEMBER_LOCATION,
    FIELD_COUNT,
} Field;

typedef struct {
    guint64 tag; /* 0 ends a list of children */
    gboolean has_children;
    guint32 present; /* a bit for each field */
    DwarfValue fields[FIELD_COUNT + 1];
} Entry;

static inline DwarfValue entry_field(const Entry *entry, Field field)
{
    return entry->present >> field & 1 ? entry->fields[field] : (DwarfValue){VALUE_NONE};
}

/* Gives 0 if it is absent. */
static inline guint64 entry_number(const Entry *entry, Field field)
{
    DwarfValue value = entry_field(entry, field);
    return value.class == VALUE_NUMBER ? value.number : 0;
}

typedef struct {
    guint64 offset; /* in .debug_info */
    Encoding encoding;
    guint64 abbreviations; /* in .debug_abbrev */
    Cursor entries;        /* the unit's own first */
    guint64 base;          /* of its lists of ranges */
    guint64 line_table;    /* in .debug_line; NO_ADDRESS if it has none */
    const char *directory; /* where the compiler ran, or NULL */
    gboolean is_damaged;
} Unit;

typedef struct {
    DwarfSections sections;
    GArray *all; /* Unit, by offset */
    guint lost;  /* stretches of DWARF in which no unit could be read */

    /* Private. */
    Map abbreviations; /* table, code -> its description; code 0 marks a table as read */
} Units;

/* Reads only the head of each unit. `object` must outlive the result. */
Units *units_new(Object *object);
void units_free(Units *units);

/* Reads the entry that `in` starts with. Returns FALSE if it is malformed. */
gboolean units_read_entry(Units *units, const Unit *unit, Cursor *in, Entry *entry);

/* The name that the linker knows a function by, or else its name in the source; NULL if neither the
 * entry nor those that it is an instance of have one. */
const char *units_name_of(Units *units, const Unit *unit, const Entry *entry);

/* Replaces the Spans in `ranges` with the entry's, at linked addresses. Returns FALSE if they are
 * malformed. */
gboolean unit_read_ranges(const Unit *unit, const Entry *entry, GArray *ranges);
