/* The UART of both Arm A and R boards, a PL011 (Arm DDI 0183). A board's driver includes this once,
 * having defined UART_BASE. QEMU's needs no setting up. */
#include "board.h"

#define UART_DATA (*(volatile uint32_t *)UART_BASE)
#define UART_FLAGS (*(volatile uint32_t *)(UART_BASE + 0x18))
enum { UART_RX_EMPTY = 1 << 4, UART_TX_FULL = 1 << 5 };

size_t board_uart_write(const void *bytes, size_t count)
{
    size_t done = 0;
    while (done < count && !(UART_FLAGS & UART_TX_FULL))
        UART_DATA = ((const uint8_t *)bytes)[done++];
    return done;
}

size_t board_uart_read(void *bytes, size_t capacity)
{
    size_t done = 0;
    while (done < capacity && !(UART_FLAGS & UART_RX_EMPTY))
        ((uint8_t *)bytes)[done++] = (uint8_t)UART_DATA;
    return done;
}
