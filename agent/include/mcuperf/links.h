/* The part of mcuperf.h that is for the ready-made links, in agent/link. */
#ifndef MCUPERF_LINKS_H
#define MCUPERF_LINKS_H

/* A `write`, in rtt/rtt.c: a ring in RAM that the host drains through a debug probe or server. It
 * leaves any RTT channels of the firmware's own alone. */
size_t mcuperf_rtt_write(const void *bytes, size_t count);

#endif
