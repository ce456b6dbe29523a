#include "image/line_program.h"

#include <libdwarf/dwarf.h>

#define LENGTH_OF_64_BIT_DWARF 0xFFFFFFFFU

typedef struct {
    guint instruction_bytes;
    gint line_base;
    guint line_range, first_special;
    const guint8 *operand_counts; /* of the standard opcodes, from 1 */
    LineRow row;
    GArray *rows;
} Machine;

static const LineRow initial_row = {.file = 1, .line = 1};

static void run_extended(Machine *machine, Cursor *in)
{
    Cursor operands = cursor_split(in, cursor_varint(in));
    guint64 opcode = cursor_fixed(&operands, 1);
    if (opcode == DW_LNE_set_address) {
        machine->row.address = cursor_fixed(&operands, (guint)MIN(cursor_left(&operands), 8));
    } else if (opcode == DW_LNE_end_sequence) {
        machine->row.ends_sequence = TRUE;
        g_array_append_val(machine->rows, machine->row);
        machine->row = initial_row;
    }
}

static void advance(Machine *machine, guint64 instructions)
{
    machine->row.address += instructions * machine->instruction_bytes;
}

static void run_opcode(Machine *machine, Cursor *in)
{
    guint opcode = (guint)cursor_fixed(in, 1);
    if (opcode >= machine->first_special) {
        guint special = opcode - machine->first_special;
        advance(machine, special / machine->line_range);
        machine->row.line += (guint)machine->line_base + special % machine->line_range;
        g_array_append_val(machine->rows, machine->row);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended(machine, in);
        break;
    case DW_LNS_copy:
        g_array_append_val(machine->rows, machine->row);
        break;
    case DW_LNS_advance_pc:
        advance(machine, cursor_varint(in));
        break;
    case DW_LNS_advance_line:
        machine->row.line += (guint32)cursor_signed_varint(in);
        break;
    case DW_LNS_set_file:
        machine->row.file = (guint32)cursor_varint(in);
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (255 - machine->first_special) / machine->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->row.address += cursor_fixed(in, 2);
        break;
    default:
        for (guint left = machine->operand_counts[opcode - 1]; left; left--)
            cursor_varint(in);
    }
}

gboolean line_program_run(Cursor in, GArray *rows, guint *version)
{
    guint64 length = cursor_fixed(&in, 4);
    guint offset_bytes = length == LENGTH_OF_64_BIT_DWARF ? 8 : 4;
    in = cursor_split(&in, offset_bytes == 8 ? cursor_fixed(&in, 8) : length);
    *version = (guint)cursor_fixed(&in, 2);
    cursor_take(&in, *version >= 5 ? 2 : 0); /* address and segment sizes */

    Cursor header = cursor_split(&in, cursor_fixed(&in, offset_bytes));
    Machine machine = {.row = initial_row, .rows = rows};
    machine.instruction_bytes = (guint)cursor_fixed(&header, 1);
    cursor_take(&header, *version >= 4 ? 2 : 1); /* operations per instruction, default is_stmt */
    machine.line_base = (gint)(cursor_fixed(&header, 1) ^ 0x80) - 0x80;
    machine.line_range = (guint)cursor_fixed(&header, 1);
    machine.first_special = (guint)cursor_fixed(&header, 1);
    machine.operand_counts = cursor_take(&header, (guint64)machine.first_special - 1);
    if (header.overrun || !machine.operand_counts || *version < 2 || *version > 5 ||
        machine.line_range == 0)
        return FALSE;

    while (cursor_left(&in))
        run_opcode(&machine, &in);
    return !in.overrun;
}
