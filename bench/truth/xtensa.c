#include "instruction.h"

void classify_xtensa(Instruction *out, uint32_t code)
{
    (void)out;
    (void)code;
}
