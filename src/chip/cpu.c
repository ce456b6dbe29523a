#include "chip/cpu.h"

typedef struct {
    const char *name;
    guint32 first_irq;
    const char *exceptions[16]; /* those below first_irq */
} Cpu;

static const Cpu cpus[] = {
    [CPU_UNKNOWN] = {"an unknown core"},
    [CPU_CORTEX_A] = {"Cortex-A or R"},
    [CPU_XTENSA] = {"Xtensa"},
    [CPU_RISCV] = {"RISC-V"},
    /* Armv8-M Architecture Reference Manual, "Exception numbers", with CMSIS's names. */
    [CPU_CORTEX_M] = {.name = "Cortex-M",
                      .first_irq = 16,
                      .exceptions = {[2] = "NMI",
                                     [3] = "HardFault",
                                     [4] = "MemManage",
                                     [5] = "BusFault",
                                     [6] = "UsageFault",
                                     [7] = "SecureFault",
                                     [11] = "SVCall",
                                     [12] = "DebugMonitor",
                                     [14] = "PendSV",
                                     [15] = "SysTick"}},
};

static const Cpu *find(CpuFamily family)
{
    return &cpus[family < G_N_ELEMENTS(cpus) ? family : CPU_UNKNOWN];
}

const char *cpu_name(CpuFamily family)
{
    return find(family)->name;
}

char *cpu_interrupt_name(CpuFamily family, guint32 number)
{
    const Cpu *cpu = find(family);
    if (number >= cpu->first_irq)
        return g_strdup_printf("IRQ %u", number - cpu->first_irq);
    return cpu->exceptions[number] ? g_strdup(cpu->exceptions[number])
                                   : g_strdup_printf("exception %u", number);
}
