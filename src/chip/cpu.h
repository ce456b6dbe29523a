/* What differs between families of cores, as data. */
#pragma once

#include <glib.h>

/* These numbers are stored in recordings. */
typedef enum {
    CPU_UNKNOWN,
    CPU_CORTEX_M,
    CPU_CORTEX_A,
    CPU_XTENSA,
    CPU_RISCV,
    CPU_C28X,
    CPU_COUNT
} CpuFamily;

/* The registers that a halt reads. Without stacks, it needs only those before ROLE_LINK. */
typedef enum {
    ROLE_PC,
    ROLE_STATUS,
    ROLE_LINK,
    ROLE_FRAME,
    ROLE_STACK,
    ROLE_OTHER_FRAME, /* of Arm code, where ROLE_FRAME is Thumb code's */
    ROLE_COUNT
} RegisterRole;

/* These two take the names of GDB's target descriptions. They give CPU_UNKNOWN and ROLE_COUNT for
 * others. */
CpuFamily cpu_of_gdb_feature(const char *feature);
RegisterRole cpu_role_of_register(CpuFamily family, const char *name);

/* What its ROLE_STATUS says of the code that a core runs: the interrupt, or 0; and which register
 * is its frame pointer. Returns FALSE if this family's does not tell interrupts. */
gboolean cpu_read_status(CpuFamily family, guint64 status, guint32 *interrupt, RegisterRole *frame);

const char *cpu_name(CpuFamily family);

/* On every core, interrupts from 16 up are the chip's IRQs from 0. This one is not known. */
enum { CPU_SOME_INTERRUPT = 1 };

/* Names interrupt `number`, which is not 0. The caller frees the name. */
char *cpu_interrupt_name(CpuFamily family, guint32 number);
