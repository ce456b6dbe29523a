/* See trap.h. Espressif's OpenOCD serves Arm's calls at BREAK 1,14, which is a debug exception
 * without it. Simulators serve calls of their own at SIMCALL, which a chip takes as illegal or, if
 * it is a later one, ignores. */
#ifndef MCUPERF_TRAP_XTENSA_H
#define MCUPERF_TRAP_XTENSA_H

/* Define as 1 for a simulator, or as 0 for the ESP32 family. */
#ifndef MCUPERF_SEMIHOSTING_SIMCALL
#ifdef __XTENSA_CALL0_ABI__
#define MCUPERF_SEMIHOSTING_SIMCALL 1
#else
#define MCUPERF_SEMIHOSTING_SIMCALL 0
#endif
#endif

#define TRAP_BYTES 3U
#define TRAP_AT(instruction) "movi a6, 1f\n s32i a6, %[address], 0\n 1: " instruction

#if MCUPERF_SEMIHOSTING_SIMCALL

enum { SIMCALL_WRITE = 4, SIMCALL_OPEN, SIMCALL_CLOSE };
/* QEMU hands these to its host's open() as they are. They are Linux's. */
enum { SIMCALL_WRONLY = 01, SIMCALL_CREAT = 0100, SIMCALL_TRUNC = 01000, SIMCALL_APPEND = 02000 };
enum { SIMCALL_PERMISSIONS = 0666 };

static bool trap_is_safe(void)
{
    return false;
}

static uintptr_t simcall(uintptr_t call, uintptr_t first, uintptr_t second, uintptr_t third)
{
    register uintptr_t a2 __asm__("a2") = call;
    register uintptr_t a3 __asm__("a3") = first;
    register uintptr_t a4 __asm__("a4") = second;
    register uintptr_t a5 __asm__("a5") = third;
    __asm__ volatile(TRAP_AT("simcall")
                     : "+r"(a2), "+r"(a3)
                     : "r"(a4), "r"(a5), [address] "r"(&last_trap.address)
                     : "a6", "memory");
    /* A simulator would have put an error number, or 0, in place of the path. */
    if (call == SIMCALL_OPEN && a3 == first)
        last_trap.is_unanswered = true;
    return a2;
}

static uintptr_t trap(uintptr_t operation, const uintptr_t *block)
{
    if (operation == SEMIHOSTING_OPEN) {
        uintptr_t start = block[1] == SEMIHOSTING_MODE_AB ? SIMCALL_APPEND : SIMCALL_TRUNC;
        return simcall(SIMCALL_OPEN, block[0], SIMCALL_WRONLY | SIMCALL_CREAT | start,
                       SIMCALL_PERMISSIONS);
    }
    if (operation == SEMIHOSTING_WRITE)
        return block[2] - simcall(SIMCALL_WRITE, block[0], block[1], block[2]);
    return operation == SEMIHOSTING_CLOSE ? simcall(SIMCALL_CLOSE, block[0], 0, 0)
                                          : SEMIHOSTING_FAILED;
}

#else

/* As ESP-IDF's xt_utils_dbgr_is_attached(). */
static bool trap_is_safe(void)
{
    const uint32_t dcr_set = 0x10200C; /* among the external registers */
    const uint32_t enable_ocd = 1;
    register uint32_t a2 __asm__("a2") = dcr_set;
    __asm__ volatile(".byte 0x20, 0x62, 0x40" : "+r"(a2)); /* RER a2, a2; not all assemblers can */
    return a2 & enable_ocd;
}

static uintptr_t trap(uintptr_t operation, const uintptr_t *block)
{
    register uintptr_t a2 __asm__("a2") = operation;
    register const uintptr_t *a3 __asm__("a3") = block;
    __asm__ volatile(TRAP_AT("break 1, 14")
                     : "+r"(a2), "+r"(a3)
                     : [address] "r"(&last_trap.address)
                     : "a6", "memory");
    return a2;
}

#endif

#endif
