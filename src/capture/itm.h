/* The packets of a Cortex-M's ITM and DWT: Armv7-M Architecture Reference Manual, appendix D4, with
 * what Armv8-M adds. Whatever they reserve is malformed here, since that is how damage shows. */
#pragma once

#include "util/cursor.h"

typedef enum {
    ITM_SHORT, /* more bytes are needed */
    ITM_MALFORMED,
    ITM_SYNC,
    ITM_OVERFLOW,
    ITM_SAMPLE,      /* the value is the PC */
    ITM_SLEEP,       /* a sample of a core that sleeps */
    ITM_FORBIDDEN,   /* a sample of code that may not be traced */
    ITM_EXCEPTION,   /* the value has its number and an ExceptionStep */
    ITM_WRAP,        /* the value has a bit for each DwtCounter that wrapped */
    ITM_SOFTWARE,    /* what the firmware wrote to a port */
    ITM_PAGE,        /* the value says which 32 ports are meant from now on */
    ITM_LOCAL_TIME,  /* the value is the ticks from the last such stamp to the packets before it */
    ITM_GLOBAL_LOW,  /* seven bits for each byte of payload, but at most ITM_GLOBAL_LOW_BITS */
    ITM_GLOBAL_HIGH, /* the bits above those */
    ITM_OTHER,       /* sound, but of no use to a profile */
} ItmKind;

typedef enum { EXCEPTION_ENTERED = 1, EXCEPTION_LEFT, EXCEPTION_RESUMED } ExceptionStep;
enum { ITM_EXCEPTION_NUMBER = 0x1FF, ITM_STEP_SHIFT = 12, ITM_PORT_SHIFT = 3 };
enum { ITM_GLOBAL_LOW_BITS = 26, ITM_LONGEST_PACKET = 32 };

typedef enum { DWT_CPI, DWT_EXC, DWT_SLEEP, DWT_LSU, DWT_FOLD, DWT_POST, DWT_COUNTERS } DwtCounter;

typedef struct {
    ItmKind kind;
    guint8 header, payload_bytes;
    guint64 value;
} ItmPacket;

/* Passes over a packet, or over one byte if it is malformed, or over nothing if it is short. */
ItmPacket itm_read(Cursor *bytes);
