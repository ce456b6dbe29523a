/* Messages, and the files that results go to. */
#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "cli/cli.h"
#include "util/error.h"
#include "util/text.h"

void say(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *printable = text_printable(message, -1, "\n");
    (void)fprintf(stderr, "mcuperf: %s\n", printable);
}

void say_all(const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        say("%s", (const char *)warnings->pdata[i]);
}

FILE *open_result(const char *path, GError **error)
{
    FILE *file = path && strcmp(path, "-") != 0 ? g_fopen(path, "wb") : stdout;
    if (!file)
        fail_to_write(error, path, errno);
    return file;
}

gboolean close_result(FILE *file, const char *path, int fault, GError **error)
{
    gboolean to_file = file != stdout;
    if ((to_file ? fclose(file) : fflush(file)) != 0 && !fault)
        fault = errno;
    if (!fault)
        return TRUE;
    return to_file ? fail_to_write(error, path, fault)
                   : fail(error, "cannot write the output: %s.", g_strerror(fault));
}

gboolean write_result(const GString *result, const char *path, GError **error)
{
    FILE *file = open_result(path, error);
    return file && close_result(
                       file, path,
                       fwrite(result->str, 1, result->len, file) == result->len ? 0 : errno, error);
}

int show_now(const char *text)
{
    return fputs(text, stdout) < 0 || fflush(stdout) != 0 ? errno : 0;
}

gboolean check_shown(int fault, GError **error)
{
    return !fault || fault == EPIPE || close_result(stdout, NULL, fault, error);
}

gboolean check_not_an_input(const char *output, char *const *inputs, GError **error)
{
    GStatBuf target;
    GStatBuf input;
    if (!output || g_stat(output, &target) != 0 || !S_ISREG(target.st_mode))
        return TRUE;
    for (; inputs && *inputs; inputs++) {
        g_autofree char *path = image_argument_path(*inputs);
        if (g_stat(path, &input) == 0 && input.st_dev == target.st_dev &&
            input.st_ino == target.st_ino)
            return fail_usage(error, "-o %s would overwrite an input.\nName another file.", output);
    }
    return TRUE;
}
