#include "instruction.h"

/* Encodings: Xtensa Instruction Set Architecture Reference Manual, "Opcode Encodings". */
void classify_xtensa(Instruction *out, uint32_t code)
{
    if (out->next - out->address == 2) {
        if (code == 0xF00D || code == 0xF01D)
            out->flow = RETURN; /* ret.n, retw.n */
    } else if ((code & 0xF) == 0x5) {
        out->flow = CALL; /* call0 to call12 */
        out->target = (out->address & ~3U) + 4 + 4 * sign_extend(code >> 6, 18);
    } else if ((code & 0x3F) == 0x06) {
        out->flow = BRANCH; /* j */
        out->target = out->address + 4 + sign_extend(code >> 6, 18);
    } else if ((code & 0xFFF0CF) == 0x0000C0) {
        out->flow = CALL; /* callx0 to callx12 */
    } else if ((code & 0xFFF0FF) == 0x0000A0) {
        out->flow = JUMP; /* jx */
    } else if (code == 0x000080 || code == 0x000090 || code == 0x003000 ||
               (code & 0xFFF0FF) == 0x003010) {
        out->flow = RETURN; /* ret, retw, rfe, rfi */
    } else if (code == 0x003400 || code == 0x003500) {
        out->flow = RETRY; /* rfwo, rfwu */
    }
}
