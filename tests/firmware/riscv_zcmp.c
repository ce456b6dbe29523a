/* Functions whose frames are Zcmp's. QEMU lacks that extension, so the handler of illegal
 * instructions carries them out, by the RISC-V Instruction Set Manual, volume I. */
#include "riscv_support.h"

BURNER(leaf)

#define SPIN "li t1, 400\n 1: addi t1, t1, -1\n bnez t1, 1b\n"
#define CALL_LEAF "li a0, 400\n call leaf\n"

/* cm.push {ra}, -16 and cm.popret */
IN_ASSEMBLY(only_ra, ".insn 2, 0xB842\n" SPIN CALL_LEAF ".insn 2, 0xBE42")
/* cm.push {ra, s0-s3}, -32 and cm.popretz */
IN_ASSEMBLY(returns_zero, SPIN ".insn 2, 0xB882\n call only_ra\n" SPIN ".insn 2, 0xBC82")
/* cm.push {ra, s0-s11}, -112 and cm.pop, with more room between them and a tail call after */
IN_ASSEMBLY(saves_all, ".insn 2, 0xB8FE\n addi sp, sp, -48\n" SPIN CALL_LEAF "addi sp, sp, 48\n"
                       ".insn 2, 0xBAFE\n" SPIN "tail returns_zero")
/* cm.push {ra, s0}, -64 and cm.popret */
IN_ASSEMBLY(outermost, ".insn 2, 0xB85E\n call saves_all\n" SPIN ".insn 2, 0xBE5E")

/* `x` holds the registers by their numbers, with the PC in place of x0. */
__attribute__((used)) static void emulate(uint32_t *x)
{
    enum { PC, RA, SP, A0 = 10 };
    enum { PUSH = 0xB8, POPRETZ = 0xBC, POPRET = 0xBE };
    static const uint8_t order[] = {1, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
    uint32_t code = *(const uint16_t *)x[PC];
    uint32_t kind = code >> 8;
    uint32_t list = code >> 4 & 15;
    uint32_t bytes = (list == 15 ? 64 : list / 4 * 16) + (code >> 2 & 3) * 16;
    uint32_t *slot = (uint32_t *)(kind == PUSH ? x[SP] : x[SP] + bytes);
    for (uint32_t count = list == 15 ? 13 : list - 3; count; count--) {
        if (kind == PUSH)
            *--slot = x[order[count - 1]];
        else
            x[order[count - 1]] = *--slot;
    }
    x[SP] += kind == PUSH ? -bytes : bytes;
    x[PC] = kind == POPRET || kind == POPRETZ ? x[RA] : x[PC] + 2;
    if (kind == POPRETZ)
        x[A0] = 0;
}

#define EACH_BUT_SP                                                                                \
    ".irp n, 1,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
#define SAVE EACH_BUT_SP "sw x\\n, 4*\\n(sp)\n .endr\n"
#define RESTORE EACH_BUT_SP "lw x\\n, 4*\\n(sp)\n .endr\n"

/* Its frame leaves room above for what is pushed. */
__asm__(".globl Exception_Handler\n .type Exception_Handler, @function\n"
        "Exception_Handler: addi sp, sp, -256\n" SAVE
        "csrr t0, mepc\n sw t0, (sp)\n addi t0, sp, 256\n sw t0, 8(sp)\n mv a0, sp\n call emulate\n"
        "lw t0, (sp)\n csrw mepc, t0\n" RESTORE "lw sp, 8(sp)\n mret\n"
        ".size Exception_Handler, . - Exception_Handler");

int main(void)
{
    for (int i = 0; i < 2000; i++)
        outermost();
    return 0;
}
