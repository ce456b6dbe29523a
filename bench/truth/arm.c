#include "instruction.h"

void classify_arm(Instruction *out, uint32_t code)
{
    (void)out;
    (void)code;
}
