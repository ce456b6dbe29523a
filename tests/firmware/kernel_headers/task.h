/* Stands in for FreeRTOS's header. */
typedef struct tskTaskControlBlock *TaskHandle_t;
