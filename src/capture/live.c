#include "capture/live.h"

#include "capture/poller.h"
#include "capture/verify.h"
#include "util/error.h"
#include "util/text.h"

enum { COST_TICKS = TICKS_A_SECOND / 10, SAME_RESET_TICKS = TICKS_A_SECOND / 20 };
enum { PATIENCE_US = 2 * G_USEC_PER_SEC, RETRY_US = 5000, LONGEST_SLEEP_US = 50000 };
enum { MOST_SLICES_BEHIND = 24 };

gboolean live_emit(const Live *self, const Event *event, GError **error)
{
    return self->sink->take(self->sink, event, error);
}

gboolean live_notice(const Live *self, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    return live_emit(self, &(Event){EVENT_NOTICE, .notice = text}, error);
}

static gboolean check_running(const Live *self, Core *core, GError **error)
{
    gboolean was_halted = FALSE;
    return core_check_running(core, self->request->resume, &was_halted, error) &&
           (!was_halted ||
            live_notice(self, error, "core %u was halted, and now runs.", core->number));
}

/* A server that does the halting needs none of the core's debug registers, and nor do counters
 * on the chip's bus. */
static gboolean is_served(const Live *self, const Core *core)
{
    const LiveRequest *request = self->request;
    if (!core_has_registers(core))
        return request->halts || !self->takes_samples;
    return request->halts && core->port->control && !request->counters.is_wanted;
}

static gboolean choose_cores(Live *self, CoreCheck check, GError **error)
{
    GArray *all = self->target->cores;
    gint wanted = self->request->core;
    guint count = self->target->chip ? self->target->chip->cores : all->len;
    if (wanted >= (gint)count)
        return fail(error, "--core %d: %s has %u core%s, counted from 0.", wanted,
                    target_name(self->target), count, plural(count));
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    for (guint i = 0; i < all->len; i++) {
        Core *core = &g_array_index(all, Core, i);
        GError *reason = NULL;
        /* One recording has one kind of core. */
        if (wanted != ALL_CORES ? (gint)core->number != wanted
                                : core->kind != g_array_index(all, Core, 0).kind)
            continue;
        gboolean is_armed = is_served(self, core) || core->kind->arm(core, &reason);
        if (is_armed && !is_served(self, core) && !check_running(self, core, error))
            return FALSE;
        if (is_armed && (!check || check(self, core, &reason)))
            g_ptr_array_add(self->cores, core);
        else
            g_ptr_array_add(reasons, reason);
    }
    if (all->len < count && (wanted == ALL_CORES || self->cores->len + reasons->len == 0))
        g_ptr_array_add(reasons, g_error_new(MCUPERF_ERROR, ERROR_FAILED,
                                             "one of the cores of %s does not answer.",
                                             target_name(self->target)));
    if (self->cores->len == 0)
        return fail(error, "%s", ((GError *)reasons->pdata[0])->message);
    for (guint i = 0; i < reasons->len; i++)
        if (!live_notice(self, error, "%s\nThat core is left out.",
                         ((GError *)reasons->pdata[i])->message))
            return FALSE;
    return TRUE;
}

static gboolean refuse_unless_forced(const Live *self, const char *what, GError **error)
{
    if (self->request->force)
        return live_notice(self, error, "%s\nNames may be wrong.", what);
    return fail(error,
                "%s\nFlash this build, or pass the ELF that was flashed. --force records anyway.",
                what);
}

static gboolean check_images(Live *self, const Core *core, GError **error)
{
    const GPtrArray *files = self->request->images->files;
    const Object *first = files->len ? files->pdata[0] : NULL;
    if (!first)
        return TRUE;
    if (!cpu_can_run(core->kind->cpu, first->machine)) {
        g_autofree char *what = g_strdup_printf("%s is not for %s, which the board has.",
                                                first->path, cpu_name(core->kind->cpu));
        return refuse_unless_forced(self, what, error);
    }
    Verdict verdict = {0};
    transcript_pause(self->target->transcript, TRUE);
    gboolean compared =
        !core->kind->has_live_memory || (core->port->needs_halt && !self->request->halts) ||
        verify_images(core->port, core->base.bus, self->request->images, &verdict, error);
    transcript_pause(self->target->transcript, FALSE);
    if (!compared)
        return FALSE;
    self->is_verified = verdict.bytes_compared && !verdict.differs;
    if (!verdict.differs)
        return self->is_verified ||
               live_notice(self, error,
                           "%s cannot be compared with the chip's memory, so it is unverified.",
                           first->path);
    g_autofree char *what =
        g_strdup_printf("%s is not what the board is running (code at 0x%08x differs).",
                        verdict.file->path, verdict.address);
    return refuse_unless_forced(self, what, error);
}

gboolean live_check_firmware(Live *self, GError **error)
{
    gboolean was_halted = FALSE;
    return target_check_running(self->target, FALSE, &was_halted, error) &&
           check_images(self, &g_array_index(self->target->cores, Core, 0), error);
}

gboolean live_check_counting(const Target *target, GError **error)
{
    return !target->port->needs_halt ||
           fail(error,
                "%s %s counters while the core runs.\nUse the probe directly, or the agent.%s",
                target->through,
                target->port->control->may_be_live ? "is not known to read" : "cannot read",
                target->port->control->may_be_live ? " If the server can after all, pass --live."
                                                   : "");
}

gboolean live_open(Live *self, Target *target, const LiveRequest *request, EventSink *sink,
                   CoreCheck check, GError **error)
{
    *self = (Live){target,
                   request,
                   sink,
                   g_ptr_array_new(),
                   .random = g_rand_new(),
                   .takes_samples = check != NULL};
    if ((request->counters.is_wanted && !live_check_counting(target, error)) ||
        (!request->halts && !target_check_live(target, error)) ||
        !choose_cores(self, check, error) || !check_images(self, self->cores->pdata[0], error))
        return FALSE;
    const Core *core = self->cores->pdata[0];
    if (request->tasks && !(self->tasks = tasks_new(request->images, core, error)))
        return FALSE;
    const char *caution = NULL;
    for (guint i = 0; i < self->cores->len; i++) {
        core = self->cores->pdata[i];
        caution = caution ? caution : core->caution;
        if (self->tasks && tasks_miss_core(self->tasks, core) &&
            !live_notice(self, error,
                         "the kernel has one current task, which is taken to be core 0's. Core %u "
                         "gets none.",
                         core->number))
            return FALSE;
    }
    const char *lack = self->tasks ? tasks_lack(self->tasks) : NULL;
    return (!lack || live_notice(self, error, "%s", lack)) &&
           (!caution || live_notice(self, error, "%s", caution));
}

void live_clear(Live *self)
{
    g_clear_pointer(&self->poller, poller_free);
    g_clear_pointer(&self->cores, g_ptr_array_unref);
    g_clear_pointer(&self->tasks, tasks_free);
    g_clear_pointer(&self->random, g_rand_free);
}

gboolean live_start(Live *self, MethodEvent method, GError **error)
{
    if (self->target && self->request->counters.is_wanted &&
        !(self->poller = poller_open(self, error)))
        return FALSE;
    if (self->cores)
        method.cpu = ((const Core *)self->cores->pdata[0])->kind->cpu;
    method.is_unverified = !self->is_verified;
    Event clock = {EVENT_CLOCK, .clock = {0, "host", TICKS_A_SECOND}};
    self->start_us = g_get_monotonic_time();
    return live_emit(self, &clock, error) &&
           live_emit(self, &(Event){EVENT_METHOD, .method = method}, error) &&
           (!self->poller || poller_introduce(self->poller, error));
}

guint64 live_time_of(const Live *self, gint64 monotonic_us)
{
    return (guint64)(monotonic_us - self->start_us) * TICKS_A_MICROSECOND;
}

guint64 live_now(const Live *self)
{
    return live_time_of(self, g_get_monotonic_time());
}

gboolean live_is_over(const Live *self, guint64 time)
{
    return self->request->should_stop() || (double)time >= self->request->duration * TICKS_A_SECOND;
}

static gboolean emit_cost(Live *self, guint64 time, GError **error)
{
    Event event = {EVENT_COST,
                   .cost = {time, time - self->cost.time, self->cost.own, self->cost.blind}};
    if (self->tasks && time / TICKS_A_SECOND != self->cost.time / TICKS_A_SECOND)
        tasks_forget(self->tasks);
    self->cost = (CostEvent){.time = time};
    return event.cost.elapsed == 0 || live_emit(self, &event, error);
}

gboolean live_account(Live *self, guint64 time, guint64 halted, guint64 unseen, GError **error)
{
    self->cost.own += halted;
    self->cost.blind += (gint64)unseen;
    /* A gap ends a stretch, so that its place in time is kept. */
    return (time - self->cost.time < COST_TICKS && !unseen) || emit_cost(self, time, error);
}

gboolean live_finish(Live *self, guint64 time, GError **error)
{
    return emit_cost(self, MAX(time, self->cost.time), error) &&
           (!self->poller || poller_finish(self->poller, error)) &&
           (!self->faults ||
            live_notice(self, error, "recovered from %s error%s on the wire or the chip's bus.",
                        grouped(self->faults).text, plural(self->faults)));
}

/* Arming forgets a reset, and the fault may have been one. */
static gboolean arm_all(Live *self, gboolean *was_reset, GError **error)
{
    if (!port_recover(self->target->port, error))
        return FALSE;
    for (guint i = 0; i < self->cores->len; i++) {
        Core *core = self->cores->pdata[i];
        CoreStatus status;
        if (is_served(self, core))
            continue;
        if (!core_read_status(core, &status, error))
            return FALSE;
        *was_reset |= status.was_reset;
        if (!core->kind->arm(core, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean arm_patiently(Live *self, gboolean *was_reset, GError **error)
{
    for (gint64 deadline = g_get_monotonic_time() + PATIENCE_US;; g_usleep(RETRY_US)) {
        g_autoptr(GError) cause = NULL;
        if (arm_all(self, was_reset, &cause))
            return TRUE;
        if (self->target->port->is_broken)
            return fail(error, "%s", cause->message);
        if (g_get_monotonic_time() > deadline || self->request->should_stop())
            return fail(error,
                        "the chip has stopped answering: %s\nIt may have lost power, or gone into "
                        "deep sleep.",
                        cause->message);
    }
}

static gboolean recover(Live *self, gboolean is_reset_known, GError **error)
{
    gboolean was_reset = FALSE;
    if (!arm_patiently(self, &was_reset, error))
        return FALSE;
    /* Some cores tell of a reset until they are armed, however late the host is for that. */
    if (is_reset_known)
        self->last_reset = MAX(self->last_reset, live_now(self));
    return !was_reset || !self->start_us || live_note_reset(self, live_now(self), error);
}

gboolean live_recover(Live *self, GError **error)
{
    return recover(self, FALSE, error);
}

/* The batches behind one that met trouble tell of the same. */
gboolean live_recover_from(Live *self, const Batch *batch, gboolean told_of_reset, GError **error)
{
    if (batch->submitted_us < self->armed_us)
        return TRUE;
    self->faults += batch->fault ? 1 : 0;
    gboolean recovered = recover(self, told_of_reset, error);
    self->armed_us = g_get_monotonic_time();
    return recovered;
}

gboolean live_note_reset(Live *self, guint64 time, GError **error)
{
    /* A core goes on telling of it until the slices that are under way have ended. */
    guint64 backlog = (guint64)MOST_SLICES_BEHIND * self->target->port->slice_us;
    gboolean is_new = !self->last_reset ||
                      time > self->last_reset + SAME_RESET_TICKS + backlog * TICKS_A_MICROSECOND;
    self->resets++;
    self->last_reset = MAX(self->last_reset, time);
    if (self->tasks)
        tasks_forget(self->tasks);
    return !is_new || live_emit(self, &(Event){EVENT_RESET, .reset_time = time}, error);
}

gboolean live_was_reset(const Live *self)
{
    return self->last_reset != 0;
}

gboolean live_tend_counters(Live *self, GError **error)
{
    return !self->poller || live_now(self) < poller_due(self->poller) ||
           poller_read(self->poller, error);
}

gboolean live_sleep_until(Live *self, guint64 time, gboolean *goes_on, GError **error)
{
    for (;;) {
        if (!live_tend_counters(self, error))
            return FALSE;
        guint64 now = live_now(self);
        if (!(*goes_on = !live_is_over(self, now)) || now >= time)
            return TRUE;
        guint64 then = self->poller ? MIN(time, poller_due(self->poller)) : time;
        if (then > now)
            g_usleep(MIN((then - now) / TICKS_A_MICROSECOND + 1, LONGEST_SLEEP_US));
    }
}

gboolean live_await(Live *self, Pace *pace, gboolean *goes_on, GError **error)
{
    guint64 now = live_now(self);
    guint64 missed = now > pace->next_period ? (now - pace->next_period) / pace->period : 0;
    Event loss = {EVENT_LOSS, .loss = {now, LOST_ON_LINK, missed * self->cores->len}};
    if (missed && !live_emit(self, &loss, error))
        return FALSE;
    pace->next_period += missed * pace->period;
    guint64 due = pace->next_period + (guint64)(g_rand_double(self->random) * (double)pace->period);
    pace->next_period += pace->period;
    return live_sleep_until(self, due, goes_on, error);
}
