/* Stepscope: where each training step's time goes.
 *
 * Open a run, then read its tables or render them:
 *
 *     ssc_run *run;
 *     ssc_error error;
 *     if (ssc_run_open(paths, path_count, NULL, &run, &error) != SSC_OK)
 *         return complain(error.message);
 *     const ssc_table *steps = ssc_run_table(run, "steps");
 *     ...
 *     ssc_run_close(run);
 *
 * The library never prints or exits and has no global state. Arguments are borrowed for the call.
 * An open run is immutable, so any number of threads may read it. All text is valid UTF-8. */
#ifndef STEPSCOPE_H
#define STEPSCOPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SSC_API __attribute__((visibility("default")))

typedef enum {
    SSC_OK = 0,
    SSC_EINPUT = 1,       /* the input is missing, damaged beyond use or contradicts itself */
    SSC_EUSAGE = 2,       /* an argument or option is wrong */
    SSC_ENOMEM = 3,       /* out of memory, or of file descriptors */
    SSC_EOUTPUT = 4,      /* a file could not be written, or the write callback refused */
    SSC_EINTERRUPTED = 5, /* by ssc_options_interrupt() */
} ssc_status;

/* Filled in on failure. Every function accepts NULL in its place. */
typedef struct {
    char message[2048];
} ssc_error;

/* "0.2.0 (gzip: ISA-L; ...)": the version, then the optional parts that were built in. */
SSC_API const char *ssc_version(void);

/* ---- Options ---- */

typedef struct ssc_options ssc_options;

/* Returns NULL when out of memory. */
SSC_API ssc_options *ssc_options_new(void);
SSC_API void ssc_options_free(ssc_options *options);

/* `name` is a flag of the command without its dashes, and `value` is spelt as it is there; a
 * switch takes "". The table `options` lists them. Setting one again adds a value if it is
 * repeatable, and otherwise replaces its value. */
SSC_API ssc_status ssc_options_set(ssc_options *options, const char *name, const char *value,
                                   ssc_error *error);

/* For options that a person gave all at once: fails if one contradicts itself, so that `command`
 * would heed only the last of its values. */
SSC_API ssc_status ssc_options_check_repeats(const ssc_options *options, const char *command,
                                             ssc_error *error);

/* Called as input is read, from any thread but never from two at once. */
typedef void ssc_progress_fn(void *context, uint64_t done_bytes, uint64_t total_bytes);
SSC_API void ssc_options_on_progress(ssc_options *options, ssc_progress_fn *report, void *context);

/* Makes the calls that use these options stop reading or querying and fail, now and from now on.
 * Safe from another thread and from a signal handler. */
SSC_API void ssc_options_interrupt(ssc_options *options);

/* ---- Runs ---- */

typedef struct ssc_run ssc_run;
typedef struct ssc_table ssc_table;

/* Reads and analyses the profiles in `paths`, which are files or folders. `options` may be NULL. */
SSC_API ssc_status ssc_run_open(const char *const *paths, size_t path_count,
                                const ssc_options *options, ssc_run **run, ssc_error *error);

/* Does what `stepscope COMMAND OPERANDS...` does, short of printing: the results are the run's
 * tables, and files that the options ask for are written. ssc_run_open() is the command "summary".
 */
SSC_API ssc_status ssc_run_command(const char *command, const char *const *operands,
                                   size_t operand_count, const ssc_options *options, ssc_run **run,
                                   ssc_error *error);

/* Opens a run without input. Its tables are empty but for `commands`, `options`, `columns` and
 * `thresholds`, which describe the product itself. */
SSC_API ssc_status ssc_run_open_empty(ssc_run **run, ssc_error *error);

/* Answers what `stepscope sql QUERY` does, on a run that is open already and stays as it is. The
 * table `result` of `answer` holds the rows. `answer` also has the run's findings and diagnostics,
 * and may outlive it. A query of `events` reads the run's files again, by the paths that it was
 * opened with. `options` serve only to interrupt, and may be NULL. */
SSC_API ssc_status ssc_run_query(const ssc_run *run, const char *query, const ssc_options *options,
                                 ssc_run **answer, ssc_error *error);

/* Answers what `stepscope diff` does, for two runs of profiles that are open already and stay as
 * they are. `change` keeps both in memory until it is closed, so they may be closed first. Nothing
 * is read or analysed again, so options about that have no effect. `options` may be NULL. */
SSC_API ssc_status ssc_run_diff(const ssc_run *before, const ssc_run *after,
                                const ssc_options *options, ssc_run **change, ssc_error *error);

/* Frees the run, its tables and their text. Accepts NULL. */
SSC_API void ssc_run_close(ssc_run *run);

/* Whether a gate that the options set, such as `fail-on`, did not pass. */
SSC_API bool ssc_run_tripped_gate(const ssc_run *run);
/* Fails if the only reason for that is that part of the run could not be read, and names it. */
SSC_API ssc_status ssc_run_check_gate(const ssc_run *run, ssc_error *error);

/* ---- Tables ---- */

typedef enum { SSC_INTEGER = 0, SSC_REAL = 1, SSC_TEXT = 2 } ssc_type;

/* Returns NULL if there is no such table. The table `columns` lists all tables and columns. */
SSC_API const ssc_table *ssc_run_table(const ssc_run *run, const char *name);

SSC_API size_t ssc_table_row_count(const ssc_table *table);
SSC_API size_t ssc_table_column_count(const ssc_table *table);
/* Returns SIZE_MAX if there is no such column. Later versions may add columns anywhere. */
SSC_API size_t ssc_table_find_column(const ssc_table *table, const char *name);
/* Returns NULL past the last column. */
SSC_API const char *ssc_table_column_name(const ssc_table *table, size_t column);
SSC_API ssc_type ssc_table_column_type(const ssc_table *table, size_t column);

/* These return false or NULL for an unknown value, a cell outside the table, or another type.
 * An integer may also be read as a real. */
SSC_API bool ssc_table_integer(const ssc_table *table, size_t row, size_t column, int64_t *value);
SSC_API bool ssc_table_real(const ssc_table *table, size_t row, size_t column, double *value);
SSC_API const char *ssc_table_text(const ssc_table *table, size_t row, size_t column);

/* Makes a table that needs no run, of the `row_count` rows whose indices are in `rows`; or, if that
 * is NULL, of the first `row_count`. */
SSC_API ssc_status ssc_table_copy(const ssc_table *table, const size_t *rows, size_t row_count,
                                  ssc_table **copy, ssc_error *error);
/* Only for such a copy. Accepts NULL. */
SSC_API void ssc_table_free(ssc_table *copy);

/* Of Arrow's C stream interface. Your Arrow library declares it. */
struct ArrowArrayStream;

/* Fills `stream` with one batch of nullable columns: int64, float64 and large_utf8. It has its own
 * copy of the values, so it may outlive the table. The caller releases it. */
SSC_API ssc_status ssc_table_to_arrow(const ssc_table *table, struct ArrowArrayStream *stream,
                                      ssc_error *error);

/* ---- Rendering ---- */

/* Receives the output piece by piece. Returning false stops it. */
typedef bool ssc_write_fn(void *context, const char *bytes, size_t size_bytes);

typedef struct {
    size_t struct_size;        /* sizeof(ssc_view): lets later versions add fields */
    const char *command;       /* whose tables to show; NULL for the one that gave the run */
    const char *format;        /* text (NULL), json, csv, markdown, html or openmetrics */
    const char *const *tables; /* if any, shown in place of the command's own */
    size_t table_count;
    size_t width_columns; /* of the terminal; 0 for 100 */
    bool color;
} ssc_view;

/* With a NULL `write`, only checks that the view is valid. */
SSC_API ssc_status ssc_render(const ssc_run *run, const ssc_view *view, ssc_write_fn *write,
                              void *context, ssc_error *error);

#ifdef __cplusplus
}
#endif
#endif
