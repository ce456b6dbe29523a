#include "probe/adi.h"

#include "probe/coresight.h"
#include "util/error.h"

enum {
    DP_IDR = 0x0,
    DP_ABORT = 0x0,
    DP_BASEPTR0 = 0x0,
    DP_CTRL = 0x4,
    DP_TARGETID = 0x4,
    DP_SELECT = 0x8
};
enum { BANK_TARGETID = 2, BANK_BASEPTR0 = 2 };
enum { ABORT_ACCESS = 0x01, CLEAR_ERRORS = 0x1E };
#define POWER_REQUESTS 0x50000000U
#define POWER_GRANTS 0xA0000000U

enum {
    AP_CSW = 0x00,
    AP_TAR = 0x04,
    AP_DRW = 0x0C,
    AP_BANKED = 0x10,
    AP_BASE = 0xF8,
    AP_IDR = 0xFC,
    AP_REGISTERS_IN_6 = 0xD00
};
enum { CSW_WORDS = 0x02, CSW_INCREMENT = 0x10, CSW_ENABLED = 0x40, INCREMENT_BYTES = 1024 };
enum {
    CLASS_MEMORY = 8,
    TYPE_APB = 2,
    TYPE_AHB5 = 5,
    TYPE_APB4 = 6,
    TYPE_AHB5_WIDER = 8,
    TRIES = 3,
    MOST_APS = 16,
    MOST_POLLS = 100,
    ID_CHECKS = 32
};
enum { READS_TO_CHANGE_AP = 4, READS_TO_CHANGE_DP = 20 };
enum { BANK_BYTES = 16, STEPS_TO_AIM = 3, MOST_STEPS_TO_WRITE = 5 };
/* A debugger's privileged accesses to data. They are cacheable, or a Cortex-M7 would pass its cache
 * by. */
#define CSW_FOR_AHB 0xAB000000U
enum { CSW_SECURE_ALLOWED = 1 << 23, CSW_NON_SECURE = 1 << 30 };
#define CSW_FOR_APB 0x80000000U
#define UNKNOWN G_MAXUINT32

/* A DP on the wire. */
typedef struct {
    guint32 target;
    guint32 found_requests; /* of power */
} Drop;

#define SEVEN_ONES 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF

static void reset_line(Adi *self, guint32 target)
{
    static const guint8 reset[] = {SEVEN_ONES, 0x00};
    dap_send_bits(self->dap, reset, 8 * sizeof reset);
    if (target)
        dap_select_target(self->dap, target);
    self->current = target;
}

/* A port leaves JTAG's state either straight for SWD or by way of the dormant one, and ignores the
 * sequences that are not for it. */
static void wake(Adi *self)
{
    static const guint8 to_dormant[] = {0xFF, 0xBA, 0xBB, 0xBB, 0x33};
    static const guint8 from_jtag[] = {SEVEN_ONES, 0x9E, 0xE7, SEVEN_ONES};
    static const guint8 from_dormant[] = {0xFF, 0x92, 0xF3, 0x09, 0x62, 0x95, 0x2D,
                                          0x85, 0x86, 0xE9, 0xAF, 0xDD, 0xE3, 0xA2,
                                          0x0E, 0xBC, 0x19, 0xA0, 0xF1};
    dap_send_bits(self->dap, to_dormant, 8 * sizeof to_dormant - 1);
    dap_send_bits(self->dap, from_jtag, 8 * sizeof from_jtag);
    dap_send_bits(self->dap, from_dormant, 8 * sizeof from_dormant);
}

static void select_drop(Adi *self, guint32 target)
{
    if (target == self->current)
        return;
    reset_line(self, target);
    dap_touch(self->dap, DP_IDR); /* it answers nothing else first */
}

static Batch *begin(Adi *self)
{
    Batch *batch = batch_new();
    dap_begin(self->dap, batch);
    return batch;
}

static gboolean finish(Adi *self, Batch *batch, GError **error)
{
    gboolean worked = dap_end(self->dap, error) && dap_wait(self->dap, batch, error);
    self->current = batch->fault ? UNKNOWN : self->current;
    return worked;
}

/* Gives 0 for a register that cannot be read. */
static gboolean read_register(Adi *self, guint32 target, guint32 select, guint reg, guint32 *value,
                              GError **error)
{
    Fault fault = FAULT_WIRE;
    for (guint tries = 0; fault && tries < TRIES; tries++) {
        g_autoptr(Batch) batch = begin(self);
        select_drop(self, target);
        dap_write(self->dap, DP_ABORT, CLEAR_ERRORS | (fault == FAULT_BUSY ? ABORT_ACCESS : 0));
        dap_write(self->dap, DP_SELECT, select);
        dap_read(self->dap, reg, 1);
        dap_write(self->dap, DP_SELECT, 0);
        if (!finish(self, batch, error))
            return FALSE;
        fault = batch->fault;
        *value = fault ? 0 : batch_words(batch)[0];
    }
    return TRUE;
}

static gboolean read_ap(Adi *self, const AdiBus *bus, guint offset, guint32 *value, GError **error)
{
    return read_register(self, bus->target, bus->ap + (offset & 0xFF0), (offset & 0xC) | DAP_AP,
                         value, error);
}

/* Gives 0 unless the DP answers the same many times, which it will not if the clock is too fast. */
static gboolean read_id(Adi *self, guint32 target, guint32 *id, GError **error)
{
    *id = 0;
    for (guint tries = 0; !*id && tries < TRIES; tries++) {
        g_autoptr(Batch) batch = begin(self);
        wake(self);
        reset_line(self, target);
        dap_read(self->dap, DP_IDR, ID_CHECKS);
        if (!finish(self, batch, error))
            return FALSE;
        *id = batch->fault ? 0 : batch_words(batch)[0];
        for (guint i = 1; *id && i < ID_CHECKS; i++)
            *id = batch_words(batch)[i] == *id ? *id : 0;
    }
    return TRUE;
}

/* What this batch has set so far. */
typedef struct {
    const AdiBus *bus; /* NULL if nothing */
    guint32 select, csw, address;
    guint since, selected_in; /* the commands in which it began, and last wrote SELECT */
} Setting;

static void set(Adi *self, guint reg, guint32 *now, guint32 value)
{
    if (*now != value)
        dap_write(self->dap, reg, *now = value);
}

/* Later commands run although an earlier one failed. With another bank selected, a write to CSW or
 * TAR would go to the chip's memory, so each has its SELECT in the same command. */
static void aim(Adi *self, Setting *now, Place place, gboolean increments)
{
    const AdiBus *bus = &g_array_index(self->buses, AdiBus, place.bus);
    guint32 csw = bus->csw | CSW_WORDS | (increments ? CSW_INCREMENT : 0);
    if (bus != now->bus || csw != now->csw || place.address != now->address) {
        dap_keep_together(self->dap, STEPS_TO_AIM);
        guint command = dap_commands(self->dap);
        if (bus != now->bus)
            *now = (Setting){bus, UNKNOWN, UNKNOWN, UNKNOWN, command};
        now->select = now->selected_in == command ? now->select : UNKNOWN;
        now->selected_in = command;
    }
    set(self, DP_SELECT, &now->select, bus->ap);
    set(self, AP_CSW | DAP_AP, &now->csw, csw);
    set(self, AP_TAR | DAP_AP, &now->address, place.address);
    now->address = increments ? UNKNOWN : now->address;
}

static gboolean is_one_word(const Access *access)
{
    return access->kind == ACCESS_WRITE || (access->kind != ACCESS_PAUSE && access->count == 1);
}

static gboolean are_neighbours(const Access *a, const Access *b)
{
    return is_one_word(b) && a->place.bus == b->place.bus &&
           a->place.address / BANK_BYTES == b->place.address / BANK_BYTES;
}

/* Gives the register that reaches the word. The banked ones reach four words with one setting,
 * which pays from the third access on. */
static guint aim_at_word(Adi *self, Setting *now, const Access *access, const Access *end)
{
    const AdiBus *bus = &g_array_index(self->buses, AdiBus, access->place.bus);
    guint32 bank = access->place.address / BANK_BYTES * BANK_BYTES;
    guint banked = access->place.address % BANK_BYTES | DAP_AP;
    if (bus == now->bus && now->select == bus->ap + AP_BANKED && now->address == bank)
        return banked;
    if (end - access < 3 || !are_neighbours(access, access + 1) ||
        !are_neighbours(access, access + 2)) {
        aim(self, now, access->place, FALSE);
        return AP_DRW | DAP_AP;
    }
    aim(self, now, (Place){access->place.bus, bank}, FALSE);
    set(self, DP_SELECT, &now->select, bus->ap + AP_BANKED);
    return banked;
}

/* For the same reason, a write relies only on what its own command has set. */
static void add_write(Adi *self, Setting *now, const Access *access, const Access *end)
{
    dap_keep_together(self->dap, MOST_STEPS_TO_WRITE);
    now->bus = now->since == dap_commands(self->dap) ? now->bus : NULL;
    dap_write(self->dap, aim_at_word(self, now, access, end), access->value);
}

static void add_block_read(Adi *self, Setting *now, Place place, guint32 left)
{
    while (left) {
        guint32 count = MIN(left, (INCREMENT_BYTES - place.address % INCREMENT_BYTES) / 4);
        aim(self, now, place, TRUE);
        dap_read(self->dap, AP_DRW | DAP_AP, count);
        place.address += 4 * count;
        left -= count;
    }
}

static void add_access(Adi *self, Setting *now, const Access *access, const Access *end)
{
    static const guint8 idle[MOST_PAUSE_CLOCKS / 8];
    if (access->kind == ACCESS_PAUSE) {
        dap_send_bits(self->dap, idle, access->count);
        return;
    }
    select_drop(self, g_array_index(self->buses, AdiBus, access->place.bus).target);
    if (access->kind == ACCESS_WRITE) {
        add_write(self, now, access, end);
    } else if (access->count == 1) {
        dap_read(self->dap, aim_at_word(self, now, access, end), 1);
    } else if (access->kind == ACCESS_REPEAT) {
        aim(self, now, access->place, FALSE);
        dap_read(self->dap, AP_DRW | DAP_AP, access->count);
    } else {
        add_block_read(self, now, access->place, access->count);
    }
}

static gboolean submit(DebugPort *port, Batch *batch, GError **error)
{
    Adi *self = (Adi *)port;
    Setting now = {0};
    if (self->drops->len > 1)
        self->current = UNKNOWN;
    dap_begin(self->dap, batch);
    const Access *all = (const Access *)(void *)batch->accesses->data;
    for (guint i = 0; i < batch->accesses->len; i++)
        add_access(self, &now, all + i, all + batch->accesses->len);
    return dap_end(self->dap, error);
}

static gboolean wait(DebugPort *port, Batch *batch, GError **error)
{
    return dap_wait(((Adi *)port)->dap, batch, error);
}

/* Gives CTRL/STAT as it then is, or 0. */
static gboolean request_power(Adi *self, guint32 target, guint32 requests, guint32 *control,
                              GError **error)
{
    g_autoptr(Batch) batch = begin(self);
    select_drop(self, target);
    dap_write(self->dap, DP_ABORT, CLEAR_ERRORS);
    dap_write(self->dap, DP_SELECT, 0);
    dap_write(self->dap, DP_CTRL, requests);
    dap_read(self->dap, DP_CTRL, 1);
    if (!finish(self, batch, error))
        return FALSE;
    *control = batch->fault ? 0 : batch_words(batch)[0];
    return TRUE;
}

/* An access that hangs keeps the DP from taking anything but an abort. */
static gboolean recover_drop(Adi *self, guint32 target, GError **error)
{
    guint32 id = 0;
    guint32 control = 0;
    if (!read_id(self, target, &id, error) ||
        (id && !request_power(self, target, POWER_REQUESTS, &control, error)))
        return FALSE;
    if (!id || control)
        return TRUE;
    g_autoptr(Batch) batch = begin(self);
    select_drop(self, target);
    dap_write(self->dap, DP_ABORT, ABORT_ACCESS | CLEAR_ERRORS);
    return finish(self, batch, error);
}

static gboolean recover(DebugPort *port, GError **error)
{
    Adi *self = (Adi *)port;
    for (guint i = 0; i < self->drops->len; i++)
        if (!recover_drop(self, g_array_index(self->drops, Drop, i).target, error))
            return FALSE;
    return TRUE;
}

static void adi_free(DebugPort *port)
{
    Adi *self = (Adi *)port;
    for (guint i = 0; i < self->drops->len && !port->is_broken; i++) {
        const Drop *drop = &g_array_index(self->drops, Drop, i);
        guint32 control = 0;
        if (drop->found_requests != POWER_REQUESTS)
            port->is_broken =
                !request_power(self, drop->target, drop->found_requests, &control, NULL);
    }
    g_array_unref(self->drops);
    g_array_unref(self->buses);
    g_free(self);
}

static gboolean add_drop(Adi *self, guint32 target, GError **error)
{
    guint32 id = 0;
    if (!read_id(self, target, &id, error))
        return FALSE;
    if (!id)
        return TRUE;
    guint version = id >> 12 & 0xF;
    self->is_version_6 = version >= 3;
    g_array_append_vals(self->drops, &(Drop){target, POWER_REQUESTS}, 1);
    if (version >= 2 &&
        !read_register(self, target, BANK_TARGETID, DP_TARGETID, &self->target_id, error))
        return FALSE;
    self->target_id = (target ? target : self->target_id) & 0x0FFFFFFF;
    return TRUE;
}

Adi *adi_find(Dap *dap, const guint32 *targets, GError **error)
{
    Adi *self = g_new(Adi, 1);
    *self = (Adi){{submit, wait, recover, adi_free},         0,
                  g_array_new(FALSE, FALSE, sizeof(AdiBus)), dap,
                  g_array_new(FALSE, FALSE, sizeof(Drop)),   UNKNOWN};
    /* Ports that share the wire would all answer at once if none were selected. One that has the
     * wire to itself may know nothing of selecting, and is back in step after the next reset of the
     * line. */
    gboolean worked = TRUE;
    for (; worked && *targets; targets++)
        worked = add_drop(self, *targets, error);
    guint32 stray = 0;
    if (worked && self->drops->len)
        worked =
            read_id(self, ~g_array_index(self->drops, Drop, 0).target & 0x0FFFFFFF, &stray, error);
    if (stray)
        g_array_set_size(self->drops, self->target_id = 0);
    if (worked && self->drops->len == 0)
        worked = add_drop(self, 0, error);
    self->port.switch_reads = self->drops->len > 1 ? READS_TO_CHANGE_DP : READS_TO_CHANGE_AP;
    if (worked && self->drops->len)
        return self;
    adi_free(&self->port);
    return NULL;
}

static gboolean add_bus(Adi *self, AdiBus bus, GError **error)
{
    guint32 id = 0;
    guint32 csw = 0;
    if (!read_ap(self, &bus, AP_IDR, &id, error))
        return FALSE;
    if ((id >> 13 & 0xF) != CLASS_MEMORY)
        return TRUE;
    if (!read_ap(self, &bus, AP_CSW, &csw, error) ||
        !read_ap(self, &bus, AP_BASE, &bus.rom_table, error))
        return FALSE;
    bus.is_apb = (id & 0xF) == TYPE_APB || (id & 0xF) == TYPE_APB4;
    gboolean knows_security = (id & 0xF) == TYPE_AHB5 || (id & 0xF) == TYPE_AHB5_WIDER;
    bus.csw = bus.is_apb ? CSW_FOR_APB : CSW_FOR_AHB;
    bus.csw |= knows_security && !(csw & CSW_SECURE_ALLOWED) ? CSW_NON_SECURE : 0;
    bus.is_enabled = (csw & CSW_ENABLED) != 0;
    bus.rom_table =
        (bus.rom_table & 3) == 2 || bus.rom_table == UNKNOWN ? 0 : bus.rom_table & ~0xFFFU;
    g_array_append_val(self->buses, bus);
    return TRUE;
}

/* In version 6 the APs have addresses, which a ROM table lists. */
static gboolean add_listed_buses(Adi *self, guint32 target, GError **error)
{
    AdiBus table = {target};
    if (!read_register(self, target, BANK_BASEPTR0, DP_BASEPTR0, &table.ap, error))
        return FALSE;
    table.ap &= ~0xFFFU;
    guint32 entry = 0;
    for (guint i = 0; i < 2 * MOST_APS; i++) {
        if (!read_ap(self, &table, 4 * i, &entry, error))
            return FALSE;
        AdiBus bus = {target, table.ap + (entry & ~0xFFFU) + AP_REGISTERS_IN_6};
        if (entry & ROM_ENTRY_PRESENT && !add_bus(self, bus, error))
            return FALSE;
        if (entry == 0 && i % 2 == 0) /* a table of 64-bit entries has zeroes between them */
            break;
    }
    return add_bus(self, (AdiBus){target, table.ap + AP_REGISTERS_IN_6}, error);
}

static gboolean attach_drop(Adi *self, Drop *drop, GError **error)
{
    guint32 control = 0;
    if (!read_register(self, drop->target, 0, DP_CTRL, &control, error))
        return FALSE;
    drop->found_requests = control & POWER_REQUESTS;
    for (guint polls = 0; polls == 0 || (control & POWER_GRANTS) != POWER_GRANTS; polls++) {
        if (polls == MOST_POLLS)
            return fail(error, "the chip's debug logic does not power up.\n"
                               "It may be locked, held in reset, or in deep sleep.");
        if (!request_power(self, drop->target, POWER_REQUESTS, &control, error))
            return FALSE;
    }
    if (self->is_version_6)
        return add_listed_buses(self, drop->target, error);
    for (guint32 ap = 0; ap < MOST_APS; ap++)
        if (!add_bus(self, (AdiBus){drop->target, ap << 24}, error))
            return FALSE;
    return TRUE;
}

gboolean adi_attach(Adi *self, GError **error)
{
    for (guint i = 0; i < self->drops->len; i++)
        if (!attach_drop(self, &g_array_index(self->drops, Drop, i), error))
            return FALSE;
    return TRUE;
}
