/* The part of mcuperf.h that is for code that is loaded at run time, in agent/extra/modules.c. */
#ifndef MCUPERF_MODULES_H
#define MCUPERF_MODULES_H

/* Says that `size` bytes from `base` now hold the code called `name`, of which 23 characters
 * count. Whatever was loaded there is gone. Call it before that code runs. For call stacks, the
 * place must be within one of the `code` ranges. Returns false if MCUPERF_MODULES others are
 * loaded. Context: any but the sampling interrupt, one call at a time. It may precede
 * mcuperf_init(). */
bool mcuperf_module_load(const char *name, const void *base, size_t size);

/* Says that the code at `base` is gone. Call it before the memory is used again. Context: the same.
 */
void mcuperf_module_unload(const void *base);

#endif
