/* The groups of encodings are those of the Armv7-M Architecture Reference Manual, A5.2 and A5.3. */
#include "unwind/thumb_decode.h"

typedef ThumbInstruction Instruction;

static guint bits(guint32 code, guint high, guint low)
{
    return code >> low & ((2U << (high - low)) - 1);
}

static guint32 sign_extend(guint32 value, guint width)
{
    guint32 sign = 1U << (width - 1);
    return (value ^ sign) - sign;
}

static Instruction simple(ThumbKind kind)
{
    return (Instruction){.kind = kind};
}

static Instruction clobber(guint rd)
{
    return (Instruction){.kind = THUMB_OTHER, .clobbers = (guint16)(1U << rd)};
}

static Instruction clobber_two(guint first, guint second)
{
    return (Instruction){.kind = THUMB_OTHER, .clobbers = (guint16)(1U << first | 1U << second)};
}

static Instruction compute(ThumbKind kind, guint rd, guint rn, guint32 value)
{
    return (Instruction){.kind = kind, .rd = rd, .rn = rn, .value = (gint32)value};
}

static Instruction add_register(guint rd, guint rn, guint rm, gboolean subtract)
{
    return (Instruction){
        .kind = THUMB_ADD_REGISTER, .rd = rd, .rn = rn, .rm = rm, .value = subtract ? -1 : 1};
}

static Instruction go(ThumbKind kind, guint32 address, guint32 offset)
{
    return (Instruction){.kind = kind, .target = address + 4 + offset};
}

static Instruction literal(guint rd, guint32 address, guint32 offset)
{
    return (Instruction){.kind = THUMB_LITERAL, .rd = rd, .target = ((address + 4) & ~3U) + offset};
}

static Instruction transfer(gboolean load, guint rn, guint list, gint32 offset, gint32 writeback)
{
    Instruction out = {
        .kind = load ? THUMB_LOAD : THUMB_STORE, .rn = rn, .value = offset, .writeback = writeback};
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
            return simple(THUMB_NOP);
        return bits(code, 10, 6) ? compute(THUMB_MULTIPLY, low, middle, 1U << bits(code, 10, 6))
                                 : compute(THUMB_ADD, low, middle, 0);
    case 3:
        if (!bits(code, 10, 10))
            return add_register(low, middle, operand, (gboolean)bits(code, 9, 9));
        return compute(THUMB_ADD, low, middle, bits(code, 9, 9) ? 0 - operand : operand);
    case 4:
        return compute(THUMB_CONSTANT, high, 0, bits(code, 7, 0));
    case 5: /* cmp */
        return simple(THUMB_OTHER);
    case 6:
        return compute(THUMB_ADD, high, high, bits(code, 7, 0));
    case 7:
        return compute(THUMB_ADD, high, high, 0 - bits(code, 7, 0));
    default:
        return clobber(low);
    }
}

static Instruction narrow_data_processing(guint code)
{
    enum { TST = 8, RSB = 9, CMP = 10, CMN = 11 };
    guint operation = bits(code, 9, 6);
    if (operation == RSB)
        return compute(THUMB_MULTIPLY, bits(code, 2, 0), bits(code, 5, 3), G_MAXUINT32);
    return operation == TST || operation == CMP || operation == CMN ? simple(THUMB_OTHER)
                                                                    : clobber(bits(code, 2, 0));
}

static Instruction narrow_high_registers(guint code)
{
    guint rd = bits(code, 7, 7) << 3 | bits(code, 2, 0);
    guint rm = bits(code, 6, 3);
    switch (bits(code, 9, 8)) {
    case 0:
        return rd == THUMB_PC ? simple(THUMB_JUMP_TABLE) : add_register(rd, rd, rm, FALSE);
    case 1: /* cmp */
        return simple(THUMB_OTHER);
    case 2:
        if (rd == THUMB_PC)
            return compute(THUMB_JUMP_REGISTER, 0, rm, 0);
        return rd == rm ? simple(THUMB_NOP) : compute(THUMB_ADD, rd, rm, 0);
    default:
        return compute(bits(code, 7, 7) ? THUMB_CALL_REGISTER : THUMB_JUMP_REGISTER, 0, rm, 0);
    }
}

static Instruction narrow_miscellaneous(guint code, guint32 address)
{
    guint list = bits(code, 7, 0);
    switch (bits(code, 11, 8)) {
    case 0x0:
        return compute(THUMB_ADD, THUMB_SP, THUMB_SP,
                       bits(code, 7, 7) ? 0 - 4 * bits(code, 6, 0) : 4 * bits(code, 6, 0));
    case 0x1: /* cbz and cbnz */
    case 0x3:
    case 0x9:
    case 0xB:
        return go(THUMB_BRANCH_IF, address, bits(code, 9, 9) << 6 | bits(code, 7, 3) << 1);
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
            return compute(THUMB_IF_THEN, 0, 0, list);
        return simple(list ? THUMB_OTHER : THUMB_NOP);
    default:
        return simple(THUMB_OTHER);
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
        return bits(code, 11, 9) >= 3 ? clobber(low) : simple(THUMB_OTHER);
    case 0x6:
    case 0x7:
    case 0x8:
        return load ? clobber(low) : simple(THUMB_OTHER);
    case 0x9:
        return transfer(load, THUMB_SP, 1U << high, 4 * (gint32)byte, 0);
    case 0xA:
        return load ? compute(THUMB_ADD, high, THUMB_SP, 4 * byte) : clobber(high);
    case 0xB:
        return narrow_miscellaneous(code, address);
    case 0xC:
        return transfer_multiple(load, high, byte, FALSE, TRUE);
    case 0xD: /* conditions 14 and 15 are udf and svc */
        if (bits(code, 11, 9) == 7)
            return bits(code, 8, 8) ? (Instruction){.clobbers = 0xF} : simple(THUMB_TRAP);
        return go(THUMB_BRANCH_IF, address, 2 * sign_extend(byte, 8));
    case 0xE:
        return go(THUMB_BRANCH, address, 2 * sign_extend(bits(code, 10, 0), 11));
    default:
        return narrow_shift_or_add(code);
    }
}

/* From here on, `code` has the first halfword in its top 16 bits. */

static Instruction wide_dual_or_exclusive(guint32 code)
{
    gboolean load = (gboolean)bits(code, 20, 20);
    gboolean indexed = (gboolean)bits(code, 24, 24);
    gboolean write_back = (gboolean)bits(code, 21, 21);
    if (indexed || write_back) {
        gint32 offset = (bits(code, 23, 23) ? 4 : -4) * (gint32)bits(code, 7, 0);
        if (bits(code, 19, 16) == THUMB_PC && write_back) /* sg */
            return simple(THUMB_OTHER);
        Instruction out =
            transfer(load, bits(code, 19, 16), 0, indexed ? offset : 0, write_back ? offset : 0);
        out.registers[out.register_count++] = (guint8)bits(code, 15, 12);
        out.registers[out.register_count++] = (guint8)bits(code, 11, 8);
        return out;
    }
    if (load)
        return bits(code, 23, 23) && bits(code, 7, 5) == 0 ? simple(THUMB_JUMP_TABLE)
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
        return compute(THUMB_ADD, rd, rm, 0);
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
        return simple(THUMB_OTHER);
    if (bits(code, 25, 25)) {
        guint operation = bits(code, 24, 20);
        if (operation == PLAIN_MOVW)
            return compute(THUMB_CONSTANT, rd, 0, rn << 12 | field);
        if (operation == PLAIN_ADD || operation == PLAIN_SUB)
            return compute(THUMB_ADD, rd, rn, operation == PLAIN_SUB ? 0 - field : field);
        return clobber(rd);
    }
    guint32 value = expand_immediate(field);
    switch (bits(code, 24, 21)) {
    case DATA_ADD:
        return compute(THUMB_ADD, rd, rn, value);
    case DATA_SUB:
        return compute(THUMB_ADD, rd, rn, 0 - value);
    case DATA_ORR:
        return rn == THUMB_PC ? compute(THUMB_CONSTANT, rd, 0, value) : clobber(rd);
    case DATA_BIC:
        return value == 7 ? compute(THUMB_ALIGN_8, rd, rn, 0) : clobber(rd);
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
        return go(bits(code, 14, 14) ? THUMB_CALL : THUMB_BRANCH, address,
                  2 * sign_extend(offset, 24));
    }
    if (bits(code, 14, 14)) /* Armv8.1-M's loops, which count in LR */
        return clobber(THUMB_LR);
    if (bits(code, 25, 23) != 7) {
        guint32 offset =
            sign << 19 | j2 << 18 | j1 << 17 | bits(code, 21, 16) << 11 | bits(code, 10, 0);
        return go(THUMB_BRANCH_IF, address, 2 * sign_extend(offset, 20));
    }
    if (sign) /* udf */
        return simple(THUMB_TRAP);
    guint operation = bits(code, 25, 21);
    if (operation == MSR &&
        (bits(code, 7, 0) == SPECIAL_MSP || bits(code, 7, 0) == SPECIAL_CONTROL))
        return clobber(THUMB_SP); /* it may be on another stack now */
    if (operation == HINT && bits(code, 20, 20) == 0 && bits(code, 7, 0) == 0)
        return simple(THUMB_NOP);
    return operation == MRS ? clobber(bits(code, 11, 8)) : simple(THUMB_OTHER);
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
                return simple(THUMB_OTHER);
            return word && rt == THUMB_PC ? compute(THUMB_JUMP_REGISTER, 0, THUMB_PC, 0)
                                          : clobber(rt);
        }
        offset = (bits(code, 9, 9) ? 1 : -1) * (gint32)bits(code, 7, 0);
        writeback = bits(code, 8, 8) ? offset : 0;
        offset = bits(code, 10, 10) ? offset : 0;
    }
    Instruction out = transfer(load, rn, word ? 1U << rt : 0, offset, writeback);
    out.clobbers = (guint16)(load && !word ? 1U << rt : 0);
    return out;
}

static Instruction wide_coprocessor(guint32 code)
{
    gboolean to_core = (gboolean)bits(code, 20, 20);
    if (bits(code, 25, 25)) /* mrc and vmov read one register; the rest, none */
        return !bits(code, 24, 24) && bits(code, 4, 4) && to_core ? clobber(bits(code, 15, 12))
                                                                  : simple(THUMB_OTHER);
    if (bits(code, 24, 21) == 2) /* mrrc and vmov read two */
        return to_core ? clobber_two(bits(code, 15, 12), bits(code, 19, 16)) : simple(THUMB_OTHER);
    /* Loads and stores, among them vpush and vpop. */
    guint32 size = 4 * bits(code, 7, 0);
    guint rn = bits(code, 19, 16);
    gboolean write_back = bits(code, 21, 21) && (bits(code, 24, 24) || bits(code, 23, 23));
    return write_back ? compute(THUMB_ADD, rn, rn, bits(code, 23, 23) ? size : 0 - size)
                      : simple(THUMB_OTHER);
}

static Instruction decode_wide(guint32 code, guint32 address)
{
    if (bits(code, 28, 27) == 2)
        return bits(code, 15, 15) ? wide_branch_or_control(code, address) : wide_immediate(code);
    if (bits(code, 26, 26))
        return wide_coprocessor(code);
    if (bits(code, 28, 27) == 1) {
        if (bits(code, 25, 25))
            return wide_shifted_register(code);
        if (bits(code, 22, 22))
            return wide_dual_or_exclusive(code);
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

ThumbInstruction thumb_decode(Cursor code, guint32 address)
{
    guint first = (guint)cursor_fixed(&code, 2);
    gboolean wide = first >= 0xE800;
    Instruction out = wide ? decode_wide(first << 16 | (guint)cursor_fixed(&code, 2), address)
                           : decode_narrow(first, address);
    if (code.overrun)
        out = simple(THUMB_TRAP);
    out.size = wide ? 4 : 2;
    return out;
}
