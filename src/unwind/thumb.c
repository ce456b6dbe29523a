/* Thumb, as the Cortex-M cores run it. The groups of encodings are those of the Armv7-M
 * Architecture Reference Manual, A5.2 and A5.3. */
#include "unwind/decoding.h"

enum { THUMB_FP = 7, THUMB_SP = 13, THUMB_LR = 14, THUMB_PC = 15 };

static Instruction go(Operation kind, guint32 address, guint32 offset)
{
    return (Instruction){.kind = kind, .target = address + 4 + offset};
}

/* Adds that it reads `size` bytes at `offset` from the PC. */
static Instruction reading(Instruction out, guint32 address, guint32 offset, guint size)
{
    out.target = ((address + 4) & ~3U) + offset;
    out.data_bytes = size;
    return out;
}

static Instruction literal(guint rd, guint32 address, guint32 offset)
{
    return reading(compute(OP_LITERAL, rd, 0, 0), address, offset, 4);
}

/* The lowest bit that is set in the mask ends the block. Those above it are, for each instruction
 * after the first, the lowest bit of its condition. */
static Instruction if_then(guint condition, guint mask)
{
    Instruction out = {.kind = OP_GUARD, .value = (gint32)(condition & 1), .guarded = 1};
    for (; mask & 7; mask <<= 1)
        out.value |= (gint32)(bits(mask, 3, 3) << out.guarded++);
    return out;
}

static Instruction transfer(gboolean load, guint rn, guint list, gint32 offset, gint32 writeback)
{
    Instruction out = {
        .kind = load ? OP_LOAD : OP_STORE, .rn = rn, .value = offset, .writeback = writeback};
    for (guint8 i = 0; i < 16; i++)
        if (list >> i & 1)
            out.registers[out.register_count++] = i;
    return out;
}

static Instruction transfer_multiple(gboolean load, guint rn, guint list, gboolean downward,
                                     gboolean write_back)
{
    Instruction out = transfer(load, rn, list, 0, 0);
    gint32 size = 4 * (gint32)out.register_count;
    out.value = downward ? -size : 0;
    if (write_back && !(load && (list >> rn & 1)))
        out.writeback = downward ? -size : size;
    return out;
}

static Instruction narrow_shift_or_add(guint code)
{
    guint low = bits(code, 2, 0);
    guint middle = bits(code, 5, 3);
    guint high = bits(code, 10, 8);
    guint operand = bits(code, 8, 6);
    switch (bits(code, 13, 11)) {
    case 0: /* lsl, or with no shift, mov */
        if (code == 0)
            return simple(OP_NOP);
        return bits(code, 10, 6) ? compute(OP_MULTIPLY, low, middle, 1U << bits(code, 10, 6))
                                 : compute(OP_ADD, low, middle, 0);
    case 3:
        if (!bits(code, 10, 10))
            return add_register(low, middle, operand, (gboolean)bits(code, 9, 9));
        return compute(OP_ADD, low, middle, bits(code, 9, 9) ? 0 - operand : operand);
    case 4:
        return compute(OP_CONSTANT, high, 0, bits(code, 7, 0));
    case 5: /* cmp */
        return simple(OP_OTHER);
    case 6:
        return compute(OP_ADD, high, high, bits(code, 7, 0));
    case 7:
        return compute(OP_ADD, high, high, 0 - bits(code, 7, 0));
    default:
        return clobber(low);
    }
}

static Instruction narrow_data_processing(guint code)
{
    enum { TST = 8, RSB = 9, CMP = 10, CMN = 11 };
    guint operation = bits(code, 9, 6);
    if (operation == RSB)
        return compute(OP_MULTIPLY, bits(code, 2, 0), bits(code, 5, 3), G_MAXUINT32);
    return operation == TST || operation == CMP || operation == CMN ? simple(OP_OTHER)
                                                                    : clobber(bits(code, 2, 0));
}

static Instruction narrow_high_registers(guint code)
{
    guint rd = bits(code, 7, 7) << 3 | bits(code, 2, 0);
    guint rm = bits(code, 6, 3);
    switch (bits(code, 9, 8)) {
    case 0:
        return rd == THUMB_PC ? simple(OP_JUMP_TABLE) : add_register(rd, rd, rm, FALSE);
    case 1: /* cmp */
        return simple(OP_OTHER);
    case 2:
        if (rd == THUMB_PC)
            return compute(OP_JUMP_REGISTER, 0, rm, 0);
        return rd == rm ? simple(OP_NOP) : compute(OP_ADD, rd, rm, 0);
    default:
        return compute(bits(code, 7, 7) ? OP_CALL_REGISTER : OP_JUMP_REGISTER, 0, rm, 0);
    }
}

static Instruction narrow_miscellaneous(guint code, guint32 address)
{
    guint list = bits(code, 7, 0);
    switch (bits(code, 11, 8)) {
    case 0x0:
        return compute(OP_ADD, THUMB_SP, THUMB_SP,
                       bits(code, 7, 7) ? 0 - 4 * bits(code, 6, 0) : 4 * bits(code, 6, 0));
    case 0x1: /* cbz and cbnz */
    case 0x3:
    case 0x9:
    case 0xB:
        return go(OP_BRANCH_IF, address, bits(code, 9, 9) << 6 | bits(code, 7, 3) << 1);
    case 0x2: /* extend and reverse */
    case 0xA:
        return clobber(bits(code, 2, 0));
    case 0x4: /* push */
    case 0x5:
        return transfer_multiple(FALSE, THUMB_SP, list | bits(code, 8, 8) << THUMB_LR, TRUE, TRUE);
    case 0xC: /* pop */
    case 0xD:
        return transfer_multiple(TRUE, THUMB_SP, list | bits(code, 8, 8) << THUMB_PC, FALSE, TRUE);
    case 0xF:
        if (bits(code, 3, 0))
            return if_then(bits(code, 7, 4), bits(code, 3, 0));
        return simple(list ? OP_OTHER : OP_NOP);
    default:
        return simple(OP_OTHER);
    }
}

static Instruction decode_narrow(guint code, guint32 address)
{
    gboolean load = (gboolean)bits(code, 11, 11);
    guint low = bits(code, 2, 0);
    guint high = bits(code, 10, 8);
    guint byte = bits(code, 7, 0);
    switch (bits(code, 15, 12)) {
    case 0x4:
        if (load)
            return literal(high, address, 4 * byte);
        return bits(code, 10, 10) ? narrow_high_registers(code) : narrow_data_processing(code);
    case 0x5: /* with a register offset: three stores, then the loads */
        return bits(code, 11, 9) >= 3 ? clobber(low) : simple(OP_OTHER);
    case 0x6:
    case 0x7:
    case 0x8:
        return load ? clobber(low) : simple(OP_OTHER);
    case 0x9:
        return transfer(load, THUMB_SP, 1U << high, 4 * (gint32)byte, 0);
    case 0xA:
        return load ? compute(OP_ADD, high, THUMB_SP, 4 * byte) : clobber(high);
    case 0xB:
        return narrow_miscellaneous(code, address);
    case 0xC:
        return transfer_multiple(load, high, byte, FALSE, TRUE);
    case 0xD: /* conditions 14 and 15 are udf and svc */
        if (bits(code, 11, 9) == 7)
            return bits(code, 8, 8) ? (Instruction){.clobbers = 0xF} : simple(OP_TRAP);
        return go(OP_BRANCH_IF, address, 2 * sign_extend(byte, 8));
    case 0xE:
        return go(OP_BRANCH, address, 2 * sign_extend(bits(code, 10, 0), 11));
    default:
        return narrow_shift_or_add(code);
    }
}

/* From here on, `code` has the first halfword in its top 16 bits. */

static Instruction wide_dual_or_exclusive(guint32 code, guint32 address)
{
    gboolean load = (gboolean)bits(code, 20, 20);
    gboolean indexed = (gboolean)bits(code, 24, 24);
    gboolean write_back = (gboolean)bits(code, 21, 21);
    if (indexed || write_back) {
        gint32 offset = (bits(code, 23, 23) ? 4 : -4) * (gint32)bits(code, 7, 0);
        if (bits(code, 19, 16) == THUMB_PC && write_back) /* sg */
            return simple(OP_OTHER);
        Instruction out =
            transfer(load, bits(code, 19, 16), 0, indexed ? offset : 0, write_back ? offset : 0);
        out.registers[out.register_count++] = (guint8)bits(code, 15, 12);
        out.registers[out.register_count++] = (guint8)bits(code, 11, 8);
        return out.rn == THUMB_PC ? reading(out, address, (guint32)offset, 8) : out;
    }
    if (load)
        return bits(code, 23, 23) && bits(code, 7, 5) == 0 ? simple(OP_JUMP_TABLE)
                                                           : clobber(bits(code, 15, 12));
    return clobber(bits(code, 23, 23) ? bits(code, 3, 0) : bits(code, 11, 8));
}

enum { DATA_BIC = 1, DATA_ORR = 2, DATA_ADD = 8, DATA_SUB = 13 };

static Instruction wide_shifted_register(guint32 code)
{
    guint operation = bits(code, 24, 21);
    guint rd = bits(code, 11, 8);
    guint rn = bits(code, 19, 16);
    guint rm = bits(code, 3, 0);
    gboolean shifted = bits(code, 14, 12) || bits(code, 7, 4);
    if (shifted || rd == THUMB_PC)
        return clobber(rd);
    if (operation == DATA_ORR && rn == THUMB_PC)
        return compute(OP_ADD, rd, rm, 0);
    if (operation == DATA_ADD || operation == DATA_SUB)
        return add_register(rd, rn, rm, operation == DATA_SUB);
    return clobber(rd);
}

static guint32 expand_immediate(guint field)
{
    static const guint32 patterns[] = {0x00000001, 0x00010001, 0x01000100, 0x01010101};
    if (field >> 10 == 0)
        return patterns[field >> 8] * (field & 0xFF);
    return (0x80 | (field & 0x7F)) << (32 - (field >> 7));
}

static Instruction wide_immediate(guint32 code)
{
    enum { PLAIN_ADD = 0, PLAIN_MOVW = 4, PLAIN_SUB = 10 };
    guint rd = bits(code, 11, 8);
    guint rn = bits(code, 19, 16);
    guint field = bits(code, 26, 26) << 11 | bits(code, 14, 12) << 8 | bits(code, 7, 0);
    if (rd == THUMB_PC) /* a comparison */
        return simple(OP_OTHER);
    if (bits(code, 25, 25)) {
        guint operation = bits(code, 24, 20);
        if (operation == PLAIN_MOVW)
            return compute(OP_CONSTANT, rd, 0, rn << 12 | field);
        if (operation == PLAIN_ADD || operation == PLAIN_SUB)
            return compute(OP_ADD, rd, rn, operation == PLAIN_SUB ? 0 - field : field);
        return clobber(rd);
    }
    guint32 value = expand_immediate(field);
    switch (bits(code, 24, 21)) {
    case DATA_ADD:
        return compute(OP_ADD, rd, rn, value);
    case DATA_SUB:
        return compute(OP_ADD, rd, rn, 0 - value);
    case DATA_ORR:
        return rn == THUMB_PC ? compute(OP_CONSTANT, rd, 0, value) : clobber(rd);
    case DATA_BIC:
        return value == 7 ? compute(OP_ALIGN_8, rd, rn, 0) : clobber(rd);
    default:
        return clobber(rd);
    }
}

static Instruction wide_branch_or_control(guint32 code, guint32 address)
{
    enum { MSR = 0x1C, HINT = 0x1D, MRS = 0x1F, SPECIAL_MSP = 8, SPECIAL_CONTROL = 20 };
    guint sign = bits(code, 26, 26);
    guint j1 = bits(code, 13, 13);
    guint j2 = bits(code, 11, 11);
    if (bits(code, 12, 12)) {
        guint32 offset = sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 |
                         bits(code, 25, 16) << 11 | bits(code, 10, 0);
        return go(bits(code, 14, 14) ? OP_CALL : OP_BRANCH, address, 2 * sign_extend(offset, 24));
    }
    if (bits(code, 14, 14)) /* Armv8.1-M's loops, which count in LR */
        return clobber(THUMB_LR);
    if (bits(code, 25, 23) != 7) {
        guint32 offset =
            sign << 19 | j2 << 18 | j1 << 17 | bits(code, 21, 16) << 11 | bits(code, 10, 0);
        return go(OP_BRANCH_IF, address, 2 * sign_extend(offset, 20));
    }
    if (sign) /* udf */
        return simple(OP_TRAP);
    guint operation = bits(code, 25, 21);
    if (operation == MSR &&
        (bits(code, 7, 0) == SPECIAL_MSP || bits(code, 7, 0) == SPECIAL_CONTROL))
        return clobber(THUMB_SP); /* it may be on another stack now */
    if (operation == HINT && bits(code, 20, 20) == 0 && bits(code, 7, 0) == 0)
        return simple(OP_NOP);
    return operation == MRS ? clobber(bits(code, 11, 8)) : simple(OP_OTHER);
}

static Instruction wide_load_or_store(guint32 code, guint32 address)
{
    gboolean load = (gboolean)bits(code, 20, 20);
    gboolean word = bits(code, 22, 21) == 2;
    guint rt = bits(code, 15, 12);
    guint rn = bits(code, 19, 16);
    gint32 offset = (gint32)bits(code, 11, 0);
    gint32 writeback = 0;
    if (rn == THUMB_PC)
        return word ? literal(rt, address, (guint32)(bits(code, 23, 23) ? offset : -offset))
                    : clobber(rt);
    if (!bits(code, 23, 23)) {
        if (!bits(code, 11, 11)) { /* with a register offset */
            if (!load)
                return simple(OP_OTHER);
            return word && rt == THUMB_PC ? compute(OP_JUMP_REGISTER, 0, THUMB_PC, 0) : clobber(rt);
        }
        offset = (bits(code, 9, 9) ? 1 : -1) * (gint32)bits(code, 7, 0);
        writeback = bits(code, 8, 8) ? offset : 0;
        offset = bits(code, 10, 10) ? offset : 0;
    }
    Instruction out = transfer(load, rn, word ? 1U << rt : 0, offset, writeback);
    out.clobbers = load && !word ? 1U << rt : 0;
    return out;
}

static Instruction wide_coprocessor(guint32 code, guint32 address)
{
    gboolean to_core = (gboolean)bits(code, 20, 20);
    if (bits(code, 25, 25)) /* mrc and vmov read one register; the rest, none */
        return !bits(code, 24, 24) && bits(code, 4, 4) && to_core ? clobber(bits(code, 15, 12))
                                                                  : simple(OP_OTHER);
    if (bits(code, 24, 21) == 2) /* mrrc and vmov read two */
        return to_core ? clobber_two(bits(code, 15, 12), bits(code, 19, 16)) : simple(OP_OTHER);
    /* Loads and stores, among them vpush and vpop. */
    guint32 size = 4 * bits(code, 7, 0);
    guint rn = bits(code, 19, 16);
    if (rn == THUMB_PC) /* vldr, of one word or two */
        return reading(simple(OP_OTHER), address, bits(code, 23, 23) ? size : 0 - size,
                       4U << bits(code, 8, 8));
    gboolean write_back = bits(code, 21, 21) && (bits(code, 24, 24) || bits(code, 23, 23));
    return write_back ? compute(OP_ADD, rn, rn, bits(code, 23, 23) ? size : 0 - size)
                      : simple(OP_OTHER);
}

static Instruction decode_wide(guint32 code, guint32 address)
{
    if (bits(code, 28, 27) == 2)
        return bits(code, 15, 15) ? wide_branch_or_control(code, address) : wide_immediate(code);
    if (bits(code, 26, 26))
        return wide_coprocessor(code, address);
    if (bits(code, 28, 27) == 1) {
        if (bits(code, 25, 25))
            return wide_shifted_register(code);
        if (bits(code, 22, 22))
            return wide_dual_or_exclusive(code, address);
        return transfer_multiple((gboolean)bits(code, 20, 20), bits(code, 19, 16),
                                 bits(code, 15, 0), (gboolean)bits(code, 24, 24),
                                 (gboolean)bits(code, 21, 21));
    }
    if (!bits(code, 25, 25))
        return wide_load_or_store(code, address);
    /* Register operations and multiplies. The long ones write two registers. */
    return bits(code, 24, 23) == 3 ? clobber_two(bits(code, 11, 8), bits(code, 15, 12))
                                   : clobber(bits(code, 11, 8));
}

/* The table behind a tbb or tbh ends where its nearest case starts. */
static guint32 offset_table_bytes(Cursor table, guint entry_bytes)
{
    guint32 size = 0;
    for (guint64 nearest = G_MAXUINT32; size < nearest && cursor_left(&table);
         size += entry_bytes) {
        guint64 offset = 2 * cursor_fixed(&table, entry_bytes);
        nearest = offset > size ? MIN(nearest, offset) : nearest; /* padding is 0 */
    }
    return size;
}

/* GCC puts a table of addresses behind an `ldr pc` at the next word. They all lie near it. */
static guint32 address_table_bytes(Cursor table, guint32 address)
{
    enum { NEAR = 1 << 16 };
    guint32 size = address & 2;
    cursor_take(&table, size);
    for (guint32 entry = 0;
         (entry = (guint32)cursor_fixed(&table, 4)) & 1 && entry - address + NEAR < 2 * NEAR;)
        size += 4;
    return size & ~2U ? size : 0;
}

static Instruction decode(Cursor code, guint32 address)
{
    code.big_endian = FALSE; /* instructions are little-endian even where data is not */
    guint first = (guint)cursor_fixed(&code, 2);
    gboolean wide = first >= 0xE800;
    guint32 both = wide ? first << 16 | (guint)cursor_fixed(&code, 2) : 0;
    Instruction out = wide ? decode_wide(both, address) : decode_narrow(first, address);
    if (code.overrun)
        out = simple(OP_TRAP);
    out.size = wide ? 4 : 2;
    if (wide && out.kind == OP_JUMP_TABLE && bits(both, 19, 16) == THUMB_PC) {
        out.target = address + 4;
        out.data_bytes = offset_table_bytes(code, 1 + bits(both, 4, 4));
    } else if (wide && out.kind == OP_JUMP_REGISTER) {
        out.target = address + 4;
        out.data_bytes = address_table_bytes(code, out.target);
    }
    return out;
}

/* A function's address is taken as a word of data, or by a movw and a movt. It is odd. */
static void find_pointers(const Section *section, PointerVisitor visit, gpointer context)
{
    enum { MOVE_MASK = 0x8000FBF0, MOVW = 0xF240, MOVT = 0xF2C0 };
    guint32 low_halves[16] = {0};
    for (guint64 offset = section->start & 1; offset + 4 <= cursor_left(&section->bytes);
         offset += 2) {
        Cursor in = cursor_over(section->bytes.at + offset, 4);
        guint32 word = (guint32)cursor_fixed(&in, 4);
        guint32 half = bits(word, 3, 0) << 12 | bits(word, 10, 10) << 11 | bits(word, 30, 28) << 8 |
                       bits(word, 23, 16);
        guint32 *low = &low_halves[bits(word, 27, 24)];
        if ((section->start + offset) % 4 == 0 && word & 1)
            visit(word - 1, context);
        if ((word & (guint32)MOVE_MASK) == MOVW)
            *low = half;
        else if ((word & (guint32)MOVE_MASK) == MOVT && *low & 1)
            visit(half << 16 | (*low - 1), context);
    }
}

/* VTOR holds multiples of 128. A table starts with a stack pointer and the reset handler. */
static gboolean has_vector(const Section *section, guint32 interrupt, guint32 address)
{
    enum { ALIGNMENT = 128 };
    for (guint64 offset = (0 - section->start) % ALIGNMENT; offset < cursor_left(&section->bytes);
         offset += ALIGNMENT) {
        Cursor table = cursor_slice(section->bytes, offset, 4 * ((guint64)interrupt + 1));
        Cursor entry = cursor_slice(table, 4 * (guint64)interrupt, 4);
        guint64 stack = cursor_fixed(&table, 4);
        if (cursor_fixed(&entry, 4) == (address | 1) && stack && stack % 4 == 0 &&
            cursor_fixed(&table, 4) & 1)
            return TRUE;
    }
    return FALSE;
}

const Architecture architecture_thumb = {
    .step = 2,
    .longest_call = 4,
    .sp = THUMB_SP,
    .fp = THUMB_FP,
    .link = THUMB_LR,
    .pc = THUMB_PC,
    .changed_by_calls = 0xF | 1 << 12 | 1 << THUMB_LR, /* by the Arm procedure call standard */
    .pointer_flags = 1,
    .switch_helpers = "__gnu_thumb1_case_",
    .decode = decode,
    .find_pointers = find_pointers,
    .has_vector = has_vector,
};
