/* Tells when a word on the command line is of another kind than its place takes. */
#include <glib/gstdio.h>

#include "cli/cli.h"
#include "image/format/formats.h"
#include "link/board.h"
#include "recording/format.h"
#include "target/target.h"
#include "util/error.h"

WordKind word_kind(const char *word)
{
    if (!g_file_test(word, G_FILE_TEST_EXISTS))
        return source_is_link(word) || source_is_target(word) || source_is_linux(word) ? WORD_SOURCE
                                                                                       : WORD_OTHER;
    FILE *file = g_file_test(word, G_FILE_TEST_IS_REGULAR) ? g_fopen(word, "rb") : NULL;
    if (!file)
        return WORD_OTHER;
    guint8 bytes[32] = {0};
    Cursor start = cursor_over(bytes, fread(bytes, 1, sizeof bytes, file));
    (void)fclose(file);
    return elf_recognise(start) || coff_recognise(start)                ? WORD_IMAGE
           : memcmp(bytes, RECORDING_MAGIC, RECORDING_MAGIC_BYTES) == 0 ? WORD_RECORDING
                                                                        : WORD_OTHER;
}

gboolean check_are_images(char *const *words, GError **error)
{
    for (; words && *words; words++) {
        WordKind kind = word_kind(*words);
        if (kind == WORD_SOURCE)
            return fail_usage(error, "'%s' is a source, and not an image.\nGive it with --from.",
                              *words);
        if (kind == WORD_RECORDING)
            return fail_usage(
                error,
                "%s is a recording, and not an image.\nThe commands that read one take it with -i.",
                *words);
    }
    return TRUE;
}

gboolean check_are_recordings(char *const *words, GError **error)
{
    for (; words && *words; words++)
        if (word_kind(*words) == WORD_IMAGE)
            return fail_usage(error,
                              "%s is an image, and not a recording.\n`mcuperf record` makes one, "
                              "which has the image in it. --image uses another.",
                              *words);
    return TRUE;
}

gboolean check_output_path(const char *output, char *const *inputs, GError **error)
{
    return check_not_an_input(output, inputs, error) &&
           (!output || word_kind(output) != WORD_IMAGE ||
            fail_usage(error, "-o %s would overwrite an image.\nName another file.", output));
}

gboolean check_recording_path(const char *output, char *const *inputs, GError **error)
{
    return strcmp(output, "-") == 0
               ? fail_usage(error, "-o: a recording cannot go to standard output.\nName a file.")
               : check_output_path(output, inputs, error);
}
