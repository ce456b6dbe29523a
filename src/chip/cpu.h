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

/* ELF's e_machine, also for other formats. A symbol list does not say. */
typedef enum {
    MACHINE_UNKNOWN = 0,
    MACHINE_MIPS = 8,
    MACHINE_ARM = 40,
    MACHINE_X86_64 = 62,
    MACHINE_XTENSA = 94,
    MACHINE_C28X = 141,
    MACHINE_AARCH64 = 183,
    MACHINE_RISCV = 243,
} Machine;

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

/* Also if either is unknown. */
gboolean cpu_can_run(CpuFamily family, Machine machine);

/* The family that code for `machine` is taken to be for, or CPU_UNKNOWN. */
CpuFamily cpu_of_machine(Machine machine, gboolean is_only_thumb);

/* What every instruction's address is a multiple of. */
guint machine_alignment(Machine machine);

/* How the names of its toolchains' programs start, up to a NULL. */
const char *const *machine_toolchains(Machine machine);

/* On every core, interrupts from 16 up are the chip's IRQs from 0. This one is not known. */
enum { CPU_SOME_INTERRUPT = 1 };

/* Names interrupt `number`, which is not 0. The caller frees the name. */
char *cpu_interrupt_name(CpuFamily family, guint32 number);
