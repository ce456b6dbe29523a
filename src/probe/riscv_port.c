#include "probe/riscv_port.h"

#include "util/error.h"

enum { INSTRUCTION_DTMCS = 0x10, INSTRUCTION_DMI = 0x11, DTMCS_CLEAR = 1 << 16 };
enum { DMI_NOTHING, DMI_READ, DMI_WRITE, DMI_BUSY = 3, STATUS_BITS = 2, RESULT_BITS = 34 };
enum { MOST_IDLE_CLOCKS = 4096, MOST_ADDRESS_BITS = 24, TRIES = 16 };

/* One operation on the module. Its result comes with the next scan. */
typedef struct {
    guint operation, address;
    guint32 data;
    enum { RESULT_UNUSED, RESULT_WORD, RESULT_SBCS } use;
} Step;

typedef struct {
    JtagPort jtag;
    guint tap, address_bits, idle_clocks;
    gboolean was_busy, was_active;
    GArray *steps; /* of one access */
} RiscvPort;

static void add_step(RiscvPort *self, Step step)
{
    g_array_append_val(self->steps, step);
}

/* Each read of the data starts the next read of the bus, but for the last. */
static void plan_bus_reads(RiscvPort *self, const Access *access)
{
    guint32 more = SBCS_READ_ON_DATA | (access->kind == ACCESS_READ ? SBCS_INCREMENT : 0);
    add_step(self, (Step){DMI_WRITE, SBCS,
                          SBCS_WORDS | SBCS_READ_ON_ADDRESS | (access->count > 1 ? more : 0)});
    add_step(self, (Step){DMI_WRITE, SBADDRESS0, access->place.address});
    for (guint left = access->count; left; left--) {
        if (left == 1 && access->count > 1)
            add_step(self, (Step){DMI_WRITE, SBCS, SBCS_WORDS});
        add_step(self, (Step){DMI_READ, SBDATA0, 0, RESULT_WORD});
    }
}

static void plan(RiscvPort *self, const Access *access)
{
    g_array_set_size(self->steps, 0);
    gboolean writes = access->kind == ACCESS_WRITE;
    if (access->place.bus == RISCV_MODULE_BUS) {
        for (guint i = 0; i < (writes ? 1 : access->count); i++)
            add_step(self, writes ? (Step){DMI_WRITE, access->place.address, access->value}
                                  : (Step){DMI_READ, access->place.address, 0, RESULT_WORD});
    } else {
        if (writes) {
            add_step(self, (Step){DMI_WRITE, SBCS, SBCS_WORDS});
            add_step(self, (Step){DMI_WRITE, SBADDRESS0, access->place.address});
            add_step(self, (Step){DMI_WRITE, SBDATA0, access->value});
        } else {
            plan_bus_reads(self, access);
        }
        add_step(self, (Step){DMI_READ, SBCS, 0, RESULT_SBCS});
    }
    add_step(self, (Step){DMI_NOTHING});
}

static void encode(JtagPort *port, const Access *access)
{
    RiscvPort *self = (RiscvPort *)port;
    plan(self, access);
    jtag_instruct(&port->chain, self->tap, INSTRUCTION_DMI);
    for (guint i = 0; i < self->steps->len; i++) {
        const Step *step = &g_array_index(self->steps, Step, i);
        guint64 bits = (guint64)step->address << RESULT_BITS | (guint64)step->data << STATUS_BITS |
                       step->operation;
        jtag_scan(&port->chain, self->tap, bits, RESULT_BITS + self->address_bits,
                  i && step[-1].use ? RESULT_BITS : STATUS_BITS);
        jtag_pause(&port->chain, self->idle_clocks);
    }
}

static const guint64 *decode(JtagPort *port, const Access *access, const guint64 *captures,
                             Batch *batch)
{
    RiscvPort *self = (RiscvPort *)port;
    plan(self, access);
    for (guint i = 0; i < self->steps->len; i++, captures++) {
        guint64 status = low_bits(*captures, STATUS_BITS);
        guint32 word = (guint32)(*captures >> STATUS_BITS);
        int use = i ? (int)g_array_index(self->steps, Step, i - 1).use : RESULT_UNUSED;
        if (status == DMI_BUSY || (!status && use == RESULT_SBCS && word & SBCS_BUSY_ERROR))
            batch_note_fault(batch, FAULT_BUSY);
        else if (status || (use == RESULT_SBCS && word & SBCS_ERROR))
            batch_note_fault(batch, FAULT_BUS);
        else if (use == RESULT_WORD)
            g_array_append_val(batch->words, word);
    }
    self->was_busy |= batch->fault == FAULT_BUSY;
    return captures;
}

static void write_module(RiscvPort *self, guint32 number, guint32 value)
{
    encode(&self->jtag, &(Access){ACCESS_WRITE, {RISCV_MODULE_BUS, number}, {value}});
}

/* A module that was busy needs more time after each operation. */
static gboolean recover(DebugPort *port, GError **error)
{
    RiscvPort *self = (RiscvPort *)port;
    if (self->was_busy)
        self->idle_clocks = MIN(self->idle_clocks + self->idle_clocks / 2 + 1, MOST_IDLE_CLOCKS);
    jtag_instruct(&self->jtag.chain, self->tap, INSTRUCTION_DTMCS);
    jtag_scan(&self->jtag.chain, self->tap, DTMCS_CLEAR, 32, 0);
    write_module(self, RISCV_DMCONTROL, DMCONTROL_ACTIVE);
    write_module(self, SBCS, SBCS_WORDS | SBCS_ERROR | SBCS_BUSY_ERROR);
    gboolean worked = jtag_port_exchange(&self->jtag, error);
    self->was_busy = FALSE;
    return worked;
}

/* ESP-IDF takes an active module for a debugger, and then stops at a panic instead of restarting.
 */
static void riscv_port_free(DebugPort *port)
{
    RiscvPort *self = (RiscvPort *)port;
    if (!self->was_active)
        port_write(port, (Place){RISCV_MODULE_BUS, RISCV_DMCONTROL}, 0, NULL);
    jtag_port_clear(&self->jtag);
    g_array_unref(self->steps);
    g_free(self);
}

/* Without port_read(), whose recovery would activate the module. */
static gboolean find_activity(RiscvPort *self, GError **error)
{
    const Chain *chain = &self->jtag.chain;
    guint bits = RESULT_BITS + self->address_bits;
    for (guint tries = 0; tries < TRIES; tries++) {
        jtag_instruct(chain, self->tap, INSTRUCTION_DTMCS);
        jtag_scan(chain, self->tap, DTMCS_CLEAR, 32, 0);
        jtag_instruct(chain, self->tap, INSTRUCTION_DMI);
        jtag_scan(chain, self->tap, (guint64)RISCV_DMCONTROL << RESULT_BITS | DMI_READ, bits, 0);
        jtag_pause(chain, MOST_IDLE_CLOCKS);
        jtag_scan(chain, self->tap, DMI_NOTHING, bits, RESULT_BITS);
        if (!jtag_port_exchange(&self->jtag, error))
            return FALSE;
        guint64 result = g_array_index(self->jtag.captures, guint64, 0);
        if (low_bits(result, STATUS_BITS) == 0) {
            self->was_active = (result >> STATUS_BITS & DMCONTROL_ACTIVE) != 0;
            return TRUE;
        }
    }
    return fail(error, "the chip's debug module stays busy.\nIt may be held in reset.");
}

static gboolean attach(RiscvPort *self, GError **error)
{
    DebugPort *port = &self->jtag.port;
    jtag_instruct(&self->jtag.chain, self->tap, INSTRUCTION_DTMCS);
    jtag_scan(&self->jtag.chain, self->tap, DTMCS_CLEAR, 32, 32);
    if (!jtag_port_exchange(&self->jtag, error))
        return FALSE;
    guint64 control = g_array_index(self->jtag.captures, guint64, 0);
    self->address_bits = control >> 4 & 0x3F;
    self->idle_clocks = control >> 12 & 7;
    if ((control & 0xF) != 1 || self->address_bits > MOST_ADDRESS_BITS)
        return fail(error, "the chip's debug module is not of version 0.13 or 1.0.");

    g_autoptr(Batch) batch = batch_new();
    batch_add(batch, ACCESS_READ, (Place){RISCV_MODULE_BUS, SBCS}, 1);
    if (!find_activity(self, error) || !recover(port, error) ||
        !port_run(port, batch, TRIES, error))
        return FALSE;
    return (!batch->fault && batch_words(batch)[0] & SBCS_HAS_WORDS) ||
           fail(error, "the chip's debug module has no access to its bus.\n"
                       "It may be locked. The agent works without a probe.");
}

DebugPort *riscv_port_open(const Chain *chain, guint tap, GError **error)
{
    RiscvPort *self = g_new(RiscvPort, 1);
    *self = (RiscvPort){
        {{.recover = recover, .free = riscv_port_free}, .encode = encode, .decode = decode},
        tap,
        .was_active = TRUE,
        .steps = g_array_new(FALSE, FALSE, sizeof(Step))};
    jtag_port_init(&self->jtag, chain);
    if (attach(self, error))
        return &self->jtag.port;
    riscv_port_free(&self->jtag.port);
    return NULL;
}
