/* Cores whose PC register a GDB server does not reach. They can only be halted. */
#include "target/core.h"
#include "util/error.h"

static gboolean arm(Core *core, GError **error)
{
    return fail(error,
                "a GDB server does not reach the PC register of %s.\n"
                "Use the probe directly or --from openocd, or pass --method halt.",
                cpu_name(core->kind->cpu));
}

const CoreKind served_kinds[CPU_COUNT] = {
    [CPU_UNKNOWN] = {CPU_UNKNOWN, .has_live_memory = TRUE, .arm = arm},
    [CPU_CORTEX_A] = {CPU_CORTEX_A, .has_live_memory = TRUE, .arm = arm},
    [CPU_XTENSA] = {CPU_XTENSA, .has_live_memory = TRUE, .arm = arm},
    [CPU_RISCV] = {CPU_RISCV, .has_live_memory = TRUE, .arm = arm},
};
