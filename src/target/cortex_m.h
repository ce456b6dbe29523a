/* The debug registers of Cortex-M: Armv7-M Architecture Reference Manual, C1.6 and C1.8. */
#pragma once

#include "target/core.h"
#include "units/cortex_m_counters.h"

#define DWT_PCSR 0xE000101CU
#define ICSR 0xE000ED04U
#define VTOR 0xE000ED08U
#define DHCSR 0xE000EDF0U
#define DCRSR 0xE000EDF4U
#define DCRDR 0xE000EDF8U
#define DAUTHSTATUS 0xE000EFB8U

#define DHCSR_KEY 0xA05F0000U
enum {
    DHCSR_ENABLE = 1 << 0,
    DHCSR_HALT = 1 << 1,
    DHCSR_MASK_INTERRUPTS = 1 << 3,
    DHCSR_REGISTER_READY = 1 << 16,
    DHCSR_HALTED = 1 << 17,
    DHCSR_ASLEEP = 1 << 18,
    DHCSR_WAS_RESET = 1 << 25,
};
enum { DFSR_HALTED = 1, EXCEPTION_NUMBER_BITS = 0x1FF };

/* An emulator that lacks DHCSR can give all ones for it, which no core does. */
static inline guint32 cortex_m_control(guint32 dhcsr)
{
    return dhcsr == G_MAXUINT32 ? 0 : dhcsr;
}

static inline CoreStatus cortex_m_status(guint32 control)
{
    return (CoreStatus){(control & DHCSR_HALTED) != 0, (control & DHCSR_ASLEEP) != 0,
                        (control & DHCSR_WAS_RESET) != 0};
}

/* Whether `cpuid` is that of a Cortex-M. */
gboolean cortex_m_recognise(guint32 cpuid);

/* A Cortex-M0, M0+, M1 or M23, which has no counters and no SWO. */
gboolean cortex_m_is_baseline(guint32 cpuid);
