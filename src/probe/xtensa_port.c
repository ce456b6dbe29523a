#include "probe/xtensa_port.h"

enum { POWER_BITS = 8, SELECT_BITS = 8, STATUS_BITS = 2, WORD_BITS = 32, STATUS_BUSY = 2 };

typedef struct {
    JtagPort jtag;
    guint8 found_power[MOST_TAPS];
} XtensaPort;

static guint transfers_in(const Access *access)
{
    return access->kind == ACCESS_WRITE ? 1 : access->count;
}

/* The instruction is loaded for each, as every known tool does. Nothing says that it need not be.
 */
static void encode(JtagPort *self, const Access *access)
{
    const Chain *chain = &self->chain;
    guint tap = access->place.bus;
    gboolean writes = access->kind == ACCESS_WRITE;
    for (guint i = 0; i < transfers_in(access); i++) {
        guint32 number = access->place.address + (access->kind == ACCESS_READ ? i : 0);
        if (number == XTENSA_PWRSTAT) {
            jtag_instruct(chain, tap, INSTRUCTION_PWRSTAT);
            jtag_scan(chain, tap, writes ? access->value : 0, POWER_BITS, POWER_BITS);
            continue;
        }
        jtag_instruct(chain, tap, INSTRUCTION_NARSEL);
        jtag_scan(chain, tap, number << 1 | (writes ? 1 : 0), SELECT_BITS, STATUS_BITS);
        jtag_scan(chain, tap, writes ? access->value : jtag_idle_bits(chain), WORD_BITS, WORD_BITS);
    }
}

static const guint64 *decode(JtagPort *self, const Access *access, const guint64 *captures,
                             Batch *batch)
{
    (void)self;
    for (guint i = 0; i < transfers_in(access); i++) {
        guint64 status = access->place.address == XTENSA_PWRSTAT ? 0 : *captures++;
        guint32 word = (guint32)*captures++;
        if (status)
            batch_note_fault(batch, status == STATUS_BUSY ? FAULT_BUSY
                                    : status == 1         ? FAULT_BUS
                                                          : FAULT_WIRE);
        if (access->kind != ACCESS_WRITE)
            g_array_append_val(batch->words, word);
    }
    return captures;
}

static void write_power(JtagPort *self, guint tap, guint value)
{
    jtag_instruct(&self->chain, tap, INSTRUCTION_PWRCTL);
    jtag_scan(&self->chain, tap, value, POWER_BITS, POWER_BITS);
}

/* The bit for JTAG counts only when it rises. */
static gboolean recover(DebugPort *port, GError **error)
{
    JtagPort *self = (JtagPort *)port;
    for (guint tap = 0; tap < self->chain.count; tap++) {
        write_power(self, tap, PWRCTL_WAKE_ALL);
        write_power(self, tap, PWRCTL_WAKE_ALL | PWRCTL_JTAG_IN_USE);
    }
    return jtag_port_exchange(self, error);
}

static void xtensa_port_free(DebugPort *port)
{
    XtensaPort *self = (XtensaPort *)port;
    for (guint tap = 0; !port->is_broken && tap < self->jtag.chain.count; tap++) {
        write_power(&self->jtag, tap, self->found_power[tap] & PWRCTL_WAKE_ALL);
        if (self->found_power[tap] & PWRCTL_JTAG_IN_USE)
            write_power(&self->jtag, tap,
                        self->found_power[tap] & (PWRCTL_WAKE_ALL | PWRCTL_JTAG_IN_USE));
        jtag_port_exchange(&self->jtag, NULL);
    }
    jtag_port_clear(&self->jtag);
    g_free(self);
}

DebugPort *xtensa_port_open(const Chain *chain, GError **error)
{
    XtensaPort *self = g_new(XtensaPort, 1);
    *self = (XtensaPort){{{.recover = recover, .free = xtensa_port_free},
                          .encode = encode,
                          .decode = decode,
                          .closing_address = XTENSA_OCDID}};
    jtag_port_init(&self->jtag, chain);
    if (!recover(&self->jtag.port, error)) {
        xtensa_port_free(&self->jtag.port);
        return NULL;
    }
    for (guint tap = 0; tap < chain->count; tap++)
        self->found_power[tap] = (guint8)g_array_index(self->jtag.captures, guint64, 2 * tap);
    return &self->jtag.port;
}
