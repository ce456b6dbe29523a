/* Shared by the test programs that touch the core's registers or set the agent up themselves. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <stdio.h>

#include "board.h"
#include "mcuperf.h"

#define SEPARATE __attribute__((noinline))

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYST_CSR REGISTER(0xE000E010U)
#define SYST_RVR REGISTER(0xE000E014U)
#define SYST_CVR REGISTER(0xE000E018U)
#define ICSR REGISTER(0xE000ED04U)
#define AIRCR REGISTER(0xE000ED0CU)
#define ICSR_PENDSVSET (1U << 28)
#define AIRCR_RESET 0x05FA0004U

/* The harness calls this before it starts the agent. */
void harness_configure(mcuperf_config_t *config);

/* Takes twice `rounds` instructions, at any level of optimisation. */
__attribute__((always_inline)) static inline void burn(uint32_t rounds)
{
    __asm__ volatile(".syntax unified\n 1: subs %0, #1\n bne 1b" : "+l"(rounds) : : "cc");
}

#define BURNER(name)                                                                               \
    SEPARATE void name(uint32_t rounds)                                                            \
    {                                                                                              \
        burn(rounds);                                                                              \
    }

/* Keeps the call before it from becoming a tail call. */
#define NO_TAIL_CALL() __asm__ volatile("")

static inline void start_systick(uint32_t period)
{
    SYST_RVR = period - 1;
    SYST_CVR = 0;
    SYST_CSR = 7;
}

#endif
