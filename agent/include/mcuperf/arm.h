/* The part of mcuperf.h that is for Cortex-A and R, and the Arm cores before them. */
#ifndef MCUPERF_ARM_H
#define MCUPERF_ARM_H

#endif
