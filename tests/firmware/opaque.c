/* Two functions in assembly that move the stack pointer by an amount read from memory, which no
 * look at their instructions can tell. One has frame rules. */
#include "test_support.h"

BURNER(leaf)

void with_rules(const uint32_t *amount);
void without_rules(const uint32_t *amount);

#define FUNCTION(name, begin, rules, end)                                                          \
    ".text\n .syntax unified\n .thumb_func\n .global " name "\n" name ":\n" begin                  \
    "push {r4, lr}\n ldr r4, [r0]\n sub sp, r4\n" rules                                            \
    "movw r0, #50000\n bl leaf\n add sp, r4\n pop {r4, pc}\n" end ".size " name ", . - " name "\n"

/* The rule for a high register is of the kind that IAR and Keil write. */
__asm__(FUNCTION("with_rules", ".cfi_sections .debug_frame\n .cfi_startproc\n",
                 ".cfi_def_cfa_offset 24\n .cfi_offset lr, -4\n .cfi_same_value 280\n",
                 ".cfi_endproc\n"));
__asm__(FUNCTION("without_rules", "", "", ""));

int main(void)
{
    static const uint32_t amount = 16;
    for (int i = 0; i < 50; i++) {
        with_rules(&amount);
        without_rules(&amount);
    }
    return 0;
}
