/* Vectors and reset code for the Xtensa boards. Save areas and exceptions are those of the Xtensa
 * Instruction Set Architecture Reference Manual, "Windowed Register Option". */
#include "xtensa_sim.h"

#define CAUSE_LEVEL_1 4
#define CAUSE_ALLOCA 5

    .macro function name, offset
    .org \offset
    .type \name, @function
\name:
    .endm

    .macro ends name
    .size \name, . - \name
    .endm

/* Moves a frame's registers from a4 on, which are kept below its caller's stack pointer. */
    .macro extra_registers move, base, size
    .irp n, 4, 5, 6, 7, 8, 9, 10, 11
    .if \n < \size
    \move a\n, \base, 4 * (\n - \size) - 16
    .endif
    .endr
    .endm

/* `callee` is the stack pointer of the function that this frame called, and `spare` is free. */
    .macro window size, callee, spare
    function vector_overflow_\size, 0x80 * (\size / 4 - 1)
    .irp n, 0, 1, 2, 3
    s32e a\n, \callee, 4 * \n - 16
    .endr
    .if \size > 4
    l32e a0, a1, -12
    extra_registers s32e, a0, \size
    .endif
    rfwo
    ends vector_overflow_\size

    function vector_underflow_\size, 0x80 * (\size / 4 - 1) + 0x40
    .irp n, 0, 1, 2, 3
    l32e a\n, \callee, 4 * \n - 16
    .endr
    .if \size > 4
    l32e \spare, a1, -12
    extra_registers l32e, \spare, \size
    .endif
    rfwu
    ends vector_underflow_\size
    .endm

/* The sampler and the alarm share a level. */
    .macro dispatch level
    rsr.interrupt a0
    bbci a0, SAMPLER_INTERRUPT, 1f
    rsr.excsave\level a0
    j TIMER_IRQHandler
1:  rsr.excsave\level a0
    j alarm_entry
    .endm

    .section .vectors, "ax"
    .begin no-transform

#ifdef BOARD_LX106
    function vector_user, 0x50
    wsr.excsave1 a0
    rsr.exccause a0
    beqi a0, CAUSE_LEVEL_1, 2f
    j fault
2:  dispatch 1
    ends vector_user
#else

#ifdef __XTENSA_WINDOWED_ABI__
    window 4, a5, a3
    window 8, a9, a7
    window 12, a13, a11
#endif

    function vector_level_3, 0x1C0
    wsr.excsave3 a0
    dispatch 3
    ends vector_level_3

    function vector_level_5, 0x240
    wsr.excsave5 a0
    rsr.ccompare2 a0
    wsr.ccompare2 a0
    movi a0, 1
    slli a0, a0, ALARM_INTERRUPT
    wsr.intset a0
    rsr.excsave5 a0
    rfi 5
    ends vector_level_5

    function vector_user, 0x340
    wsr.excsave1 a0
    rsr.exccause a0
    beqi a0, CAUSE_ALLOCA, 2f
    bnei a0, CAUSE_LEVEL_1, fault
    rsr.excsave1 a0
    j Tick_Handler

/* MOVSP needs the caller's registers to be live, so they are loaded as if for a return. */
2:  rsr.excsave1 a0
#ifdef __XTENSA_WINDOWED_ABI__
    rotw -1
    rsr.windowbase a0
    addi a0, a0, 1
    rsr.ps a1
    srli a2, a1, PS_OWB_SHIFT
    xor a0, a0, a2
    extui a0, a0, 0, 3
    slli a0, a0, PS_OWB_SHIFT
    xor a1, a1, a0
    wsr.ps a1
    rsync
    extui a0, a4, 30, 2
    bnei a0, 1, 3f
    j vector_underflow_4
3:  rotw -1
    bbsi a8, 30, 4f
    j vector_underflow_8
4:  rotw -1
    j vector_underflow_12
#endif
    ends vector_user
#endif

    function fault, 0x3C0 /* a double exception too */
    .weak Tick_Handler
    .type Tick_Handler, @function
Tick_Handler:
    movi a2, 1 /* QEMU's exit, with a status of 1 */
    movi a3, 1
    simcall
    ends fault

    .org 0x3F0
.Lvectors: .word flash_code_start
.Lstack:   .word ram_end
#ifdef __XTENSA_WINDOWED_ABI__
.Lps:      .word PS_UM | PS_WOE
#else
.Lps:      .word PS_UM
#endif

    .global Reset_Handler
    function Reset_Handler, 0x400
    movi a0, 0
    l32r a1, .Lstack
    l32r a2, .Lvectors
    wsr.vecbase a2
#ifndef BOARD_LX106
    movi a2, 1
    wsr.windowstart a2
#endif
    l32r a2, .Lps
    wsr.ps a2
    rsync
#ifdef __XTENSA_WINDOWED_ABI__
    call4 board_run /* which needs no save area above it */
#else
    call0 board_run
#endif
    ends Reset_Handler
    .end no-transform
