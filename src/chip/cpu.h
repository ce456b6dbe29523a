/* What differs between families of cores, as data. */
#pragma once

#include <glib.h>

/* These numbers are stored in recordings. */
typedef enum { CPU_UNKNOWN, CPU_CORTEX_M, CPU_CORTEX_A, CPU_XTENSA, CPU_RISCV } CpuFamily;

const char *cpu_name(CpuFamily family);

/* Names interrupt `number`, which is not 0. The caller frees the name. */
char *cpu_interrupt_name(CpuFamily family, guint32 number);
