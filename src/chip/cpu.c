#include "chip/cpu.h"

enum { FIRST_IRQ = 16, MOST_NAMES = 3, MOST_TOOLCHAINS = 5 };

typedef struct {
    const char *name;
    Machine machines[2];
    const char *gdb_features[2]; /* how their names start, after org.gnu.gdb. */
    const char *registers[ROLE_COUNT][MOST_NAMES];
    const char *exceptions[FIRST_IRQ];
} Cpu;

static const Cpu cpus[] = {
    [CPU_UNKNOWN] = {"an unknown core", {0}, {NULL}, {{"pc"}}},
    [CPU_CORTEX_A] =
        {.name = "Cortex-A or R",
         .machines = {MACHINE_ARM, MACHINE_AARCH64},
         .gdb_features = {"arm.core", "aarch64.core"},
         .registers = {{"pc", "r15"}, {"cpsr"}, {"lr", "r14"}, {"r7"}, {"sp", "r13"}, {"r11"}},
         /* The low four bits of the mode. */
         .exceptions = {[1] = "FIQ",
                        [2] = "IRQ",
                        [3] = "SVC",
                        [6] = "Monitor",
                        [7] = "Abort",
                        [11] = "Undefined"}},
    [CPU_XTENSA] = {"Xtensa", {MACHINE_XTENSA}, {"xtensa"}, {{"pc"}}},
    [CPU_RISCV] = {"RISC-V",
                   {MACHINE_RISCV},
                   {"riscv.cpu"},
                   {{"pc"}, {NULL}, {"ra", "x1"}, {"fp", "s0", "x8"}, {"sp", "x2"}}},
    [CPU_C28X] = {"C28x", {MACHINE_C28X}, {NULL}, {{"pc"}}},
    /* Armv8-M Architecture Reference Manual, "Exception numbers", with CMSIS's names. */
    [CPU_CORTEX_M] = {.name = "Cortex-M",
                      .machines = {MACHINE_ARM},
                      .gdb_features = {"arm.m-profile"},
                      .registers = {{"pc", "r15"}, {"xpsr"}, {"lr", "r14"}, {"r7"}, {"sp", "r13"}},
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

typedef struct {
    Machine machine;
    guint alignment;
    const char *toolchains[MOST_TOOLCHAINS + 1];
} InstructionSet;

/* Xtensa's toolchains go by the chip. The last row is for any other. */
static const InstructionSet instruction_sets[] = {
    {MACHINE_ARM, 2, {"arm-none-eabi-", "arm-zephyr-eabi-", "arm-linux-gnueabihf-"}},
    {MACHINE_AARCH64, 4, {"aarch64-none-elf-", "aarch64-linux-gnu-"}},
    {MACHINE_RISCV,
     2,
     {"riscv32-esp-elf-", "riscv32-unknown-elf-", "riscv-none-elf-", "riscv64-zephyr-elf-",
      "riscv64-unknown-elf-"}},
    {MACHINE_MIPS, 2},
    {MACHINE_UNKNOWN, 1},
};

static const InstructionSet *find_set(Machine machine)
{
    const InstructionSet *set = instruction_sets;
    while (set->machine && set->machine != machine)
        set++;
    return set;
}

static const Cpu *find(CpuFamily family)
{
    return &cpus[family < G_N_ELEMENTS(cpus) ? family : CPU_UNKNOWN];
}

CpuFamily cpu_of_gdb_feature(const char *feature)
{
    static const char standard[] = "org.gnu.gdb.";
    for (CpuFamily family = 0; family < CPU_COUNT && g_str_has_prefix(feature, standard); family++)
        for (guint i = 0; i < 2 && cpus[family].gdb_features[i]; i++)
            if (g_str_has_prefix(feature + strlen(standard), cpus[family].gdb_features[i]))
                return family;
    return CPU_UNKNOWN;
}

RegisterRole cpu_role_of_register(CpuFamily family, const char *name)
{
    for (RegisterRole role = 0; role < ROLE_COUNT; role++)
        for (guint i = 0; i < MOST_NAMES && find(family)->registers[role][i]; i++)
            if (g_ascii_strcasecmp(name, find(family)->registers[role][i]) == 0)
                return role;
    return ROLE_COUNT;
}

/* The registers are xPSR and CPSR, of the Architecture Reference Manuals. */
gboolean cpu_read_status(CpuFamily family, guint64 status, guint32 *interrupt, RegisterRole *frame)
{
    enum { EXCEPTION_NUMBER = 0x1FF, MODE = 0xF, SVC = 3, SYSTEM = 15, THUMB = 1 << 5 };
    guint32 mode = status & MODE;
    *frame = family == CPU_CORTEX_A && !(status & THUMB) ? ROLE_OTHER_FRAME : ROLE_FRAME;
    *interrupt = family == CPU_CORTEX_M ? status & EXCEPTION_NUMBER : 0;
    /* Much firmware never leaves the SVC mode that it starts in. */
    if (family == CPU_CORTEX_A && mode != SVC && mode != SYSTEM)
        *interrupt = mode;
    return family == CPU_CORTEX_M || family == CPU_CORTEX_A;
}

const char *cpu_name(CpuFamily family)
{
    return find(family)->name;
}

gboolean cpu_can_run(CpuFamily family, Machine machine)
{
    const Machine *machines = find(family)->machines;
    return !machines[0] || !machine || machine == machines[0] || machine == machines[1];
}

CpuFamily cpu_of_machine(Machine machine, gboolean is_only_thumb)
{
    if (machine == MACHINE_ARM && !is_only_thumb)
        return CPU_CORTEX_A;
    for (CpuFamily family = 0; family < CPU_COUNT; family++)
        if (cpus[family].machines[0] == machine)
            return family;
    return CPU_UNKNOWN;
}

guint machine_alignment(Machine machine)
{
    return find_set(machine)->alignment;
}

const char *const *machine_toolchains(Machine machine)
{
    return find_set(machine)->toolchains;
}

char *cpu_interrupt_name(CpuFamily family, guint32 number)
{
    const Cpu *cpu = find(family);
    if (number >= FIRST_IRQ)
        return g_strdup_printf("IRQ %u", number - FIRST_IRQ);
    if (number == CPU_SOME_INTERRUPT && !cpu->exceptions[number])
        return g_strdup("interrupt");
    return cpu->exceptions[number] ? g_strdup(cpu->exceptions[number])
                                   : g_strdup_printf("exception %u", number);
}
