/* mcuperf record */
#include "cli/capture.h"
#include "cli/cli.h"

gboolean command_record(char **arguments, GError **error)
{
    g_auto(CaptureOptions) self;
    capture_options_init(&self);
    g_autofree char *output = NULL;
    gboolean no_embed = FALSE;
    const GOptionEntry options[] = {
        {"stacks", 'g', 0, G_OPTION_ARG_NONE, &self.stacks, "Record call stacks", NULL},
        {"call-graph", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &self.stacks, NULL, NULL},
        {"frame-pointers", 0, 0, G_OPTION_ARG_NONE, &self.frame_pointers,
         "As -g, and settle ambiguous stacks, at a higher cost", NULL},
        {"stack-size", 0, 0, G_OPTION_ARG_FILENAME, &self.stack_size,
         "Halting, Linux: read at most this much of a stack (2K; 8K or 16K)", "BYTES"},
        {"event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &self.events,
         "Count these too, for `stat -i`; `mcuperf list` names them", "EVENT[,EVENT]"},
        {"interval", 'I', 0, G_OPTION_ARG_FILENAME, &self.interval,
         "Read the counters this often, such as 5ms", "TIME"},
        {"count", 'c', 0, G_OPTION_ARG_FILENAME, &self.count,
         "Sample once in so many of the first event, and not by time", "COUNT"},
        {"duration", 'd', 0, G_OPTION_ARG_FILENAME, &self.duration,
         "Stop after this long, such as 500ms or 10s", "TIME"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the recording here (" DEFAULT_RECORDING ")", "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &self.force,
         "Record even if the image is not the firmware on the board", NULL},
        {"no-embed", 0, 0, G_OPTION_ARG_NONE, &no_embed,
         "Keep only the path and hash of each image", NULL},
        {0}};
    const Usage usage = {
        "[IMAGE...] [-- COMMAND...]",
        "Samples running firmware: unmodified, through a probe or a debug server, or from the\n"
        "agent that was linked into it. Without -F and -g, the agent's own settings stand.\n"
        "Or samples a Linux system: all of it, a process or a command.",
        "Examples:\n"
        "  mcuperf record firmware.elf -d 10s\n"
        "  mcuperf record -g firmware.elf --from serial:/dev/ttyACM0@115200 -d 10s\n"
        "  mcuperf record firmware.elf -e cache-misses -c 10000 --from tcp:board:4000\n"
        "  mcuperf record -g --from ssh:root@board --sysroot output -- myapp --flag\n",
        options, self.entries};
    if (!capture_options_parse(&self, arguments, &usage, error))
        return FALSE;
    const char *path = output ? output : DEFAULT_RECORDING;
    if (!check_recording_path(path, self.images, error) ||
        (!no_embed && !capture_options_are_for_linux(&self) &&
         !check_can_embed(self.images, error)))
        return FALSE;
    g_autoptr(Images) images = capture_open_images(&self, error);
    return images && capture_run(&self, (JournalPlan){path, images, !no_embed}, error);
}
