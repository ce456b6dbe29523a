/* Reports each loadable extension (LLEXT) as a module. The linker sends the loader's calls here. */
#include "include/mcuperf_zephyr.h"

#include <zephyr/kernel.h>
#include <zephyr/llext/llext.h>

int __real_llext_load(struct llext_loader *loader, const char *name, struct llext **extension,
                      const struct llext_load_param *parameters);
int __real_llext_unload(struct llext **extension);

/* Keeps each report in step with its load or unload. */
static K_MUTEX_DEFINE(mutex);

/* A positive result is the count of users that it already had. */
int __wrap_llext_load(struct llext_loader *loader, const char *name, struct llext **extension,
                      const struct llext_load_param *parameters)
{
    k_mutex_lock(&mutex, K_FOREVER);
    int result = __real_llext_load(loader, name, extension, parameters);
    if (result == 0 && (*extension)->mem_size[LLEXT_MEM_TEXT] &&
        !mcuperf_module_load(name, (*extension)->mem[LLEXT_MEM_TEXT],
                             (*extension)->mem_size[LLEXT_MEM_TEXT]))
        printk("mcuperf: samples in %s will have no name. Raise CONFIG_MCUPERF_MODULES.\n", name);
    k_mutex_unlock(&mutex);
    return result;
}

int __wrap_llext_unload(struct llext **extension)
{
    k_mutex_lock(&mutex, K_FOREVER);
    if ((*extension)->use_count == 1)
        mcuperf_module_unload((*extension)->mem[LLEXT_MEM_TEXT]);
    int result = __real_llext_unload(extension);
    k_mutex_unlock(&mutex);
    return result;
}
