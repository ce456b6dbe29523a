/* The part of mcuperf.h that is for TI's C28x. */
#ifndef MCUPERF_C28X_H
#define MCUPERF_C28X_H

#endif
