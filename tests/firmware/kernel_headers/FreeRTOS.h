/* Stands in for FreeRTOS's header, with only the names that the adapter uses. */
#include <stdint.h>

#ifndef configRECORD_STACK_HIGH_ADDRESS
#define configRECORD_STACK_HIGH_ADDRESS 0
#endif
#define portUSING_MPU_WRAPPERS 0
#define portHAS_STACK_OVERFLOW_CHECKING 0
#define portGET_CORE_ID() mcuperf_core()

typedef uint32_t StackType_t;

typedef struct {
    void *pxDummy6;
    uint8_t ucDummy7[16];
#if configRECORD_STACK_HIGH_ADDRESS
    void *pxDummy8;
#endif
} StaticTask_t;

StackType_t *pxPortInitialiseStack(StackType_t *top, void (*entry)(void *), void *argument);
