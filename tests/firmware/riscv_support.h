/* Shared by the test programs for RISC-V. */
#ifndef RISCV_SUPPORT_H
#define RISCV_SUPPORT_H

#include "mcuperf.h"
#include "riscv_virt.h"

#define SEPARATE __attribute__((noinline))

/* The harness calls this before it starts the agent. */
void harness_configure(mcuperf_config_t *config);

/* Defines a function that takes twice `rounds` instructions. */
#define BURNER(name)                                                                               \
    SEPARATE void name(uint32_t rounds)                                                            \
    {                                                                                              \
        __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(rounds));                       \
    }

#define IN_ASSEMBLY(name, code)                                                                    \
    __attribute__((naked, noinline)) void name(void)                                               \
    {                                                                                              \
        __asm__ volatile(code);                                                                    \
    }

/* Keeps the call before it from becoming a tail call. */
#define NO_TAIL_CALL() __asm__ volatile("")

#endif
