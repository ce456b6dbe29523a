/* The commands, and what they share. Only this folder prints or exits. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "cli/status.h"
#include "profile/load.h"
#include "recording/writer.h"

#define DEFAULT_RECORDING "mcuperf.data"

/* Each takes its arguments with its own name first. */
gboolean command_record(char **arguments, GError **error);
gboolean command_report(char **arguments, GError **error);
gboolean command_top(char **arguments, GError **error);
gboolean command_annotate(char **arguments, GError **error);
gboolean command_timeline(char **arguments, GError **error);
gboolean command_view(char **arguments, GError **error);
gboolean command_diff(char **arguments, GError **error);
gboolean command_place(char **arguments, GError **error);
gboolean command_stat(char **arguments, GError **error);
gboolean command_list(char **arguments, GError **error);
gboolean command_doctor(char **arguments, GError **error);
gboolean command_export(char **arguments, GError **error);
gboolean command_import(char **arguments, GError **error);
gboolean command_addr2line(char **arguments, GError **error);

typedef struct {
    const char *operands; /* as --help shows them; NULL if there are none */
    const char *summary, *examples;
    const GOptionEntry *options;
    const GOptionEntry *more_options; /* or NULL */
    const char *for_strays; /* where it takes no operands: what to type instead, or NULL for -i */
} Usage;

/* Stores the options, or prints the help and exits. The caller frees `operands`. */
gboolean parse_arguments(char **arguments, const Usage *usage, char ***operands, GError **error);

/* Splits each value of a flag at the commas that are in no brackets. Gives NULL in `names` if
 * `values` is NULL. Fails if a name is empty, or there twice. */
gboolean split_names(const char *flag, char *const *values, char ***names, GError **error);

/* Reads a number from 0 to 100, which may end in %. */
gboolean parse_percent(const char *flag, const char *text, double *percent, GError **error);

typedef enum { AS_TEXT, AS_CSV, AS_JSON } OutputFormat;

/* `name` is NULL for text. */
gboolean parse_output_format(const char *name, OutputFormat *format, GError **error);

/* Writes "mcuperf: " and a message to standard error, with any control characters made harmless. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same for each string in `warnings`. */
void say_all(const GPtrArray *warnings);

/* Opens `path` for a result, or gives standard output if that is NULL or "-". NULL on failure. */
FILE *open_result(const char *path, GError **error);

/* `fault` is the errno of a write that failed, or 0. */
gboolean close_result(FILE *file, const char *path, int fault, GError **error);

/* Does both, for a result that is all in hand. */
gboolean write_result(const GString *result, const char *path, GError **error);

/* For a command that shows its output bit by bit, and goes on when a pipe is closed. The first
 * gives an errno, or 0; and the second fails for any such but that of a closed pipe. */
int show_now(const char *text);
gboolean check_shown(int fault, GError **error);

/* Fails if writing `output` would destroy one of `inputs`, which ends with NULL or is NULL. They
 * may have an @ADDRESS. */
gboolean check_not_an_input(const char *output, char *const *inputs, GError **error);

/* The same, and also if it would destroy any ELF or COFF file, as a forgotten FILE after -o does.
 */
gboolean check_output_path(const char *output, char *const *inputs, GError **error);

/* That too, for a recording, which must go to a file. */
gboolean check_recording_path(const char *output, char *const *inputs, GError **error);

typedef enum { WORD_OTHER, WORD_IMAGE, WORD_RECORDING, WORD_SOURCE } WordKind;

/* By how its file starts, if there is one. A symbol list is WORD_OTHER. */
WordKind word_kind(const char *word);

/* Each fails if one of `words`, which may be NULL, is known to be something else. */
gboolean check_are_images(char *const *words, GError **error);
gboolean check_are_recordings(char *const *words, GError **error);

/* Opens the IMAGE operands, and prints any warnings. Returns NULL on failure. */
Images *open_images(char *const *arguments, GError **error);

/* Fails for an IMAGE operand that is too large, before it is read. */
gboolean check_can_embed(char *const *arguments, GError **error);

/* Opens a recording that starts with `images`. Returns NULL on failure. */
RecordingWriter *start_recording(const char *path, WriteMode mode, const Images *images,
                                 gboolean embed, GError **error);

/* The options of the commands that read recordings. */
typedef struct {
    char **recordings, **images, **source_maps;
    char *time, *zone;
    gboolean split_inlined, force;
    GOptionEntry entries[8];
    SourceFinder *sources;
    StatusGauge status;
} InputOptions;

void input_options_init(InputOptions *options);
void input_options_clear(InputOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputOptions, input_options_clear)

/* Points into the options. */
ImageChoice input_choice(InputOptions *options);

/* Takes the option of this long name out of `entries`. */
void input_options_omit(InputOptions *options, const char *name);

/* Completes `query` from the options, and names the default recording if they have none. */
gboolean input_options_finish(InputOptions *options, Query *query, GError **error);

/* Does that too, reads every recording and prints any warnings. Returns the
 * finished profile, or NULL on failure. */
Profile *load_profile(InputOptions *options, Query *query, GError **error);

/* The same with no word to the user, for recordings that have been loaded before. `gauge` may be
 * NULL. */
Profile *load_profile_again(InputOptions *options, Query *query, Gauge *gauge, GError **error);

/* Fails if writing `output` would destroy a recording or an image that has been loaded. */
gboolean check_output(const char *output, const InputOptions *options, GError **error);

/* Fails with the functions that are most like `name`, of a profile whose rows have functions. */
gboolean fail_to_find_function(const Profile *profile, const char *name, GError **error);
