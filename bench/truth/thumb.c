#include "instruction.h"

/* Encodings: Armv7-M Architecture Reference Manual, A5.2 and A5.3. */
static void classify_narrow(Instruction *out, uint32_t code)
{
    if (code == 0x4770 || (code & 0xFF00) == 0xBD00 || code == 0x46F7) {
        out->flow = RETURN; /* bx lr; pop {..., pc}; mov pc, lr */
    } else if ((code & 0xFF87) == 0x4780) {
        out->flow = CALL; /* blx */
    } else if ((code & 0xFF87) == 0x4700 || (code & 0xFD87) == 0x4487) {
        out->flow = JUMP; /* bx; add pc; mov pc */
    } else if ((code & 0xF800) == 0xE000) {
        out->flow = BRANCH;
        out->target = out->address + 4 + 2 * sign_extend(code & 0x7FF, 11);
    } else if ((code & 0xF000) == 0xD000 && (code & 0x0E00) != 0x0E00) {
        out->flow = BRANCH;
        out->target = out->address + 4 + 2 * sign_extend(code & 0xFF, 8);
    }
}

static void classify_wide(Instruction *out, uint32_t first, uint32_t second)
{
    if ((first & 0xF800) == 0xF000 && (second & 0x9000) == 0x9000) {
        uint32_t sign = first >> 10 & 1;
        uint32_t offset = sign << 23 | (~(second >> 13 ^ sign) & 1) << 22 |
                          (~(second >> 11 ^ sign) & 1) << 21 | (first & 0x3FF) << 11 |
                          (second & 0x7FF);
        out->flow = second & 0x4000 ? CALL : BRANCH;
        out->target = out->address + 4 + 2 * sign_extend(offset, 24);
    } else if (((first & 0xFE50) == 0xE810 && (second & 0x8000)) ||
               ((first & 0xFF70) == 0xF850 && second >> 12 == 15)) {
        out->flow = (first & 15) == 13 ? RETURN : JUMP; /* ldm or ldr into pc */
    }
}

void classify_thumb(Instruction *out, uint32_t code)
{
    if (out->next - out->address == 2)
        classify_narrow(out, code);
    else
        classify_wide(out, code & 0xFFFF, code >> 16);
}
