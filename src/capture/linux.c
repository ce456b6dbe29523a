#include "capture/linux.h"

#include <math.h>

#include "capture/linux_decoder.h"
#include "capture/linux_names.h"
#include "util/error.h"
#include "util/intern.h"
#include "util/nearest.h"
#include "util/text.h"

enum {
    SEND_TIMEOUT_MS = 10000,
    LARGEST_FILE = 1 << 29,
    MOST_WAITING = 1 << 18,
    LONGEST_LINE = 4096
};

typedef struct {
    const char *path; /* interned */
    Identity identity;
    enum { FILE_UNSOUGHT, FILE_COMING, FILE_SETTLED } state;
    GByteArray *bytes; /* that have come */
    Binary *binary;    /* or NULL */
} File;

struct LinuxCapture {
    LinuxListener listener;
    const LinuxRequest *request;
    Link *link;
    EventSink *sink;
    GError *error; /* the first */
    LinuxDecoder *decoder;
    ProcessUnwinder *unwinder;
    LinuxNames names;
    Map files;   /* number -> File */
    Map numbers; /* a name, and whether it is a process's -> its number */
    guint name_count;
    GArray *events, *frames, *clues;
    GString *printed; /* the start of a line */
    GQueue waiting;   /* copies of samples, of which the first needs a file that is coming */
    gboolean has_begun, has_stacks, has_ended, is_whole_run, has_told_end, needs_file, gives_up,
        has_warned_of_kernel, has_warned_of_depth;
    guint32 trigger;
    guint64 time;
    gint64 spoke_at;
};

static void emit(const Event *event, gpointer context)
{
    LinuxCapture *self = context;
    if (!self->error)
        self->sink->take(self->sink, event, &self->error);
}

/* Empties `notices`. */
static void tell_all(LinuxCapture *self, GPtrArray *notices)
{
    for (guint i = 0; i < notices->len; i++)
        emit(&(Event){EVENT_NOTICE, .notice = notices->pdata[i]}, self);
    g_ptr_array_set_size(notices, 0);
}

static G_GNUC_PRINTF(2, 3) void tell(LinuxCapture *self, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    emit(&(Event){EVENT_NOTICE, .notice = text}, self);
}

/* A link that has failed shows in the next read. */
static gboolean request(LinuxCapture *self, LinuxRequestKind kind, guint32 number, GError **error)
{
    guint32 word = GUINT32_TO_LE((guint32)kind << LINUX_REQUEST_SHIFT | number);
    self->spoke_at = g_get_monotonic_time();
    return self->request->is_served &&
           self->link->send(self->link, (const guint8 *)&word, sizeof word, SEND_TIMEOUT_MS, error);
}

/* `copy` is what was read from the board, or NULL. */
static void seek(LinuxCapture *self, File *file, GBytes *copy)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    file->binary = file->identity.size ? sysroot_find(self->request->sysroot, file->path,
                                                      &file->identity, copy, warnings)
                                       : NULL;
    tell_all(self, warnings);
    if (!file->binary)
        return;
    g_autofree char *identity = identity_text(&file->identity);
    const Image *image = file->binary->image;
    if (image->code->contents != copy)
        emit(&(Event){EVENT_BINARY,
                      .binary = {file->path, identity, image->code->path, image->names->path}},
             self);
}

static void settle(LinuxCapture *self, File *file)
{
    file->state = FILE_SETTLED;
    g_clear_pointer(&file->bytes, g_byte_array_unref);
    if (file->binary || *file->path != '/')
        return;
    tell(self, "%s has no names, and stacks end in it: %s", file->path,
         !file->identity.size ? "the recorder could not read it."
         : self->request->is_served
             ? "it could not be read from the board.\nPass it, or a --sysroot that has it."
             : "no IMAGE or --sysroot has it.\nPass one that does, or run the recorder with "
               "--with-files.");
}

static Binary *find_binary(guint number, gpointer context)
{
    LinuxCapture *self = context;
    File *file = map_get(&self->files, number, 0);
    if (file && file->state == FILE_UNSOUGHT) {
        seek(self, file, NULL);
        if (!file->binary && file->identity.size &&
            (file->bytes || request(self, LINUX_FETCH, number, NULL)))
            file->state = FILE_COMING;
        else
            settle(self, file);
    }
    if (file && file->state == FILE_COMING && self->gives_up)
        settle(self, file);
    self->needs_file |= file && file->state == FILE_COMING;
    return file ? file->binary : NULL;
}

static guint32 number_of(LinuxCapture *self, const char *name, EventType type)
{
    guint32 number = GPOINTER_TO_UINT(map_get(&self->numbers, (guintptr)name, (guint64)type));
    if (!number) {
        map_add(&self->numbers, (guintptr)name, (guint64)type,
                GUINT_TO_POINTER(number = ++self->name_count));
        emit(&(Event){type, .task = {number, name}}, self);
    }
    return number;
}

/* Turns the user's frames into names, and puts the kernel's before them. */
static void name_frames(LinuxCapture *self, const LinuxSample *sample)
{
    for (guint i = 0; i < self->frames->len; i++) {
        guint64 *frame = &g_array_index(self->frames, guint64, i);
        const File *file = map_get(&self->files, LINUX_FILE_OF(*frame), 0);
        *frame = linux_name_in_file(&self->names, file ? file->path : interned(""),
                                    file ? file->binary : NULL, LINUX_OFFSET_OF(*frame));
    }
    guint64 chain[LINUX_MOST_CHAIN];
    for (guint i = 0; i < sample->depth; i++)
        chain[i] = linux_name_in_kernel(&self->names, sample->chain[i] - (i ? 1 : 0));
    g_array_prepend_vals(self->frames, chain, sample->depth);
    if (sample->depth && self->names.kallsyms.all->len <= 1 && !self->names.vmlinux &&
        !self->has_warned_of_kernel) {
        self->has_warned_of_kernel = TRUE;
        tell(self, "the kernel's functions have no names, since its list of them did not come.\n"
                   "Pass vmlinux; or record as root, with CONFIG_KALLSYMS and kernel.kptr_restrict "
                   "below 2.");
    }
}

static void warn_of_depth(LinuxCapture *self)
{
    if (!self->has_warned_of_depth)
        tell(self,
             "the kernel gives at most %d of its own frames, so deeper stacks are incomplete.",
             LINUX_MOST_CHAIN);
    self->has_warned_of_depth = TRUE;
}

/* Returns FALSE if it must wait for a file. */
static gboolean hand_on(LinuxCapture *self, const LinuxSample *sample)
{
    GArray *frames = g_array_set_size(self->frames, 0);
    gboolean is_complete = sample->depth < LINUX_MOST_CHAIN;
    self->needs_file = FALSE;
    if (!is_complete) /* the user's frames would not join its outer end */
        warn_of_depth(self);
    else if (sample->has_stack)
        is_complete = process_unwind(self->unwinder, &sample->user, frames);
    else if (sample->is_in_user)
        find_binary(
            LINUX_FILE_OF(g_array_index(g_array_append_val(frames, sample->user.pc), guint64, 0)),
            self);
    if (self->needs_file)
        return FALSE;
    name_frames(self, sample);
    if (!frames->len)
        return TRUE;
    guint callers = frames->len - 1;
    g_array_set_size(self->clues, callers);
    for (guint i = 0; i < callers; i++)
        g_array_index(self->clues, Clue, i) =
            (Clue){callers - 1 - i, CLUE_RETURN, g_array_index(frames, guint64, callers - i)};
    const Evidence evidence = {callers, is_complete, .is_chain = TRUE,
                               .clues = (const Clue *)(void *)self->clues->data, callers};
    Context context = {number_of(self, sample->process, EVENT_PROCESS),
                       .task = number_of(self, sample->thread, EVENT_TASK)};
    emit(&(Event){EVENT_SAMPLE,
                  .sample = {{context, 1, sample->core, .trigger = self->trigger, TIME_EXACT},
                             sample->time,
                             g_array_index(frames, guint64, 0),
                             self->has_stacks ? &evidence : NULL}},
         self);
    return TRUE;
}

static void hand_on_waiting(LinuxCapture *self)
{
    while (self->waiting.head && hand_on(self, self->waiting.head->data))
        g_free(g_queue_pop_head(&self->waiting));
}

static void give_up_files(LinuxCapture *self)
{
    self->gives_up = TRUE;
    hand_on_waiting(self);
    self->gives_up = FALSE;
}

static void take_sample(LinuxListener *listener, const LinuxSample *sample)
{
    LinuxCapture *self = (LinuxCapture *)listener;
    self->time = sample->time;
    if (!self->waiting.head && hand_on(self, sample))
        return;
    gsize bytes = sample->user.word_count * sizeof(StackWord);
    LinuxSample *copy = g_malloc(sizeof *copy + bytes);
    *copy = *sample;
    copy->user.words = bytes ? memcpy(copy + 1, sample->user.words, bytes) : NULL;
    g_queue_push_tail(&self->waiting, copy);
    if (self->waiting.length > MOST_WAITING)
        give_up_files(self);
}

static void take_file(LinuxListener *listener, guint number, const char *path,
                      const Identity *identity, gboolean follows)
{
    LinuxCapture *self = (LinuxCapture *)listener;
    if (number && !map_get(&self->files, number, 0))
        map_add(&self->files, number, 0,
                g_memdup2(&(File){interned(path), *identity,
                                  .bytes = follows ? g_byte_array_new() : NULL},
                          sizeof(File)));
}

/* A file that lacks a piece has its build ID all the same, so a gap voids those that are coming. */
static void take_piece(LinuxListener *listener, guint number, Cursor bytes)
{
    LinuxCapture *self = (LinuxCapture *)listener;
    File *file = map_get(&self->files, number, 0);
    if (!file || file->state == FILE_SETTLED || (file->state == FILE_UNSOUGHT && !file->bytes))
        return;
    file->bytes = file->bytes ? file->bytes : g_byte_array_new();
    if (cursor_left(&bytes) && file->bytes->len < LARGEST_FILE) {
        g_byte_array_append(file->bytes, bytes.at, (guint)cursor_left(&bytes));
        return;
    }
    g_autoptr(GBytes) copy = g_byte_array_free_to_bytes(g_steal_pointer(&file->bytes));
    if (file->state == FILE_UNSOUGHT)
        seek(self, file, NULL);
    if (!file->binary)
        seek(self, file, copy);
    settle(self, file);
    hand_on_waiting(self);
}

static void take_gap(LinuxListener *listener)
{
    LinuxCapture *self = (LinuxCapture *)listener;
    if (!self->has_begun)
        g_array_set_size(self->names.kallsyms.all, 0);
    for (gsize i = 0; self->files.entries && i <= self->files.mask; i++) {
        File *file = self->files.entries[i].value;
        if (file && file->state == FILE_COMING)
            settle(self, file);
        else if (file)
            g_clear_pointer(&file->bytes, g_byte_array_unref);
    }
    hand_on_waiting(self);
}

/* What a recorder that was started by hand does, we cannot change. */
static gboolean check_hello(const LinuxRequest *request, const LinuxHello *hello, GError **error)
{
    const char *flag =
        (request->stacks && !hello->has_stacks)                  ? "-g"
        : request->no_stacks && hello->has_stacks                ? "--no-stacks"
        : request->rate_hz && request->rate_hz != hello->rate_hz ? "-F"
        : request->counters.trigger && strcmp(request->counters.trigger, hello->trigger) != 0 ? "-c"
        : request->counters.names && !hello->counters->len                                    ? "-e"
                                                           : NULL;
    return request->is_served || !flag ||
           fail(error,
                "%s: the recorder was started with other options.\nGive it the same, or leave this "
                "one out.",
                flag);
}

static void take_hello(LinuxListener *listener, const LinuxHello *hello)
{
    LinuxCapture *self = (LinuxCapture *)listener;
    if (self->error || !check_hello(self->request, hello, &self->error))
        return;
    self->has_begun = TRUE;
    self->has_stacks = hello->has_stacks;
    self->trigger = *hello->trigger ? hello->counters->len + 1 : 0;
    emit(&(Event){EVENT_CLOCK, .clock = {.name = "monotonic", .hz = LINUX_TICKS_A_SECOND}}, self);
    emit(&(Event){EVENT_METHOD,
                  .method = {method_name(hello->method == LINUX_BY_PTRACE ? METHOD_PTRACE
                                                                          : METHOD_PERF),
                             .rate_hz = hello->rate_hz, .is_foreign = TRUE, .is_named = TRUE}},
         self);
    for (guint i = 0; i < hello->counters->len; i++)
        emit(&(Event){EVENT_COUNTER, .counter = {i + 1, hello->counters->pdata[i]}}, self);
    if (self->trigger)
        emit(&(Event){EVENT_COUNTER,
                      .counter = {self->trigger, hello->trigger, hello->trigger_count}},
             self);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (hello->method == LINUX_BY_PERF)
        linux_names_set_vmlinux(
            &self->names, sysroot_find_kernel(self->request->sysroot, &hello->kernel, warnings));
    tell_all(self, warnings);
}

static void take_symbol(LinuxListener *listener, guint64 address, const char *text)
{
    kallsyms_add(&((LinuxCapture *)listener)->names.kallsyms, address, text);
}

static void print_line(LinuxCapture *self)
{
    emit(&(Event){EVENT_TEXT, .text = {self->time, self->printed->str, self->printed->len}}, self);
    g_string_truncate(self->printed, 0);
}

/* The recorder offers its events before it refuses one that it does not know. */
static void take_failure(LinuxCapture *self, const char *text)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < self->events->len; i++)
        g_ptr_array_add(names, (gpointer)g_array_index(self->events, KernelEvent, i).name);
    g_auto(GStrv) parts = g_strsplit(text, "'", 3);
    g_autofree char *nearest =
        names->len && parts[0] && parts[1]
            ? nearest_names(parts[1], (const char **)names->pdata, names->len)
            : NULL;
    if (!self->error && nearest)
        (void)fail(&self->error, "%s\nDid you mean %s?", text, nearest);
    else if (!self->error)
        (void)fail(&self->error, "%s%s", text, names->len ? "\n`mcuperf list` names them." : "");
}

static void take_text(LinuxListener *listener, LinuxRecord kind, Cursor text)
{
    LinuxCapture *self = (LinuxCapture *)listener;
    if (kind == LINUX_NOTICE)
        tell(self, "%s", (const char *)text.at);
    else if (kind == LINUX_FAILURE)
        take_failure(self, (const char *)text.at);
    while (kind == LINUX_OUTPUT && cursor_left(&text)) {
        char letter = (char)cursor_fixed(&text, 1);
        if (letter == '\n' || g_string_append_c(self->printed, letter)->len == LONGEST_LINE)
            print_line(self);
    }
}

static void take_offer(LinuxListener *listener, const char *name, const char *what,
                       const char *why_not)
{
    g_array_append_vals(((LinuxCapture *)listener)->events,
                        &(KernelEvent){interned_printable(name), interned_printable(what),
                                       interned_printable(why_not)},
                        1);
}

static void take_event(LinuxListener *listener, const Event *event)
{
    emit(event, listener);
}

static void take_end(LinuxListener *listener, gboolean is_whole_run)
{
    ((LinuxCapture *)listener)->has_ended = TRUE;
    ((LinuxCapture *)listener)->is_whole_run = is_whole_run;
}

LinuxCapture *linux_capture_new(const LinuxRequest *wanted, Link *link, EventSink *sink,
                                GError **error)
{
    g_autoptr(LinuxCapture) self = g_new(LinuxCapture, 1);
    *self = (LinuxCapture){{take_hello, take_sample, take_file, take_piece, take_symbol, take_text,
                            take_offer, take_event, take_gap, take_end},
                           wanted,
                           link,
                           sink,
                           .events = g_array_new(FALSE, FALSE, sizeof(KernelEvent)),
                           .frames = g_array_new(FALSE, FALSE, sizeof(guint64)),
                           .clues = g_array_new(FALSE, FALSE, sizeof(Clue)),
                           .printed = g_string_new("")};
    self->decoder = linux_decoder_new(&self->listener);
    self->unwinder = process_unwinder_new(find_binary, self);
    linux_names_init(&self->names);
    self->names.emit = emit;
    self->names.context = self;
    g_autoptr(GString) arguments = linux_request_arguments(wanted);
    if (wanted->is_served &&
        !(request(self, LINUX_ARGUMENTS, (guint32)arguments->len, error) &&
          link->send(link, (const guint8 *)arguments->str, arguments->len, SEND_TIMEOUT_MS, error)))
        return NULL;
    return g_steal_pointer(&self);
}

static void file_free(gpointer data)
{
    File *file = data;
    g_clear_pointer(&file->bytes, g_byte_array_unref);
    g_clear_pointer(&file->binary, binary_free);
    g_free(file);
}

void linux_capture_free(LinuxCapture *self)
{
    linux_decoder_free(self->decoder);
    process_unwinder_free(self->unwinder);
    linux_names_clear(&self->names);
    map_clear(&self->files, file_free);
    map_clear(&self->numbers, NULL);
    g_queue_clear_full(&self->waiting, g_free);
    g_array_unref(self->events);
    g_array_unref(self->frames);
    g_array_unref(self->clues);
    g_string_free(self->printed, TRUE);
    g_clear_error(&self->error);
    g_free(self);
}

static void conclude(LinuxCapture *self)
{
    self->has_told_end = TRUE;
    if (self->printed->len)
        print_line(self);
    if (self->is_whole_run)
        emit(&(Event){EVENT_WHOLE_RUN}, self);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (self->has_begun && !self->request->no_samples)
        sysroot_warn_of_unused(self->request->sysroot, warnings);
    tell_all(self, warnings);
}

gboolean linux_capture_feed(LinuxCapture *self, GByteArray *bytes, gboolean at_end, GError **error)
{
    if (!linux_decoder_feed(self->decoder, bytes, at_end, error))
        return FALSE;
    if (g_get_monotonic_time() - self->spoke_at > G_USEC_PER_SEC && !at_end)
        request(self, LINUX_STILL_HERE, 0, NULL);
    if (at_end)
        give_up_files(self);
    if ((at_end || linux_capture_is_over(self)) && !self->has_told_end)
        conclude(self);
    if (self->error)
        g_propagate_error(error, g_error_copy(self->error));
    return !self->error;
}

void linux_capture_stop(LinuxCapture *self)
{
    request(self, LINUX_STOP, 0, NULL);
}

gboolean linux_capture_is_over(const LinuxCapture *self)
{
    return self->has_ended && !self->waiting.head;
}

const GArray *linux_capture_events(const LinuxCapture *self)
{
    return self->events;
}
