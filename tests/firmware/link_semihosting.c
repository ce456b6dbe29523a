/* Writes a file through semihosting, on any core and with no board or library. It leaves a digit in
 * `said` for each result, and a full stop when it has got to its end.
 *
 * FLAGS=       for mcuperf_semihosting_open()
 * PATH=        the file
 * OTHER_FAULT  ends with an exception of its own, whose handler adds an exclamation mark
 * PROCESS_STACK runs on that, on Cortex-M
 * DEBUGGER     on Xtensa, the debug exception serves BREAK 1,14 as Espressif's OpenOCD would
 */
#include "mcuperf.h"

#ifndef FLAGS
#define FLAGS 0
#endif
#ifndef PATH
#define PATH "link.bin"
#endif

#define STACK_WORDS 512
__attribute__((aligned(16))) uint32_t stack[STACK_WORDS];
#define STACK_TOP "stack + 2048"

volatile char said[16];

static void say(int character)
{
    static unsigned length;
    said[length++] = (char)character;
}

static void hang(void)
{
    for (;;)
        __asm__ volatile("");
}

void other_fault(void)
{
    say('!');
    hang();
}

static void prepare(void);
static void fault(void);

void run(void)
{
    static unsigned char bytes[256];
    for (unsigned i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)i;
    prepare();
    say('0' + (int)mcuperf_semihosting_open(PATH, FLAGS));
    for (size_t done = 0; done < sizeof bytes;)
        done += mcuperf_semihosting_write(bytes + done, 64 - done % 64);
    say('0' + (int)mcuperf_semihosting_close());
#ifdef OTHER_FAULT
    fault();
#else
    (void)fault;
#endif
    say('.');
    hang();
}

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

MCUPERF_SEMIHOSTING_HANDLER(HardFault_Handler, other_fault)

__attribute__((naked)) void start(void)
{
#ifdef PROCESS_STACK
    __asm__ volatile("ldr r0, =stack + 1024\n msr psp, r0\n mov r0, #2\n msr control, r0\n isb");
#endif
    __asm__ volatile("bl run\n .ltorg");
}

__attribute__((section(".start"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))(void *)&stack[STACK_WORDS], start, other_fault, HardFault_Handler};

static void prepare(void)
{
}

static void fault(void)
{
    __asm__ volatile("bkpt 1");
}

#elif defined(__arm__)

MCUPERF_SEMIHOSTING_HANDLER(SVC_Handler, other_fault)

__attribute__((naked, target("arm"), section(".start"))) void start(void)
{
    __asm__ volatile("b 1f\n b .\n b SVC_Handler\n 1: ldr sp, =" STACK_TOP
                     "\n ldr pc, =run\n .ltorg");
}

static void prepare(void)
{
}

static void fault(void)
{
    __asm__ volatile("svc 1");
}

#elif defined(__riscv)

__asm__(".pushsection .start, \"ax\"\n"
        ".global start\n"
        "start: la sp, " STACK_TOP "\n j run\n"
        ".balign 4\n"
        "vector: j other_fault\n"
        ".popsection");

enum { OLD_PC = 0x1234, OLD_CAUSE = 5, OLD_STATUS = 0x8 };

static void prepare(void)
{
    __asm__ volatile("la t0, vector\n csrw mtvec, t0\n"
                     "csrw mepc, %0\n csrw mcause, %1\n csrw mstatus, %2"
                     :
                     : "r"(OLD_PC), "r"(OLD_CAUSE), "r"(OLD_STATUS)
                     : "t0");
}

/* Only if the registers of an exception are as they were. */
static void fault(void)
{
    uint32_t pc = 0;
    uint32_t cause = 0;
    uint32_t status = 0;
    __asm__ volatile("csrr %0, mepc\n csrr %1, mcause\n csrr %2, mstatus"
                     : "=r"(pc), "=r"(cause), "=r"(status));
    if (pc == OLD_PC && cause == OLD_CAUSE && status == OLD_STATUS)
        __asm__ volatile("ebreak");
}

#elif defined(__XTENSA__)

#ifdef MCUPERF_SEMIHOSTING_SIMCALL /* as 0 */
/* The de212's debug exception is at level 6, which the assembler does not know. */
#define READ_PC ".byte 0x20, 0xB6, 0x03"
#define WRITE_PC ".byte 0x20, 0xB6, 0x13"
#define RETURN "rfi 6"
#define FAULT "break 1, 15"
#else
#define READ_PC "rsr a2, epc1"
#define WRITE_PC "wsr a2, epc1"
#define RETURN "rfe"
#define FAULT "ill"
#endif

/* Every vector leads to `entry`. */
__asm__(".pushsection .start, \"ax\"\n"
        ".global start\n"
        "start: j 1f\n"
        ".literal_position\n"
        ".balign 4\n"
        "1: movi a1, " STACK_TOP "\n"
        "   movi a2, vectors\n wsr a2, vecbase\n"
        "   movi a2, 0\n wsr a2, ps\n rsync\n"
        "   movi a2, run\n jx a2\n"
        ".popsection\n"
        ".pushsection .text.vectors, \"ax\"\n"
        ".balign 1024\n"
        "vectors: .rept 64\n j entry\n .fill 13\n .endr\n"
        "entry: addi a1, a1, -64\n"
        ".irp n, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n s32i a\\n, a1, 4 * \\n\n .endr\n"
        "   " READ_PC "\n s32i a2, a1, 4\n"
        "   mov a2, a1\n call0 on_exception\n"
        "   l32i a2, a1, 4\n " WRITE_PC "\n"
        ".irp n, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n l32i a\\n, a1, 4 * \\n\n .endr\n"
        "   addi a1, a1, 64\n" RETURN "\n"
        ".popsection");

/* `saved` has a0, the PC, and a2 to a11. */
void on_exception(uint32_t *saved)
{
#ifdef DEBUGGER
    const uint8_t *code = (const uint8_t *)saved[1];
    const uint32_t *block = (const uint32_t *)saved[3];
    if (code[0] != 0xE0 || code[1] != 0x41 || code[2] != 0x00)
        other_fault();
    /* It shows what it is asked: open with "wb", and with the path's length; write; close. */
    say(saved[2] == 1 && block[1] == 5 && block[2] == sizeof PATH - 1 ? 'o'
        : saved[2] == 5 && block[0] == 7 && block[2] == 64            ? 'w'
        : saved[2] == 2 && block[0] == 7                              ? 'c'
                                                                      : '?');
    saved[2] = saved[2] == 1 ? 7 : 0;
    saved[1] += 3;
#else
    if (!mcuperf_semihosting_recover(&saved[1]))
        other_fault();
#endif
}

static void prepare(void)
{
}

static void fault(void)
{
    __asm__ volatile(FAULT);
}

#endif
