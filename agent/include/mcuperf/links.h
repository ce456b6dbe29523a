/* The part of mcuperf.h that is for the ready-made links, in agent/link. docs/links.md is their
 * manual. Each is a folder to compile if you use it, and has one instance. */
#ifndef MCUPERF_LINKS_H
#define MCUPERF_LINKS_H

/* As `write` in mcuperf_config_t. */
typedef size_t (*mcuperf_write_t)(const void *bytes, size_t count);

/* rtt/ */

/* A `write`: a ring in RAM that the host drains through a debug probe or server. It leaves any RTT
 * channels of the firmware's own alone. */
size_t mcuperf_rtt_write(const void *bytes, size_t count);

/* buffer/: record now, dump later. */

typedef enum { MCUPERF_KEEP_FIRST, MCUPERF_KEEP_LATEST } mcuperf_keep_t;

/* Gives the buffer its memory, which need not be cleared or aligned. Sizes are as `sizeof` gives
 * them; less than 2048 holds little that can be decoded. Context: before mcuperf_init(). */
void mcuperf_buffer_init(void *memory, size_t size, mcuperf_keep_t keep);

/* A `write`. It takes everything, and counts what it cannot keep; but nothing during a dump. */
size_t mcuperf_buffer_write(const void *bytes, size_t count);

/* A `wake` that polls from the sampling interrupt, so that nothing else need. Only for a `write`
 * of mcuperf_buffer_write(), and no `read`. It runs code in flash and writes to the buffer, unless
 * mcuperf_set_flash_busy() forbids that; call mcuperf_poll() once when that is over. */
void mcuperf_buffer_wake(void);

/* The memory in use; and how much more it would have taken to keep everything since the last dump,
 * which is 0 until the buffer is full. Context: any. */
size_t mcuperf_buffer_used(void);
uint32_t mcuperf_buffer_missed(void);

/* Offers the next part of the buffer to `write`, once, and returns true while more is left. When it
 * returns false the buffer is empty, and fills again. Call mcuperf_deinit() first for the last
 * samples. Context: wherever `write` may be called, but not while mcuperf_poll() or
 * mcuperf_print() is preempted or on another core. Interrupts may poll meanwhile. */
bool mcuperf_buffer_dump(mcuperf_write_t write);

/* text/: lines of text, for consoles and logs that cannot carry binary. */

typedef enum { MCUPERF_BASE64, MCUPERF_HEX } mcuperf_encoding_t;

/* The longest line, with its CR and LF. */
#define MCUPERF_TEXT_LINE 81

/* Has mcuperf_text_write() send its lines to `write`, which is offered each in one piece.
 * Context: before mcuperf_init() or a dump. */
void mcuperf_text_init(mcuperf_write_t write, mcuperf_encoding_t encoding);

/* A `write`. Frames become lines, and the text of mcuperf_print() passes as it is. What it does not
 * take must be offered again before anything else. */
size_t mcuperf_text_write(const void *bytes, size_t count);

/* semihosting/: a file on the debugger's or the emulator's host. Each call halts the core. */

typedef enum {
    MCUPERF_SEMIHOSTING_OK,
    MCUPERF_SEMIHOSTING_NO_HOST,   /* no debugger was seen, or none answered */
    MCUPERF_SEMIHOSTING_FILE_ERROR /* the host could not open, write or close the file */
} mcuperf_semihosting_error_t;

/* Adds to the file, which is otherwise emptied. */
#define MCUPERF_SEMIHOSTING_APPEND 1U
/* Says that the firmware has one of the handlers below, so the trap is safe to try though no
 * debugger can be seen. RISC-V needs none. */
#define MCUPERF_SEMIHOSTING_GUARDED 2U

/* Context, for all three: privileged (machine mode on RISC-V), and not in an NMI, FIQ or fault. */
mcuperf_semihosting_error_t mcuperf_semihosting_open(const char *path, unsigned flags);

/* A `write`. With no open file, or after an error, it discards what it is given, so that no loop
 * waits for it. */
size_t mcuperf_semihosting_write(const void *bytes, size_t count);

/* Returns the first error since mcuperf_semihosting_open() was called. */
mcuperf_semihosting_error_t mcuperf_semihosting_close(void);

/* For a fault handler of the firmware's own, on Cortex-M and Xtensa. If the saved PC, `*pc`, is at
 * this link's trap, it moves it on and returns true; the handler must then simply return. */
bool mcuperf_semihosting_recover(uint32_t *pc);

/* Defines the handler of a trap that no debugger takes: HardFault on Cortex-M, SVC on other Arm
 * cores. All other causes go on to `otherwise`, with the stack and LR as they were on entry:
 *
 *     MCUPERF_SEMIHOSTING_HANDLER(HardFault_Handler, report_crash)
 *
 * `otherwise` has C linkage, and is not static. */
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define MCUPERF_SEMIHOSTING_HANDLER(name, otherwise)                                               \
    MCUPERF_C_LINKAGE __attribute__((naked)) void name(void)                                       \
    {                                                                                              \
        __asm__ volatile(".syntax unified\n"                                                       \
                         "   mov  r0, lr\n"                                                        \
                         "   lsls r0, r0, #30\n" /* carries out the bit for the process stack */   \
                         "   mov  r0, sp\n"                                                        \
                         "   bcc  1f\n"                                                            \
                         "   mrs  r0, psp\n"                                                       \
                         "1: adds r0, #24\n" /* the frame's PC */                                  \
                         "   push {r0, lr}\n"                                                      \
                         "   bl   mcuperf_semihosting_recover\n"                                   \
                         "   pop  {r1, r2}\n"                                                      \
                         "   mov  lr, r2\n"                                                        \
                         "   cmp  r0, #0\n"                                                        \
                         "   beq  2f\n"                                                            \
                         "   bx   lr\n"                                                            \
                         "2:" MCUPERF_JUMP(#otherwise));                                           \
    }
#elif defined(__arm__)
/* The trap leaves its return address in r12, so this needs no stack. */
#define MCUPERF_SEMIHOSTING_HANDLER(name, otherwise)                                               \
    MCUPERF_C_LINKAGE __attribute__((naked, target("arm"))) void name(void)                        \
    {                                                                                              \
        __asm__ volatile("cmp  lr, r12\n"                                                          \
                         "bne  " #otherwise "\n"                                                   \
                         "mov  r12, #0\n"                                                          \
                         "movs pc, lr");                                                           \
    }
#endif

#endif
