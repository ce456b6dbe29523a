#include "instruction.h"

void classify_riscv(Instruction *out, uint32_t code)
{
    (void)out;
    (void)code;
}
