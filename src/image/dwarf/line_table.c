#include "image/dwarf/line_table.h"

#include "image/dwarf/constants.h"
#include "util/paths.h"

gboolean line_table_open(LineTable *self, const Unit *unit)
{
    *self = (LineTable){.encoding = unit->encoding, .directory = unit->directory};
    Encoding *encoding = &self->encoding;
    Cursor in = encoding->sections->line;
    cursor_take(&in, unit->line_table);
    in = dwarf_split_by_length(&in, &encoding->offset_bytes);
    encoding->version = (guint)cursor_fixed(&in, 2);
    cursor_take(&in, encoding->version >= 5 ? 2 : 0); /* address and segment sizes */

    Cursor header = cursor_split(&in, cursor_fixed(&in, encoding->offset_bytes));
    self->instruction_bytes = (guint)cursor_fixed(&header, 1);
    /* Operations per instruction, and the default for is_stmt. */
    cursor_take(&header, encoding->version >= 4 ? 2 : 1);
    self->line_base = (gint)(cursor_fixed(&header, 1) ^ 0x80) - 0x80;
    self->line_range = (guint)cursor_fixed(&header, 1);
    self->first_special = (guint)cursor_fixed(&header, 1);
    self->operand_counts = cursor_take(&header, (guint64)self->first_special - 1);
    self->names = header;
    self->program = in;
    return !header.overrun && encoding->version >= 2 && encoding->version <= 5 && self->line_range;
}

typedef struct {
    const char *name;
    guint64 directory;
} Name;

/* These tables count from 1. */
static void read_names_before_5(Cursor *in, gboolean are_files, GArray *names)
{
    g_array_set_size(names, 1);
    for (const char *name = NULL; (name = cursor_string(in)) && *name;) {
        g_array_append_vals(names, &(Name){name, are_files ? cursor_varint(in) : 0}, 1);
        for (guint left = are_files ? 2 : 0; left; left--) /* time and size */
            cursor_varint(in);
    }
}

static void read_names_from_5(const Encoding *encoding, Cursor *in, GArray *names)
{
    guint64 columns = cursor_fixed(in, 1);
    Cursor layout = *in;
    for (guint64 left = 2 * columns; left; left--)
        cursor_varint(in);
    guint64 count = cursor_varint(in);
    if (count > cursor_left(in))
        cursor_take(in, count);
    for (; count && !in->overrun; count--) {
        Name name = {0};
        Cursor column = layout;
        for (guint64 i = 0; i < columns; i++) {
            guint64 content = cursor_varint(&column);
            DwarfValue value = dwarf_read_value(encoding, in, cursor_varint(&column));
            if (content == DW_LNCT_path)
                name.name = dwarf_text(encoding, value);
            else if (content == DW_LNCT_directory_index && value.class == VALUE_NUMBER)
                name.directory = value.number;
        }
        g_array_append_val(names, name);
    }
}

gboolean line_table_read_files(const LineTable *self, GStringChunk *strings, GPtrArray *paths)
{
    g_autoptr(GArray) directories = g_array_new(FALSE, TRUE, sizeof(Name));
    g_autoptr(GArray) files = g_array_new(FALSE, TRUE, sizeof(Name));
    Cursor in = self->names;
    if (self->encoding.version < 5) {
        read_names_before_5(&in, FALSE, directories);
        read_names_before_5(&in, TRUE, files);
    } else {
        read_names_from_5(&self->encoding, &in, directories);
        read_names_from_5(&self->encoding, &in, files);
    }
    if (in.overrun)
        return FALSE;
    g_autoptr(GString) path = g_string_new("");
    for (guint i = 0; i < files->len; i++) {
        const Name *file = &g_array_index(files, Name, i);
        const char *directory = file->directory < directories->len
                                    ? g_array_index(directories, Name, file->directory).name
                                    : NULL;
        g_string_truncate(path, 0);
        /* Directory 0 is the unit's own again, which matters if that is relative. */
        if (!directory || file->directory != 0)
            path_append(path, self->directory);
        path_append(path, directory);
        path_append(path, file->name);
        g_ptr_array_add(paths, file->name ? g_string_chunk_insert_const(strings, path->str) : NULL);
    }
    return TRUE;
}

typedef struct {
    const LineTable *table;
    LineSequence *sequence;
    GArray *rows;
    LineRow row;
    gboolean has_origin, has_rows;
} LineMachine;

static void emit(LineMachine *self)
{
    LineSequence *sequence = self->sequence;
    guint64 address = self->row.address;
    if (!self->has_rows) {
        sequence->span.start = address;
        sequence->first_line = self->row.line;
    }
    self->has_origin = self->has_rows = TRUE;
    sequence->span = (Span){MIN(sequence->span.start, address), MAX(sequence->span.end, address)};
    GArray *rows = self->rows;
    if (rows && rows->len && g_array_index(rows, LineRow, rows->len - 1).address == address)
        g_array_index(rows, LineRow, rows->len - 1) = self->row;
    else if (rows)
        g_array_append_val(rows, self->row);
    self->row.discriminator = 0;
}

/* Returns whether it ends the sequence. */
static gboolean run_extended(LineMachine *self, Cursor *in)
{
    Cursor operands = cursor_split(in, cursor_varint(in));
    guint64 opcode = cursor_fixed(&operands, 1);
    if (opcode == DW_LNE_set_address) {
        self->row.address = cursor_fixed(&operands, (guint)MIN(cursor_left(&operands), 8));
        if (!self->has_origin)
            self->sequence->origin = self->row.address;
        self->has_origin = TRUE;
    } else if (opcode == DW_LNE_set_discriminator) {
        self->row.discriminator = (guint32)cursor_varint(&operands);
    } else if (opcode == DW_LNE_end_sequence) {
        self->row.file = G_MAXUINT32;
        emit(self);
    }
    return opcode == DW_LNE_end_sequence;
}

static void advance(LineMachine *self, guint64 instructions)
{
    self->row.address += instructions * self->table->instruction_bytes;
}

static void run_standard(LineMachine *self, guint opcode, Cursor *in)
{
    const LineTable *table = self->table;
    switch (opcode) {
    case DW_LNS_copy:
        emit(self);
        break;
    case DW_LNS_advance_pc:
        advance(self, cursor_varint(in));
        break;
    case DW_LNS_advance_line:
        self->row.line += (guint32)cursor_signed_varint(in);
        break;
    case DW_LNS_set_file:
        self->row.file = (guint32)cursor_varint(in);
        break;
    case DW_LNS_const_add_pc:
        advance(self, (255 - table->first_special) / table->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        self->row.address += cursor_fixed(in, 2);
        break;
    default:
        for (guint left = table->operand_counts[opcode - 1]; left; left--)
            cursor_varint(in);
    }
}

gboolean line_table_run(const LineTable *table, Cursor *program, LineSequence *sequence,
                        GArray *rows)
{
    *sequence = (LineSequence){0};
    LineMachine self = {table, sequence, rows, .row = {.file = 1, .line = 1}};
    while (cursor_left(program)) {
        guint opcode = *cursor_take(program, 1);
        if (opcode >= table->first_special) {
            guint special = opcode - table->first_special;
            advance(&self, special / table->line_range);
            self.row.line += (guint)table->line_base + special % table->line_range;
            emit(&self);
        } else if (opcode != 0) {
            run_standard(&self, opcode, program);
        } else if (run_extended(&self, program)) {
            return TRUE;
        }
    }
    /* Tables can end in padding, which reads as a cut opcode. */
    program->overrun = self.has_rows;
    return FALSE;
}
