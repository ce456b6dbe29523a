/* Assembly of the kinds that kernels and libraries have, with no frame rules or with empty ones. */
#include "test_support.h"

BURNER(leaf)
BURNER(choose_task)

void untyped_entry(void);
void first_half(void);
void frameless_switch(void);
void shared_frame(void);
void empty_rules(const uint32_t *amount);

#define BEGIN(name) ".text\n .syntax unified\n .thumb_func\n .global " name "\n" name ":\n"
#define END(name) ".size " name ", . - " name "\n"
#define NO_RULES ".cfi_sections .debug_frame\n .cfi_startproc\n"
#define BURN "movw r1, #50000\n 1: subs r1, #1\n bne 1b\n"

uint32_t saved_link;

/* Like a kernel's, it keeps the way back with the task, and not on its own stack. */
__asm__(BEGIN("PendSV_Handler") NO_RULES
        "ldr r2, =saved_link\n str lr, [r2]\n push {r2, r3}\n movw r0, #50000\n bl choose_task\n"
        "pop {r2, r3}\n" BURN
        "ldr lr, [r2]\n bx lr\n .ltorg\n .cfi_endproc\n" END("PendSV_Handler"));

/* It has neither a type nor a size, and its local label is no function. */
__asm__(".text\n .global untyped_entry\n untyped_entry: push {r4, lr}\n"
        "inner_label: movw r0, #50000\n bl leaf\n pop {r4, pc}\n");

/* The second half looks like a function, but runs on the first one's frame. Where its own frame
 * would end lies the way back to main(), and a caller found there would have the wrong stack
 * pointer. */
__asm__(BEGIN("first_half") "push {r4, lr}\n" END("first_half")
            BEGIN("second_half") "push {r4, lr}\n movw r0, #50000\n bl leaf\n add sp, #8\n pop "
                                 "{r4, pc}\n" END("second_half"));

__asm__(BEGIN("frameless_switch") "adr r0, 2f\n ldr r0, [r0]\n mov pc, r0\n .align 2\n"
                                  "2: .word 3f + 1\n 3:" BURN "bx lr\n" END("frameless_switch"));

/* Its rules claim that it has no frame. */
__asm__(BEGIN("empty_rules") NO_RULES
        "push {r4, lr}\n ldr r4, [r0]\n sub sp, r4\n" BURN
        "add sp, r4\n pop {r4, pc}\n .cfi_endproc\n" END("empty_rules"));

/* A helper makes part of its frame, over the return addresses that others have left there. */
__asm__(BEGIN("make_frame") "sub sp, #16\n bx lr\n" END("make_frame") BEGIN("shared_frame") NO_RULES
        "push {r4, lr}\n .cfi_def_cfa_offset 8\n .cfi_offset lr, -4\n"
        "bl make_frame\n .cfi_def_cfa_offset 24\n str lr, [sp, #4]\n" BURN
        "add sp, #16\n .cfi_def_cfa_offset 8\n pop {r4, pc}\n .cfi_endproc\n" END("shared_frame"));

/* It is called through a pointer, and its tail finds a stale return address where its own would be.
 */
__asm__(BEGIN("head") "push {r4, lr}\n sub sp, #8\n b tail\n" END("head") BEGIN("tail") BURN
        "add sp, #8\n pop {r4, pc}\n" END("tail"));
void head(void);
static void (*volatile pointer)(void) = head;

int main(void)
{
    static const uint32_t amount = 16;
    for (int i = 0; i < 50; i++) {
        ICSR = ICSR_PENDSVSET;
        untyped_entry();
        first_half();
        frameless_switch();
        shared_frame();
        pointer();
        empty_rules(&amount);
    }
    return 0;
}
