#include "exchange/table.h"

#include "exchange/cells.h"
#include "exchange/export.h"
#include "util/csv.h"
#include "util/error.h"
#include "util/text.h"

enum { MOST_HEADING_LINES = 20, MOST_INFERRED = 16, SURVEYED_ROWS = 100000, SHORTEST_ADDRESS = 6 };

#define COLUMNS_ADVICE "Say what each is, as in --columns time,address or --columns address,count."

#define ROW_NUMBERS_REMARK                                                                         \
    "took column %u for the numbers of the rows.\nIf it is not, say what each is with --columns."

/* Code Composer Studio and DSS open a .dat file of memory so. */
#define TI_DATA_HEADING "^1651 [0-9]( [[:xdigit:]]+){3,4} *$"

/* The words by which a heading, or --columns, names each column. */
static const char *const column_words[COLUMN_KINDS] = {
    [COLUMN_ADDRESS] = " address addresses addr pc ip epc mepc program ",
    [COLUMN_TIME] = " time times timestamp t elapsed ",
    [COLUMN_COUNT] = " count counts samples hits hit occurrences frequency freq n ",
    [COLUMN_WEIGHT] = " weight ",
    [COLUMN_CORE] = " core cpu ",
    [COLUMN_CONTEXT] = " context task thread ",
    [COLUMN_FUNCTION] = " function symbol ",
    [COLUMN_FILE] = " file ",
    [COLUMN_LINE] = " line ",
    [COLUMN_CALLERS] = " callers "};

/* The first that stands outside quotes; a comma between digits is a decimal one if another kind
 * follows them. */
static char separator_of(const char *line)
{
    const char *number = line + strspn(line, " ");
    gsize whole = strspn(number, G_CSET_DIGITS);
    if (whole && number[whole] == ',' && g_ascii_isdigit(number[whole + 1])) {
        const char *after = number + whole + 1 + strspn(number + whole + 1, "0123456789eE+-");
        const char *next = after + strspn(after, " ");
        if (*after && strchr(" \t;|", *after) && *next && *next != ',')
            return (char)(strchr("\t;|", *next) ? *next : ' ');
    }
    gboolean is_quoted = FALSE;
    for (const char *at = line; *at; at++) {
        is_quoted ^= *at == '"';
        if (!is_quoted && strchr("\t;,|", *at))
            return *at;
    }
    return ' ';
}

/* A spreadsheet's error, such as #N/A, opens no comment. */
static gboolean is_blank(const char *line)
{
    return !line[strspn(line, " \t,;|\"_=+-")] ||
           (line[strspn(line, " \t")] == '#' &&
            !g_regex_match_simple("^#(N/A|[A-Z/0]+[!?])", line, G_REGEX_RAW, 0));
}

static void split(const Table *self, char *line, GPtrArray *fields)
{
    char *comment = self->is_named ? NULL : strstr(line, " #");
    if (comment)
        *comment = '\0';
    if (!self->is_named)
        cells_drop_commentary(line);
    if (!self->is_named && self->separator == ' ') /* as in PC=0x1a3c */
        g_strdelimit(line, "=", ' ');
    if (!csv_split(line, self->separator, fields))
        g_ptr_array_set_size(fields, 0);
    for (guint i = fields->len; i-- > 0;)
        if (!*(const char *)fields->pdata[i] &&
            (!self->keeps_empty_fields || (i >= self->width && i + 1 == fields->len)))
            g_ptr_array_remove_index(fields, i);
}

/* A spreadsheet's sum is no sample. A function may have such a name, but then it has an address,
 * or is in lower case. */
static gboolean is_total(const Table *self, const GPtrArray *fields)
{
    const char *first = fields->len ? fields->pdata[0] : "";
    if (!*first || !strchr(self->is_named ? "GST" : "GSTgst", *first) ||
        !g_regex_match_simple("^((grand )?totals?|sum)(:|$| )|^grand$", first,
                              G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return FALSE;
    gint at = self->at[COLUMN_ADDRESS];
    return at < 0 || at >= (gint)fields->len || !cell_address(fields->pdata[at], 16, &(guint64){0});
}

gboolean table_next(const Table *self, Lines *lines, GPtrArray *fields)
{
    while (lines_next(lines)) {
        char *line = lines->number < self->first_line ? NULL : text_tidy(lines->text);
        if (!line || is_blank(line) || !g_strcmp0(line, self->heading))
            continue;
        split(self, line, fields);
        if (!is_total(self, fields))
            return TRUE;
    }
    return FALSE;
}

static void forget_columns(Table *self)
{
    for (Column column = 0; column < COLUMN_KINDS; column++)
        self->at[column] = -1;
    self->time_unit = 1;
    self->radix = 0;
}

/* `word` has a blank at each end. Returns COLUMN_KINDS if it names none. */
static Column column_named(const char *word)
{
    Column column = 0;
    while (column < COLUMN_KINDS && !strstr(column_words[column], word))
        column++;
    return column;
}

/* Returns whether it knows the name. */
static gboolean name_column(Table *self, const char *name, guint index)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " _-()[]/.:#", -1);
    Column found = COLUMN_KINDS;
    double unit = 0;
    guint radix = 0;
    for (char **word = words; *word; word++) {
        g_autofree char *padded = g_strconcat(" ", *word, " ", NULL);
        found = found == COLUMN_KINDS ? column_named(padded) : found;
        if (found == COLUMN_ADDRESS && strstr(" count counts hits ", padded))
            found = COLUMN_COUNT;
        unit = unit > 0 ? unit : time_unit_named(*word);
        radix = strstr(" hex hexadecimal ", padded) ? 16
                : strstr(" dec decimal ", padded)   ? 10
                                                    : radix;
        /* With no rate these give no time, and they count no samples. Nor is a return address a
         * sample's own. */
        if (strstr(" ticks tick cycles cycle percent % lr return ", padded))
            return FALSE;
    }
    found = found == COLUMN_KINDS && unit > 0 ? COLUMN_TIME : found;
    if (found == COLUMN_KINDS || self->at[found] >= 0)
        return FALSE;
    self->at[found] = (gint)index;
    self->time_unit = found == COLUMN_TIME && unit > 0 ? unit : self->time_unit;
    self->radix = found == COLUMN_ADDRESS ? radix : self->radix;
    return TRUE;
}

static gboolean take_columns_flag(Table *self, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    forget_columns(self);
    self->width = g_strv_length(names);
    for (guint i = 0; names[i]; i++)
        if (strcmp(g_strstrip(names[i]), "-") != 0 && !name_column(self, names[i], i))
            return fail_usage(error,
                              "--columns: '%s' is no kind of column, or is there twice.\nThere are "
                              "address, count, time (in "
                              "seconds), ms, us, ns, core and task; and - for one to pass over.",
                              names[i]);
    return self->at[COLUMN_ADDRESS] >= 0 || self->at[COLUMN_FUNCTION] >= 0 ||
           fail_usage(error, "--columns: none of them is the address.");
}

/* Whether `heading` names the columns of `row`, the next line. If so they are set. */
static gboolean take_heading(Table *self, const char *heading, const char *row)
{
    g_autofree char *names = g_strdup(heading + strspn(heading, "# "));
    g_autofree char *values = g_strdup(row);
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    Table trial = {.separator = separator_of(names)};
    forget_columns(&trial);
    trial.keeps_empty_fields = trial.separator != ' ';
    csv_split(names, trial.separator, fields);
    for (guint i = 0; i < fields->len; i++) {
        name_column(&trial, fields->pdata[i], i);
        trial.width = *(const char *)fields->pdata[i] ? i + 1 : trial.width;
    }
    trial.is_named = trial.at[COLUMN_FUNCTION] >= 0;
    split(&trial, values, fields);
    gint key = trial.at[COLUMN_ADDRESS] >= 0 ? trial.at[COLUMN_ADDRESS] : trial.at[COLUMN_FUNCTION];
    guint64 number = 0;
    /* A title such as "PC samples" is made of the same words. */
    if (key < 0 || fields->len != trial.width ||
        (trial.at[COLUMN_ADDRESS] < 0 && trial.width < 2) ||
        ((!trial.is_named || trial.separator == ' ') && trial.at[COLUMN_ADDRESS] >= 0 &&
         !cell_address(fields->pdata[key], 16, &number)) ||
        (trial.separator == ' ' && trial.at[COLUMN_COUNT] >= 0 &&
         !cell_count(fields->pdata[trial.at[COLUMN_COUNT]], &number)))
        return FALSE;
    *self = trial;
    return TRUE;
}

/* A row has numbers alone, or else an address that is marked as one. */
static gboolean is_row(Table *self, const char *line)
{
    g_autofree char *copy = g_strdup(line);
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    cells_drop_commentary(copy);
    self->separator = separator_of(copy);
    split(self, copy, fields);
    self->width = fields->len;
    gboolean are_numbers = strpbrk(line, G_CSET_DIGITS) != NULL;
    for (guint i = 0; i < fields->len; i++) {
        guint64 address = 0;
        AddressLook look = cell_address(fields->pdata[i], 16, &address);
        if (look == ADDRESS_MARKED || (look && strlen(fields->pdata[i]) > SHORTEST_ADDRESS &&
                                       strpbrk(fields->pdata[i], G_CSET_DIGITS)))
            return TRUE;
        are_numbers &= look || cell_time(fields->pdata[i], &(double){0}, &(double){1});
    }
    return are_numbers && fields->len;
}

/* A title can mention an address. Then the line below is not like it. */
static gboolean starts_rows(Table *self, const char *line, const Lines *lines)
{
    Lines ahead = *lines;
    g_autoptr(GString) text = ahead.text = g_string_new("");
    Table next = {0};
    while (lines_next(&ahead) && is_blank(text_tidy(text)))
        g_string_truncate(text, 0);
    return is_row(self, line) &&
           (!g_ascii_isalpha(*line) || !text->len ||
            (is_row(&next, text->str) && next.width == self->width) || self->width <= 2);
}

static gboolean find_rows(Table *self, Import *import, gboolean *is_headed, GError **error)
{
    g_auto(Lines) lines = lines_of(import);
    guint headings = 0;
    g_autofree char *before = NULL;
    while (lines_next(&lines)) {
        const char *line = text_tidy(lines.text);
        if ((is_blank(line) && !strchr(line, '#')) ||
            g_regex_match_simple(TI_DATA_HEADING, line, G_REGEX_RAW, 0))
            continue;
        if (!is_blank(line) && ((*is_headed = before && take_heading(self, before, line)) ||
                                starts_rows(self, line, &lines))) {
            self->first_line = lines.number;
            self->heading = g_steal_pointer(&before);
            if (headings > (guint)*is_headed)
                remark(import, "passed over %u line%s of headings.", headings, plural(headings));
            return TRUE;
        }
        /* A line that starts like a sample is no title, though one may start with a date. */
        if (!is_blank(line) &&
            (++headings > MOST_HEADING_LINES ||
             g_regex_match_simple("^\\s*[-+.]?\\d(?!\\d*[-/.]\\d+[-/.]\\d)", line, G_REGEX_RAW, 0)))
            return lines_fail(&lines, error,
                              "is not a sample, and the file is in no other format that is known.\n"
                              "A list has an address on each line, and may have a time or a count "
                              "beside it. It may start with %d other lines.",
                              MOST_HEADING_LINES);
        g_free(before);
        before = g_strdup(line);
    }
    return fail(error, "no samples: no line of %s is one, in any format that is known.",
                import->name);
}

/* What the fields of one column are like. */
typedef struct {
    guint64 looks[ADDRESS_DECIMAL + 1];
    guint64 in_code[2]; /* as decimal, and as hex */
    guint64 counts, times;
    gboolean falls, varies, repeats;
    gboolean skips; /* somewhere it does not rise by 1 */
    double last;
    GHashTable *seen;
    char *example;
} Survey;

static void survey_field(Survey *self, const Images *images, const char *text, gboolean is_first)
{
    guint64 number = 0;
    AddressLook look = cell_address(text, 16, &number);
    self->looks[look]++;
    self->in_code[1] += look && images_find(images, number);
    self->in_code[0] += cell_address(text, 10, &number) && images_find(images, number);
    self->counts += cell_count(text, &number) ? 1 : 0;
    self->repeats |= !g_hash_table_add(self->seen, g_strdup(text));
    double time = 0;
    self->times += cell_time(text, &time, &(double){1}) ? 1 : 0;
    self->falls |= !is_first && time < self->last;
    self->varies |= !is_first && time != self->last;
    self->skips |= is_first ? time > 1 : time != self->last + 1;
    self->last = time;
    if (look && !self->example)
        self->example = g_strdup(text);
}

/* How sure it is that a column has the addresses: 0 for not at all. */
static guint address_rank(const Survey *column, guint64 rows)
{
    if (column->looks[NOT_AN_ADDRESS] > rows / 2 || !column->example)
        return 0;
    gboolean is_in_code = MAX(column->in_code[0], column->in_code[1]) > rows / 2;
    gboolean is_hex = column->looks[ADDRESS_MARKED] || column->looks[ADDRESS_OF_LETTERS] ||
                      column->looks[ADDRESS_PADDED];
    return 1 + (strlen(column->example) >= SHORTEST_ADDRESS ? 1U : 0U) + (is_hex ? 4U : 0U) +
           (is_in_code ? 2U : 0U);
}

static gboolean numbers_rows(const Table *self, const Survey *columns, guint index)
{
    return !columns[index].skips && columns[self->at[COLUMN_ADDRESS]].repeats &&
           columns[index].counts == columns[index].times;
}

/* GDB gives a register in hex, and then in decimal. */
static gboolean restates(const Survey *column, const Survey *addresses)
{
    guint64 number = 0;
    guint64 address = 0;
    return column->example && cell_count(column->example, &number) &&
           cell_address(addresses->example, 16, &address) == ADDRESS_MARKED && number == address;
}

/* Times never fall, and a list with counts has each address once. */
static gboolean infer_other(Table *self, Import *import, const Survey *columns, guint index,
                            guint64 rows, GError **error)
{
    const Survey *column = &columns[index];
    gboolean is_whole = column->counts >= column->times;
    gboolean addresses_repeat = columns[self->at[COLUMN_ADDRESS]].repeats;
    if (MAX(column->counts, column->times) <= rows / 2 ||
        restates(column, &columns[self->at[COLUMN_ADDRESS]]))
        return TRUE;
    if (numbers_rows(self, columns, index)) {
        remark(import, ROW_NUMBERS_REMARK, index + 1);
        return TRUE;
    }
    Column kind = !is_whole || (column->varies && !column->falls) ? COLUMN_TIME : COLUMN_COUNT;
    if (!is_whole && column->falls && !addresses_repeat)
        return TRUE; /* shares */
    if (self->at[kind] >= 0 || (is_whole && kind == COLUMN_TIME && !addresses_repeat))
        return fail(error,
                    "%s: column %u could be times, counts or something else.\n" COLUMNS_ADVICE,
                    import->name, index + 1);
    self->at[kind] = (gint)index;
    if (is_whole)
        remark(import, "took column %u for %s.\nIf it is not, say what each is with --columns.",
               index + 1, kind == COLUMN_TIME ? "times in seconds" : "counts");
    return TRUE;
}

static gboolean infer_columns(Table *self, Import *import, const Survey *columns, guint64 rows,
                              GError **error)
{
    guint count = MIN(self->width, MOST_INFERRED);
    guint best = 0;
    guint rival = 0;
    for (guint i = 0; i < count; i++) {
        guint rank = address_rank(&columns[i], rows);
        rival = rank && rank == best &&
                        strcmp(columns[i].example, columns[self->at[COLUMN_ADDRESS]].example) != 0
                    ? i
                : rank > best ? 0
                              : rival;
        self->at[COLUMN_ADDRESS] = rank > best ? (gint)i : self->at[COLUMN_ADDRESS];
        best = MAX(best, rank);
    }
    if (!best || rival)
        return fail(error,
                    "%s, line %" G_GUINT64_FORMAT
                    ": %s column looks like the addresses.\n" COLUMNS_ADVICE,
                    import->name, self->first_line, best ? "more than one" : "no");
    for (guint i = 0; i < count; i++)
        if ((gint)i != self->at[COLUMN_ADDRESS] &&
            !infer_other(self, import, columns, i, rows, error))
            return FALSE;
    return TRUE;
}

/* A heading such as n may be over the numbers of the rows, and one that is not known over counts.
 */
static void check_heading(Table *self, Import *import, const Survey *columns, guint count,
                          guint64 rows)
{
    gint counts = self->at[COLUMN_COUNT];
    gboolean may_share_addresses = self->at[COLUMN_CORE] >= 0 || self->at[COLUMN_CONTEXT] >= 0;
    if (counts >= 0 && counts < (gint)count && !may_share_addresses &&
        numbers_rows(self, columns, (guint)counts)) {
        remark(import, ROW_NUMBERS_REMARK, (guint)counts + 1);
        self->at[COLUMN_COUNT] = -1;
    }
    if (counts >= 0 || self->at[COLUMN_WEIGHT] >= 0 || columns[self->at[COLUMN_ADDRESS]].repeats)
        return;
    for (guint i = 0; i < count; i++) {
        gboolean is_known = FALSE;
        for (Column column = 0; column < COLUMN_KINDS; column++)
            is_known |= self->at[column] == (gint)i;
        if (!is_known && columns[i].counts == rows && columns[i].skips)
            remark(import,
                   "passed over column %u, so each address counts once.\nIf it has the counts, say "
                   "so, as in --columns address,count.",
                   i + 1);
    }
}

/* Digits alone are settled by which reading falls in the images' code. */
static gboolean infer_radix(Table *self, Import *import, const Survey *column, GError **error)
{
    const guint64 *looks = column->looks;
    const guint64 *in_code = column->in_code;
    self->radix = 16;
    if (looks[ADDRESS_MARKED] || looks[ADDRESS_OF_LETTERS] ||
        !(looks[ADDRESS_OF_DIGITS] || looks[ADDRESS_PADDED]))
        return TRUE;
    if (in_code[0] > 2 * in_code[1] || looks[ADDRESS_DECIMAL]) {
        self->radix = 10;
        remark(import, "took the addresses for decimal. --radix hex says otherwise.");
        return TRUE;
    }
    return looks[ADDRESS_PADDED] || in_code[1] > 2 * in_code[0] ||
           fail(error,
                "%s: the addresses, such as %s, could be decimal or hex.\nSay which with --radix "
                "decimal or --radix hex.",
                import->name, column->example);
}

static gboolean infer(Table *self, Import *import, gboolean knows_columns, GError **error)
{
    guint count = MAX((guint)(self->at[COLUMN_ADDRESS] + 1), MIN(self->width, MOST_INFERRED));
    g_autofree Survey *columns = g_new0(Survey, count);
    for (guint i = 0; i < count; i++)
        columns[i].seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(Lines) lines = lines_of(import);
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    guint64 rows = 0;
    for (; rows < SURVEYED_ROWS && table_next(self, &lines, fields); rows++)
        for (guint i = 0; i < MIN(count, fields->len); i++)
            survey_field(&columns[i], import->images, fields->pdata[i], rows == 0);
    if (knows_columns && !import->options.columns)
        check_heading(self, import, columns, count, rows);
    gboolean done =
        (knows_columns || infer_columns(self, import, columns, rows, error)) &&
        (self->radix || infer_radix(self, import, &columns[self->at[COLUMN_ADDRESS]], error));
    for (guint i = 0; i < count; i++) {
        g_hash_table_unref(columns[i].seen);
        g_free(columns[i].example);
    }
    return done;
}

static gboolean take_radix_flag(Table *self, const char *text, GError **error)
{
    self->radix = g_ascii_strncasecmp(text, "hex", 3) == 0 || strcmp(text, "16") == 0   ? 16
                  : g_ascii_strncasecmp(text, "dec", 3) == 0 || strcmp(text, "10") == 0 ? 10
                                                                                        : 0;
    return self->radix || fail_usage(error, "--radix: '%s' is not hex or decimal.", text);
}

gboolean table_open(Table *self, Import *import, GError **error)
{
    const ImportOptions *options = &import->options;
    *self = (Table){0};
    forget_columns(self);
    gboolean is_headed = FALSE;
    if (!find_rows(self, import, &is_headed, error) ||
        (options->columns && !take_columns_flag(self, options->columns, error)) ||
        (options->radix && !take_radix_flag(self, options->radix, error)))
        return FALSE;
    /* Our own rows have callers, and samples with no address, that only the names can carry. */
    self->is_named = self->at[COLUMN_FUNCTION] >= 0 &&
                     (self->at[COLUMN_ADDRESS] < 0 || self->at[COLUMN_CALLERS] >= 0 ||
                      !import->images->all->len);
    gboolean knows_columns = is_headed || options->columns;
    return (knows_columns && self->at[COLUMN_ADDRESS] < 0) ||
           infer(self, import, knows_columns, error);
}

void table_clear(Table *self)
{
    g_free(self->heading);
}
