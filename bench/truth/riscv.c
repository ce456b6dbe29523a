#include "instruction.h"

/* Encodings: The RISC-V Instruction Set Manual, volume I. ra and t0 are its two link registers. */
static Flow flow_of_jalr(uint32_t link, uint32_t base)
{
    if (link)
        return CALL;
    return base == 1 || base == 5 ? RETURN : JUMP;
}

void classify_riscv(Instruction *out, uint32_t code)
{
    uint32_t rd = code >> 7 & 31;
    if ((code & 0x7F) == 0x6F)
        out->flow = rd ? CALL : BRANCH; /* jal */
    else if ((code & 0x7F) == 0x67)
        out->flow = flow_of_jalr(rd, code >> 15 & 31);
    else if ((code & 0x6003) == 0x2001)
        out->flow = code & 0x8000 ? BRANCH : CALL; /* c.j, c.jal */
    else if ((code & 0xE07F) == 0x8002 && rd)
        out->flow = flow_of_jalr(code >> 12 & 1, rd); /* c.jr, c.jalr */
    else if (code == 0x30200073 || (code & 0xFD03) == 0xBC02)
        out->flow = RETURN; /* mret; cm.popret and cm.popretz, or a c.fsdsp that goes straight on */

    /* Only vectors have roles, so a target matters only if the callee starts behind its call. */
    if ((code & 0x7F) == 0x6F ? code >> 12 == 0x00400 : code == 0x2009)
        out->target = out->next;
}
