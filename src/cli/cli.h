/* What the files of the command line share. */
#ifndef SSC_CLI_CLI_H
#define SSC_CLI_CLI_H

#include "cli/arguments.h"
#include "cli/plot_cairo.h"
#include "stepscope.h"

/* The command's own failures. They quote its arguments, which a shell may have made from the names
 * of files, so they are made as safe to show as the library's. */

/* Writes the message to `error`, and returns `status`. */
__attribute__((format(printf, 3, 4))) ssc_status cli_fail(ssc_error *error, ssc_status status,
                                                          const char *format, ...);

/* What the terminal can show, and the progress line. */

/* Of standard output; 0 if unknown. */
size_t cli_width_columns(void);
bool cli_wants_color(void);

/* Start it as {0}. */
typedef struct {
    double started_s, drawn_s;
} cli_progress;

/* Shows progress on standard error, if that is a terminal and the work lasts. */
void cli_progress_begin(cli_progress *progress, ssc_options *options);
void cli_progress_end(const cli_progress *progress);

/* Ctrl-C, SIGTERM, a lost terminal and a closed pipe, for work that should end in good order. */

/* From now on the first such signal interrupts the calls that use `options`, which may be NULL, and
 * a second one ends the program at once. */
void cli_catch_signals(ssc_options *options);
bool cli_is_ending(void);
/* Stops catching them. Call this, or the next, before `options` is freed. */
void cli_release_signals(void);
/* The same; and if one came meanwhile, it ends the program now. */
void cli_obey_signals(void);

/* The mark by which a picture is known as ours, and may be replaced by another. */

/* Writes a picture that cairo made, with the mark. */
void cli_write_marked(cli_picture_format format, const char *bytes, size_t size_bytes, FILE *file);
bool cli_has_mark(FILE *file);

/* --follow. */

/* Runs the command and prints its result. */
typedef ssc_status cli_run_fn(const cli_request *request, bool *tripped_gate, ssc_error *error);

/* Runs it whenever the files have changed, until a gate is tripped or the user ends it. Input that
 * is absent or unusable is waited for. */
ssc_status cli_follow(const cli_request *request, cli_run_fn *run, bool *tripped_gate,
                      ssc_error *error);

/* --plot. */

/* Before any work: whether a plot of that name can be made. */
ssc_status cli_check_plot(const char *path, ssc_error *error);
ssc_status cli_plot(const ssc_run *run, const char *command, const char *path, ssc_error *error);

#endif
