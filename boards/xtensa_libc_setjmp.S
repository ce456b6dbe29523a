/* setjmp and longjmp for the windowed board, whose callers use CALL8. With the windows spilled, the
 * caller of setjmp is all in memory, in three runs of four words. A jmp_buf has a copy of those,
 * and the return address. */
#define OWN 0     /* its a0 to a3, below its callee's stack pointer */
#define EXTRA 16  /* its a4 to a7, below its caller's stack pointer */
#define CALLERS 32 /* its caller's a0 to a3, which alloca() can move */
#define RETURN 48

    .macro copy to, to_offset, from, from_offset
    .irp at, 0, 4, 8, 12
    l32i a7, \from, \from_offset + \at
    s32i a7, \to, \to_offset + \at
    .endr
    .endm

    .macro function name, bytes
    .align 4
    .type \name, @function
\name:
    entry sp, \bytes
    .endm

    .macro spill
    movi a10, 2 /* enough for 32 registers */
    call8 push_windows_out
    .endm

    .text
    function push_windows_out, 48
    beqz a2, 1f
    addi a14, a2, -1
    call12 push_windows_out
1:  retw
    .size push_windows_out, . - push_windows_out

    .global setjmp
    function setjmp, 32
    spill
    addi a4, sp, -16
    copy a2, OWN, a4, 0
    l32i a4, a2, OWN + 4
    addi a4, a4, -16
    copy a2, CALLERS, a4, 0
    l32i a4, a2, CALLERS + 4
    addi a4, a4, -32
    copy a2, EXTRA, a4, 0
    s32i a0, a2, RETURN
    movi a2, 0
    retw
    .size setjmp, . - setjmp

    .global longjmp
    function longjmp, 32
    spill
    movi a0, 0 /* the chain does not hold while it is being rewritten */
    addi a4, sp, -16
    copy a4, 0, a2, OWN
    l32i a4, a2, OWN + 4
    addi a4, a4, -16
    copy a4, 0, a2, CALLERS
    l32i a4, a2, CALLERS + 4
    addi a4, a4, -32
    copy a4, 0, a2, EXTRA
    l32i a0, a2, RETURN
    movi a2, 1
    movnez a2, a3, a3
    retw
    .size longjmp, . - longjmp
