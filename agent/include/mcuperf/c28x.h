/* The part of mcuperf.h that is for TI's C28x. It samples the PC only.
 *
 * A `char` has 16 bits here. Each that `write` is given, or that `read` stores, holds one byte of
 * the stream in its low half. */
#ifndef MCUPERF_C28X_H
#define MCUPERF_C28X_H

/* The sampling timer's interrupt handler, in entry.asm, for its place in the table of vectors. The
 * `timer` callback must acknowledge the PIE, if the interrupt comes through that. */
__interrupt void mcuperf_c28x_handler(void);

#endif
