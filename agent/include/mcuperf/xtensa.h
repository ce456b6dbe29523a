/* The part of mcuperf.h that is for Xtensa. Instructions and registers are those of the Xtensa
 * Instruction Set Architecture Reference Manual. */
#ifndef MCUPERF_XTENSA_H
#define MCUPERF_XTENSA_H

/* Takes a sample, for an SDK whose own vectors save the registers and then call C. `saved` has the
 * interrupted code's PC, PS and a0 to a15, as ESP-IDF's frame has from its second word on. In the
 * windowed ABI, the windows must have been spilled. `interrupt` is 0 in a thread, 16 plus the
 * number of the interrupt whose handler was running, or 1 if that is not known.
 * Context: the sampling timer's interrupt. */
void mcuperf_xtensa_sample(const uint32_t *saved, uint32_t interrupt);

/* Defines `name`, a `timer` that counts the core's clock with CCOMPARE `number`, which the firmware
 * hands over. A match that has gone by before it is written would not come for 2^32 ticks, so it is
 * then set again. For the same reason a stopped timer interrupts once in so many, to no effect. */
#define MCUPERF_XTENSA_TIMER(name, number)                                                         \
    MCUPERF_IN_RAM void name(uint32_t ticks)                                                       \
    {                                                                                              \
        uint32_t before, after;                                                                    \
        for (ticks = ticks ? ticks : UINT32_MAX;; ticks += after - before) {                       \
            __asm__ volatile("rsr.ccount %0\n add %1, %0, %2\n"                                    \
                             "wsr.ccompare" #number " %1\n esync\n rsr.ccount %1"                  \
                             : "=&r"(before), "=&r"(after)                                         \
                             : "r"(ticks));                                                        \
            if (after - before < ticks)                                                            \
                return;                                                                            \
        }                                                                                          \
    }

/* The level of the interrupt that MCUPERF_HANDLER serves. The ESP8266 has only level 1. */
#ifndef MCUPERF_XTENSA_LEVEL
#ifdef __XTENSA_WINDOWED_ABI__
#define MCUPERF_XTENSA_LEVEL 3
#else
#define MCUPERF_XTENSA_LEVEL 1
#endif
#endif

/* Whether the core has zero-overhead loops, whose registers a handler must keep. */
#ifndef MCUPERF_XTENSA_LOOPS
#if defined(__XCHAL_HAVE_LOOPS)
#define MCUPERF_XTENSA_LOOPS __XCHAL_HAVE_LOOPS
#elif defined(__XTENSA_WINDOWED_ABI__)
#define MCUPERF_XTENSA_LOOPS 1
#else
#define MCUPERF_XTENSA_LOOPS 0
#endif
#endif

/* For bare metal: defines the sampling timer's handler. The vector jumps to `name` with every
 * register as the interrupt left it. It cannot see into handlers of its own level or above. */
#define MCUPERF_HANDLER(name)                                                                      \
    MCUPERF_XTENSA_HANDLER(name, MCUPERF_XTENSA_LEVEL, mcuperf_xtensa_on_timer)

/* MCUPERF_HANDLER asks this for the `interrupt` of mcuperf_xtensa_sample(), which the core does not
 * record. Unless the firmware defines it, it gives 0. Context: the sampling interrupt. */
uint32_t mcuperf_xtensa_interrupt(void);

/* Defines a handler for an interrupt of `level`, which may be at most the core's EXCM level. It
 * saves the registers in ESP-IDF's layout, spills the windows, and calls
 * `void function(const uint32_t *saved)`. That must not use a coprocessor. */
#define MCUPERF_XTENSA_HANDLER(name, level, function)                                              \
    MCUPERF_XTENSA_EXPANDED(name, level, function, MCUPERF_XTENSA_LOOPS)

/* The rest serves those macros. */

void mcuperf_xtensa_on_timer(const uint32_t *saved);

#ifdef MCUPERF_RAM_SECTION
#define MCUPERF_XTENSA_SECTION MCUPERF_RAM_SECTION
#else
#define MCUPERF_XTENSA_SECTION ".text.mcuperf_handler"
#endif

/* clang-format off */
#ifdef __XTENSA_WINDOWED_ABI__
/* Turns the window on by four registers at a time until no other frame is live. Writing a6 has the
 * overflow handler store any frame that is there. That needs the interrupted code's own stack
 * pointer, so no interrupt may come meanwhile. Then an a0 of 0 ends the handler's chain. */
#define MCUPERF_XTENSA_CALL(level, function)                                                       \
    "   movi    a2, 0x4002F\n" /* PS: WOE, UM, and INTLEVEL 15 */                                  \
    "   wsr.ps  a2\n"                                                                              \
    "   rsync\n"                                                                                   \
    "   l32i    a1, a1, 16\n"                                                                      \
    "   rsr.windowbase a2\n"                                                                       \
    "   j       2f\n"                                                                              \
    "1: mov     a6, a2\n"                                                                          \
    "   rotw    1\n"                                                                               \
    "2: rsr.windowstart a0\n"                                                                      \
    "   addi    a3, a0, -1\n"                                                                      \
    "   bany    a0, a3, 1b\n"                                                                      \
    "   wsr.windowbase a2\n"                                                                       \
    "   rsync\n"                                                                                   \
    "   addi    a1, a1, -128\n"                                                                    \
    "   movi    a0, 0\n"                                                                           \
    "   movi    a2, 0x40020 + " #level "\n"                                                        \
    "   wsr.ps  a2\n"                                                                              \
    "   rsync\n"                                                                                   \
    "   addi    a6, a1, 4\n"                                                                       \
    "   call4   " #function "\n"
#define MCUPERF_XTENSA_RESTORED "2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0"
#else
#define MCUPERF_XTENSA_CALL(level, function)                                                       \
    "   movi    a2, 0x20 + " #level "\n" /* PS: UM, and INTLEVEL */                                \
    "   wsr.ps  a2\n"                                                                              \
    "   rsync\n"                                                                                   \
    "   addi    a2, a1, 4\n"                                                                       \
    "   call0   " #function "\n"
#define MCUPERF_XTENSA_RESTORED "2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0"
#endif

/* The frame has the PC at 4, PS at 8, a0 to a15 from 12, SAR at 76 and the loop's registers from
 * 88. Its last 28 bytes are left to the interrupted code, which keeps its caller's registers there.
 */
#define MCUPERF_XTENSA_EXPANDED(name, level, function, loops)                                      \
    MCUPERF_XTENSA_ASSEMBLY(name, level, function, loops)
#define MCUPERF_XTENSA_ASSEMBLY(name, level, function, loops)                                      \
    __asm__(                                                                                       \
    "   .pushsection " MCUPERF_XTENSA_SECTION ", \"ax\"\n"                                         \
    "   .literal_position\n"                                                                       \
    "   .align  4\n"                                                                               \
    "   .global " #name "\n"                                                                       \
    "   .type   " #name ", @function\n"                                                            \
    #name ":\n"                                                                                    \
    "   addi    a1, a1, -128\n"                                                                    \
    "   .irp    n, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"                            \
    "   s32i    a\\n, a1, 12 + 4 * \\n\n"                                                          \
    "   .endr\n"                                                                                   \
    "   movi    a2, 128\n"                                                                         \
    "   add     a2, a1, a2\n"                                                                      \
    "   s32i    a2, a1, 16\n"                                                                      \
    "   rsr.epc" #level " a2\n"                                                                    \
    "   s32i    a2, a1, 4\n"                                                                       \
    "   .if     " #level " == 1\n"                                                                 \
    "   rsr.ps  a2\n"                                                                              \
    "   .else\n"                                                                                   \
    "   rsr.eps" #level " a2\n"                                                                    \
    "   .endif\n"                                                                                  \
    "   s32i    a2, a1, 8\n"                                                                       \
    MCUPERF_XTENSA_SAVE(sar, 76)                                                                   \
    "   .if     " #loops "\n"                                                                      \
    MCUPERF_XTENSA_SAVE(lbeg, 88)                                                                  \
    MCUPERF_XTENSA_SAVE(lend, 92)                                                                  \
    MCUPERF_XTENSA_SAVE(lcount, 96)                                                                \
    "   .endif\n"                                                                                  \
    MCUPERF_XTENSA_CALL(level, function)                                                           \
    "   .if     " #level " == 1\n"                                                                 \
    MCUPERF_XTENSA_RESTORE(ps, 8) /* with EXCM set */                                              \
    "   rsync\n"                                                                                   \
    "   .else\n"                                                                                   \
    MCUPERF_XTENSA_RESTORE(eps##level, 8)                                                          \
    "   .endif\n"                                                                                  \
    MCUPERF_XTENSA_RESTORE(epc##level, 4)                                                          \
    MCUPERF_XTENSA_RESTORE(sar, 76)                                                                \
    "   .if     " #loops "\n"                                                                      \
    MCUPERF_XTENSA_RESTORE(lbeg, 88)                                                               \
    MCUPERF_XTENSA_RESTORE(lend, 92)                                                               \
    MCUPERF_XTENSA_RESTORE(lcount, 96)                                                             \
    "   .endif\n"                                                                                  \
    "   .irp    n, " MCUPERF_XTENSA_RESTORED ", 1\n"                                               \
    "   l32i    a\\n, a1, 12 + 4 * \\n\n"                                                          \
    "   .endr\n"                                                                                   \
    "   rsync\n"                                                                                   \
    "   .if     " #level " == 1\n"                                                                 \
    "   rfe\n"                                                                                     \
    "   .else\n"                                                                                   \
    "   rfi     " #level "\n"                                                                      \
    "   .endif\n"                                                                                  \
    "   .size   " #name ", . - " #name "\n"                                                        \
    "   .popsection");
#define MCUPERF_XTENSA_SAVE(special, at) "rsr." #special " a2\n s32i a2, a1, " #at "\n"
#define MCUPERF_XTENSA_RESTORE(special, at) "l32i a2, a1, " #at "\n wsr." #special " a2\n"
/* clang-format on */

#endif
