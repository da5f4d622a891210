/* The format of a .nsys-rep is closed, so Nsight Systems itself exports it, to a temporary file. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for environ
#include "read/nsight/nsight.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    char *folder, *report, *export, *log;
} workplace;

static void clear_away(void *resource)
{
    const workplace *place = resource;
    unlink(place->report);
    unlink(place->export);
    unlink(place->log);
    rmdir(place->folder);
}

/* Until the arena is freed. NULL, with errno, if it cannot be made. */
static const workplace *new_workplace(ssc_arena *arena)
{
    const char *base = getenv("TMPDIR");
    workplace *place = SSC_NEW(arena, workplace, 1);
    place->folder = ssc_format(arena, "%s/stepscope-XXXXXX", base && *base ? base : "/tmp");
    /* The names come first, so that nothing can fail between making the folder and owning it. */
    place->report = ssc_format(arena, "%s/report.nsys-rep", place->folder);
    place->export = ssc_format(arena, "%s/report.sqlite", place->folder);
    place->log = ssc_format(arena, "%s/log", place->folder);
    if (!mkdtemp(place->folder))
        return NULL;
    char *const paths[] = {place->report, place->export, place->log};
    for (size_t i = 0; i < SSC_COUNT(paths); i++)
        memcpy(paths[i], place->folder, strlen(place->folder));
    ssc_arena_defer(arena, clear_away, place);
    return place;
}

static bool copy_report(ssc_source *source, const char *path)
{
    char block[1 << 16];
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written = descriptor >= 0;
    for (size_t got; is_written && (got = ssc_source_read(source, block, sizeof block));)
        is_written = write(descriptor, block, got) == (ssize_t)got;
    return descriptor >= 0 && close(descriptor) == 0 && is_written;
}

/* Returns an errno if it cannot be started, and else 0. */
static int run_export(const workplace *place, char *report, bool *has_succeeded)
{
    char *const arguments[] = {"nsys",     "export",      "--type", "sqlite",
                               "--output", place->export, report,   NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int fault = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    fault = fault ? fault
                  : posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, place->log,
                                                     O_WRONLY | O_CREAT, 0600);
    fault =
        fault ? fault : posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    fault = fault ? fault : posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    while (!fault && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *has_succeeded = !fault && status == 0 && ssc_is_regular_file(place->export);
    return fault;
}

static const char *last_words(ssc_arena *arena, const char *log)
{
    enum { MOST_LOG_BYTES = 1 << 20, MOST_SHOWN_BYTES = 200 };
    ssc_source *source;
    ssc_str text;
    if (ssc_source_open(arena, log, NULL, &source, NULL) != SSC_OK ||
        !ssc_read_whole_file(arena, source, MOST_LOG_BYTES, &text) || !ssc_str_trim(text).size)
        return "it gave no reason";
    text = ssc_str_trim(text);
    size_t start = text.size;
    while (start && text.at[start - 1] != '\n' && text.at[start - 1] != '\r')
        start--;
    return ssc_copy_text(arena, ssc_str_first(ssc_str_skip(text, start), MOST_SHOWN_BYTES));
}

static ssc_status read_export(ssc_reading *reading, const char *export, ssc_error *error)
{
    ssc_database *database;
    if (ssc_database_open(reading->scratch, export, &database, NULL) != SSC_OK ||
        !ssc_is_nsight_export(database))
        return ssc_fail(error, SSC_EINPUT, "%s: byte 0: what nsys exported cannot be read",
                        reading->path);
    return ssc_read_nsight_export(reading, database, error);
}

/* Where ".nsys-rep" or the older ".qdrep" starts, or the path's end. */
static size_t stem_size(const char *path)
{
    bool has_extension = ssc_glob("*.nsys-rep", path) || ssc_glob("*.qdrep", path);
    return has_extension ? (size_t)(strrchr(path, '.') - path) : strlen(path);
}

static ssc_status read_report(ssc_reading *reading, ssc_error *error)
{
    ssc_arena *scratch = reading->scratch;
    const char *path = reading->path;
    bool is_exported =
        ssc_is_file(scratch, ssc_format(scratch, "%.*s.sqlite", (int)stem_size(path), path));
    reading->passed_over = is_exported && !reading->is_named;
    if (reading->passed_over)
        return SSC_OK;
    const workplace *place = new_workplace(scratch);
    bool is_on_disk = !ssc_source_is_compressed(reading->source) && ssc_is_regular_file(path);
    if (!place || (!is_on_disk && !copy_report(reading->source, place->report)))
        return ssc_fail_errno(error,
                              ssc_format(scratch, "%s: a temporary file for its export", path));
    /* Its name must not pass for an option. */
    char *report =
        is_on_disk ? ssc_format(scratch, "%s%s", *path == '/' ? "" : "./", path) : place->report;
    bool has_succeeded;
    if (run_export(place, report, &has_succeeded))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: only Nsight Systems can read its reports, and nsys is not on "
                        "PATH. %s: nsys export --type sqlite '%s'",
                        path,
                        is_exported ? "Give the .sqlite file beside it, or export it again"
                                    : "Export it elsewhere, and give the .sqlite file",
                        path);
    if (!has_succeeded)
        return ssc_fail(error, SSC_EINPUT, "%s: byte 0: nsys could not export it: %s", path,
                        last_words(scratch, place->log));
    return read_export(reading, place->export, error);
}

static int sniff_report(const char *path, ssc_str head)
{
    if (ssc_str_starts(head, "NVIDIA Tegra Profiler Report"))
        return 100;
    return path[stem_size(path)] ? 5 : 0;
}

const ssc_reader ssc_nsight_report_reader = {sniff_report, read_report};
