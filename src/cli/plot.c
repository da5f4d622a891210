/* The file of a plot: its format, and that it appears whole or not at all. */
#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): for realpath
#include "cli/cli.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef SSC_HAVE_CAIRO
const char *cli_load_cairo(void)
{
    return "this stepscope was built without cairo's headers (libcairo2-dev)";
}

const char *cli_write_picture(const ssc_run *run, const char *command, cli_picture_format format,
                              FILE *file)
{
    (void)run, (void)command, (void)format, (void)file;
    return cli_load_cairo();
}
#endif

static ssc_status refuse(ssc_error *error, ssc_status status, const char *path, const char *cause)
{
    return cli_fail(error, status, "--plot %s: %s", path, cause);
}

/* CLI_PICTURE_FORMAT_COUNT if it is none. */
static cli_picture_format format_of(const char *path)
{
    static const char *const endings[CLI_PICTURE_FORMAT_COUNT] = {".svg", ".png", ".pdf"};
    const char *ending = strrchr(path, '.');
    cli_picture_format format = 0;
    while (format < CLI_PICTURE_FORMAT_COUNT &&
           (!ending || strcasecmp(ending, endings[format]) != 0))
        format++;
    return format;
}

static bool may_replace(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return true;
    FILE *file = S_ISREG(facts.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    bool is_ours = facts.st_size == 0 || cli_has_mark(file);
    fclose(file);
    return is_ours;
}

/* Why no file can be put there, or NULL. */
static const char *obstacle_at(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0)
        return access(path, W_OK) == 0 ? NULL : strerror(errno);
    if (lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode))
        return "it is a link to nothing";
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK) == 0 ? NULL : strerror(errno);
}

ssc_status cli_check_plot(const char *path, ssc_error *error)
{
    if (format_of(path) == CLI_PICTURE_FORMAT_COUNT)
        return refuse(error, SSC_EUSAGE, path, "expected a name that ends in .svg, .png or .pdf");
    if (!may_replace(path))
        return refuse(error, SSC_EUSAGE, path,
                      "this is not a plot with Stepscope's mark, so it is not replaced; name "
                      "another file, or delete this one first");
    const char *fault = obstacle_at(path);
    fault = fault ? fault : cli_load_cairo();
    return fault ? refuse(error, SSC_EOUTPUT, path, fault) : SSC_OK;
}

/* These three return NULL, or else why they failed. */
static const char *draw_marked(const ssc_run *run, const char *command, cli_picture_format format,
                               FILE *file)
{
    char *bytes = NULL;
    size_t size_bytes = 0;
    FILE *memory = open_memstream(&bytes, &size_bytes);
    if (!memory)
        return strerror(errno);
    const char *fault = cli_write_picture(run, command, format, memory);
    if (fclose(memory) != 0)
        fault = strerror(errno);
    if (!fault)
        cli_write_marked(format, bytes, size_bytes, file);
    free(bytes);
    return fault;
}

static const char *draw_and_close(const ssc_run *run, const char *command,
                                  cli_picture_format format, FILE *draft)
{
    const char *fault = draw_marked(run, command, format, draft);
    if (ferror(draft) || (!fault && (fflush(draft) != 0 || fsync(fileno(draft)) != 0)))
        fault = strerror(errno);
    fclose(draft);
    return fault;
}

static const char *replace(const ssc_run *run, const char *command, cli_picture_format format,
                           const char *path)
{
    char draft_path[PATH_MAX + 32];
    const char *slash = strrchr(path, '/');
    snprintf(draft_path, sizeof draft_path, "%.*s.stepscope-%ld-plot",
             slash ? (int)(slash + 1 - path) : 0, path, (long)getpid());
    FILE *draft = fopen(draft_path, "wbx");
    if (!draft)
        return strerror(errno);
    const char *fault = draw_and_close(run, command, format, draft);
    if (!fault && cli_is_ending())
        fault = "interrupted";
    if (!fault && rename(draft_path, path) != 0)
        fault = strerror(errno);
    if (fault)
        unlink(draft_path);
    return fault;
}

ssc_status cli_plot(const ssc_run *run, const char *command, const char *path, ssc_error *error)
{
    if (ssc_table_row_count(ssc_run_table(run, "charts")) == 0)
        return refuse(error, SSC_EINPUT, path,
                      "there is nothing to draw: a plot shows the complete steps of a profile, a "
                      "history of memory, or the layouts of plan or validate");
    /* The command may have written a file of this name meanwhile. */
    ssc_status status = cli_check_plot(path, error);
    if (status != SSC_OK)
        return status;
    char past_links[PATH_MAX];
    cli_catch_signals(NULL);
    const char *fault =
        replace(run, command, format_of(path), realpath(path, past_links) ? past_links : path);
    cli_obey_signals();
    return fault ? refuse(error, SSC_EOUTPUT, path, fault) : SSC_OK;
}
