/* The FreeRTOS adapter, for programs that link that kernel. Only the compiler knows which do. */
#include "mcuperf.h"

#ifdef LIB_FREERTOS_KERNEL
#include "../../rtos/freertos/freertos.c"
#endif
