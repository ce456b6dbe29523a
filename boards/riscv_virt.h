/* What QEMU's RISC-V board offers beyond board.h. Its timer and its alarm are each hart's own. */
#ifndef RISCV_VIRT_H
#define RISCV_VIRT_H

#include "board.h"

/* The RISC-V Instruction Set Manual, volume II. */
enum { IRQ_SOFTWARE = 3, IRQ_SUPERVISOR_TIMER = 5, IRQ_TIMER = 7 };
enum { MSTATUS_MIE = 1 << 3, MSTATUS_FS = 3 << 13 };

/* `operation` is csrw, csrs or csrc. */
#define CSR_CHANGE(operation, name, value)                                                         \
    __asm__ volatile(#operation " " #name ", %0" : : "r"(value) : "memory")
#define CSR_READ(name, variable) __asm__ volatile("csrr %0, " #name : "=r"(variable))

/* For the firmware to define. Each ends the emulator with a failure if it does not. */
BOARD_HANDLER void Exception_Handler(void);
BOARD_HANDLER void Software_Handler(void);

/* Raises or clears this hart's software interrupt. */
void board_set_software_interrupt(bool pending);

/* Has the second hart, if QEMU was given one, run `entry` on the stack that ends at `top`. */
void board_start_second_hart(void (*entry)(void), void *top);

#endif
