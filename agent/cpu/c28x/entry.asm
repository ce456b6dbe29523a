; What C cannot say on a C28x. TMS320C28x CPU and Instruction Set Reference Guide (SPRU430), 3.4.

        .if __TI_EABI__
        .asg mcuperf_c28x_handler, _mcuperf_c28x_handler
        .asg mcuperf_c28x_interrupt, _mcuperf_c28x_interrupt
        .asg mcuperf_c28x_return_address, _mcuperf_c28x_return_address
        .asg mcuperf_c28x_barrier, _mcuperf_c28x_barrier
        .endif

        .def _mcuperf_c28x_handler, _mcuperf_c28x_barrier
        .ref _mcuperf_c28x_interrupt, _mcuperf_c28x_return_address

        .text

; The core has just pushed seven pairs of registers, ACC and DP among them, and the return address
; last. A 32-bit read ignores the lowest bit of its address, as those pushes did, so this holds for
; an odd SP too. The handler in C saves all else, and returns from the interrupt.
_mcuperf_c28x_handler:
        MOVL ACC, *-SP[2]
        MOVW DP, #_mcuperf_c28x_return_address
        MOVL @_mcuperf_c28x_return_address, ACC
        LB _mcuperf_c28x_interrupt

_mcuperf_c28x_barrier:
        LRETR
