/* The sampling interrupt on RISC-V. */
#include "../../core/sample.h"

/* The handler that each hart is in, as far as the firmware has said. */
static volatile uint32_t running[MCUPERF_CORES];

#if MCUPERF_WITH_STACKS
static MCUPERF_IN_RAM MCUPERF_NOINLINE void put_stack(mcuperf_agent_t *agent, uintptr_t ra,
                                                      uintptr_t sp, uintptr_t s0)
{
    mcuperf_registers_t registers;
    registers.return_address = ra;
    registers.frame_pointer = s0;
    /* A word that is not aligned could fault. No frame is, but sp can be anything in assembly. */
    registers.sp = (const uint32_t *)(sp & ~(uintptr_t)3);
    /* These are for cores that know their stack, and mark it when they take an interrupt. */
    registers.on_main_stack = registers.in_handler = registers.has_even_return = false;
    mcuperf_stack_put(agent, &registers);
}
#endif

MCUPERF_IN_RAM void
mcuperf_riscv_sample(uintptr_t pc, uintptr_t ra, uintptr_t sp, uintptr_t s0, uint32_t interrupt)
{
    mcuperf_agent_t *agent = mcuperf_sample_agent();
    if (!agent)
        return;
    uint32_t now = agent->clock();
    bool wants_stack = mcuperf_sample_begin(agent, now, pc, interrupt);
#if MCUPERF_WITH_STACKS
    if (wants_stack)
        put_stack(agent, ra, sp, s0);
#else
    (void)wants_stack;
    (void)ra;
    (void)sp;
    (void)s0;
#endif
    mcuperf_sample_end(agent, now);
}

/* MCUPERF_HANDLER calls this, once it has saved the registers. */
void mcuperf_interrupt(uintptr_t pc, uintptr_t ra, uintptr_t sp, uintptr_t s0);

MCUPERF_IN_RAM __attribute__((used)) void mcuperf_interrupt(uintptr_t pc, uintptr_t ra,
                                                            uintptr_t sp, uintptr_t s0)
{
    mcuperf_riscv_sample(pc, ra, sp, s0, running[mcuperf_this_core()]);
}

MCUPERF_IN_RAM uint32_t mcuperf_riscv_set_interrupt(uint32_t interrupt)
{
    volatile uint32_t *current = &running[mcuperf_this_core()];
    uint32_t outer = *current;
    *current = interrupt;
    return outer;
}
