/* Sends the samples: from a UART's transmit interrupt, or from a timer into the ring for a probe.
 */
#include "include/mcuperf_zephyr.h"

#include <errno.h>
#include <zephyr/kernel.h>

#ifdef CONFIG_MCUPERF_LINK_UART
#include <zephyr/drivers/uart.h>

#if DT_HAS_CHOSEN(mcuperf_uart)
static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(mcuperf_uart));
#else
static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(zephyr_console));
#endif

#define DRAIN_PERIOD K_MSEC(2)

static bool has_sent;

static size_t link_write(const void *bytes, size_t count)
{
    int taken = uart_irq_tx_ready(uart) > 0 ? uart_fifo_fill(uart, bytes, (int)count) : 0;
    has_sent |= taken > 0;
    return taken > 0 ? (size_t)taken : 0;
}

/* Some drivers, such as the PL011's, call this in a loop for as long as the interrupt is enabled.
 * So it gives up when the FIFO is full, and the timer tries again. */
static void on_uart(const struct device *device, void *unused)
{
    ARG_UNUSED(unused);
    uart_irq_update(device);
    has_sent = false;
    if (!mcuperf_poll() || !has_sent)
        uart_irq_tx_disable(device);
}

static void drain(struct k_timer *timer)
{
    ARG_UNUSED(timer);
    uart_irq_tx_enable(uart);
}

static bool prepare_link(void)
{
    return device_is_ready(uart) && uart_irq_callback_set(uart, on_uart) == 0;
}

#else
#define link_write mcuperf_rtt_write
#define prepare_link() true
#define DRAIN_PERIOD K_MSEC(10)

static void drain(struct k_timer *timer)
{
    ARG_UNUSED(timer);
    mcuperf_poll();
}
#endif

K_TIMER_DEFINE(mcuperf_drain_timer, drain, NULL);

int mcuperf_zephyr_start(void)
{
    static mcuperf_config_t config = {
        .write = link_write,
        .rate_hz = CONFIG_MCUPERF_RATE_HZ,
        .detail = IS_ENABLED(CONFIG_MCUPERF_STACKS) ? MCUPERF_STACKS : MCUPERF_PC_ONLY,
    };
    int error = prepare_link() ? mcuperf_zephyr_init(&config) : -ENODEV;
    if (error)
        return error;
    k_timer_start(&mcuperf_drain_timer, DRAIN_PERIOD, DRAIN_PERIOD);
    mcuperf_start();
    return 0;
}
