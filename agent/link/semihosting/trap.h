/* What semihosting.c needs from a core. Each of the trap_*.h files defines:
 *
 *   TRAP_BYTES           the length of the instruction that mcuperf_semihosting_recover() skips
 *   trap_is_safe()       whether the trap cannot crash firmware that has no handler for it
 *   trap(operation, block)
 *                        makes a call of "Semihosting for AArch32 and AArch64", and returns its
 *                        result. It, or the handler, sets `is_unanswered` if nothing served it.
 */
#ifndef MCUPERF_TRAP_H
#define MCUPERF_TRAP_H

#include "../../include/mcuperf.h"

enum {
    SEMIHOSTING_OPEN = 0x01,
    SEMIHOSTING_CLOSE = 0x02,
    SEMIHOSTING_WRITE = 0x05,
    SEMIHOSTING_SEEK = 0x0A,
    SEMIHOSTING_FLEN = 0x0C
};
enum { SEMIHOSTING_MODE_WB = 5, SEMIHOSTING_MODE_AB = 9 };
#define SEMIHOSTING_FAILED UINTPTR_MAX

static volatile struct {
    uint32_t address; /* of the trap, once it has been tried */
    bool is_unanswered;
} last_trap;

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#include "trap_cortex_m.h"
#elif defined(__arm__)
#include "trap_arm.h"
#elif defined(__riscv)
#include "trap_riscv.h"
#elif defined(__XTENSA__)
#include "trap_xtensa.h"
#else
#error "this core has no semihosting: leave agent/link/semihosting out of the build"
#endif

#endif
