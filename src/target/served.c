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

CoreKind served_kind(CpuFamily cpu)
{
    return (CoreKind){cpu, .has_live_memory = TRUE, .arm = arm};
}
