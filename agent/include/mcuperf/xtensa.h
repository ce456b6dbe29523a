/* The part of mcuperf.h that is for Xtensa. */
#ifndef MCUPERF_XTENSA_H
#define MCUPERF_XTENSA_H

/* Takes a sample, for an SDK whose own vectors save the registers and then call C. `saved` has the
 * interrupted code's PC, PS and a0 to a15, as ESP-IDF's frame has from its second word on. In the
 * windowed ABI, the windows must have been spilled. `interrupt` is 0 in a thread, 16 plus the
 * number of the interrupt whose handler was running, or 1 if that is not known.
 * Context: the sampling timer's interrupt. */
void mcuperf_xtensa_sample(const uint32_t *saved, uint32_t interrupt);

#endif
