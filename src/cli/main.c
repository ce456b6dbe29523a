#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/signals.h"
#include "util/error.h"

static const struct {
    const char *name, *summary;
    gboolean (*run)(char **arguments, GError **error);
} commands[] = {
    {"record", "Sample running firmware into a recording", command_record},
    {"report", "Show where the time went, and who called", command_report},
    {"top", "Show live where the time is going", command_top},
    {"annotate", "Show a function's source lines with their shares", command_annotate},
    {"timeline", "Show the load over time, and what ran when", command_timeline},
    {"view", "Write and open a page with a timeline and a flame graph", command_view},
    {"diff", "Compare two recordings, telling change from noise", command_diff},
    {"place", "Choose the functions to move from flash into RAM", command_place},
    {"stat", "Count events, in total or for each interval", command_stat},
    {"list", "Show what a chip can count, and what it cannot", command_list},
    {"doctor", "Check a set-up, and say how best to record with it", command_doctor},
    {"export", "Write a recording in another tool's format", command_export},
    {"import", "Make a recording from another tool's profile", command_import},
    {"addr2line", "Give the function and line of addresses, as GNU's does", command_addr2line},
};

static void print_commands(FILE *out)
{
    (void)fputs("Usage: mcuperf COMMAND [OPTION...]\n\n"
                "A sampling profiler for microcontrollers.\n\nCommands:\n",
                out);
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        (void)fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    (void)fputs("\n`mcuperf COMMAND --help` lists a command's options.\n", out);
}

static gboolean run(char **arguments, GError **error)
{
    const char *name = arguments[0];
    if (strcmp(name, "help") == 0 && arguments[1])
        return run((char *[]){arguments[1], "--help", NULL}, error);
    if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_commands(stdout);
        return TRUE;
    }
    if (strcmp(name, "--version") == 0) {
        puts("mcuperf " MCUPERF_VERSION);
        return TRUE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(arguments, error);
    return fail_usage(error, "'%s' is not a command.\n`mcuperf --help` lists them.", name);
}

/* GLib aborts when memory runs out, with words that read like a crash. */
static void end_on_glibs_error(const char *domain, GLogLevelFlags level, const char *message,
                               gpointer data)
{
    if (strstr(message, "failed to allocate")) {
        (void)fputs("mcuperf: out of memory.\ndocs/limits.md says what large inputs take.\n",
                    stderr);
        _Exit(ERROR_FAILED);
    }
    g_log_default_handler(domain, level, message, data);
}

int main(int argc, char **argv)
{
    /* Only the character set, so that numbers look the same everywhere. */
    (void)setlocale(LC_CTYPE, "");
    g_setenv("GIO_USE_VFS", "local", TRUE);
    signals_report_write_errors();
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      end_on_glibs_error, NULL);
    /* Tools that run TOOLCHAIN-addr2line can be given a link of that name. */
    gboolean is_addr2line = argc > 0 && g_str_has_suffix(argv[0], "addr2line");
    if (is_addr2line)
        argv[0] = "addr2line";
    if (argc < 2 && !is_addr2line) {
        print_commands(stderr);
        return ERROR_USAGE;
    }
    g_autoptr(GError) error = NULL;
    if (run(is_addr2line ? argv : argv + 1, &error))
        return 0;
    say("%s", error->message);
    return error->domain == MCUPERF_ERROR ? error->code : ERROR_FAILED;
}
