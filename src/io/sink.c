#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): for realpath
#include "io/sink.h"

#include "io/database.h"
#include "io/folder.h"
#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct ssc_sink {
    const char *name;       /* as the user gave it */
    const char *path;       /* past any link */
    const char *draft_path; /* NULL unless there is a draft to rename or remove */
    int descriptor;
    int lock;  /* a descriptor; or -1 */
    int fault; /* the first errno */
};

static void end_turn(ssc_sink *sink)
{
    if (sink->lock >= 0)
        close(sink->lock);
    sink->lock = -1;
}

static void abandon(void *resource)
{
    ssc_sink *sink = resource;
    if (sink->descriptor >= 0)
        close(sink->descriptor);
    if (sink->draft_path)
        unlink(sink->draft_path);
    end_turn(sink);
}

static ssc_status fail(const char *path, int fault, ssc_error *error)
{
    char cause[128] = "unknown cause";
    strerror_r(fault, cause, sizeof cause);
    return ssc_fail(error, SSC_EOUTPUT, "%s: cannot be written: %s", path, cause);
}

static void open_draft(ssc_arena *arena, ssc_sink *sink)
{
    int folder_length = (int)(ssc_base_name(sink->path) - sink->path);
    unsigned attempt = 0;
    do {
        const char *path =
            ssc_format(arena, "%.*s.stepscope-%ld-%u-%.160s", folder_length, sink->path,
                       (long)getpid(), attempt++, ssc_base_name(sink->path));
        sink->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        sink->draft_path = sink->descriptor >= 0 ? path : NULL;
    } while (sink->descriptor < 0 && errno == EEXIST);
}

/* These lead to whatever the shell opened, which may be a log that is being added to. */
static bool names_a_descriptor(const char *path)
{
    return ssc_glob("/dev/std*", path) || ssc_glob("/dev/fd/*", path) ||
           ssc_glob("/proc/*/fd/*", path);
}

static bool is_written_directly(const char *path, const struct stat *facts)
{
    return !S_ISREG(facts->st_mode) || names_a_descriptor(path);
}

static ssc_status check_kind(ssc_arena *arena, const char *path, const ssc_file_kind *kind,
                             ssc_error *error)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_source *source;
    ssc_status status = ssc_source_open(scratch, path, NULL, &source, error);
    if (status != SSC_OK)
        status = SSC_EOUTPUT;
    else if (!kind->is_start_of_one(ssc_source_head(source)))
        status = ssc_fail(error, SSC_EUSAGE,
                          "%s: this is an input or some other file, not %s, so it is not replaced; "
                          "name another file, or delete this one first",
                          path, kind->name);
    ssc_arena_free(scratch);
    return status;
}

ssc_status ssc_sink_check(ssc_arena *arena, const char *path, const ssc_file_kind *kind,
                          ssc_error *error)
{
    struct stat facts;
    if (stat(path, &facts) != 0) {
        /* A link to a missing file would be replaced, and the output not be where it points. */
        return lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode)
                   ? ssc_fail(error, SSC_EOUTPUT, "%s: cannot be written: it is a link to nothing",
                              path)
                   : SSC_OK;
    }
    if (kind && facts.st_size > 0 && !is_written_directly(path, &facts))
        SSC_TRY(check_kind(arena, path, kind, error));
    /* A rename asks only the folder, and would replace a file that its owner has protected. */
    return access(path, W_OK) == 0 ? SSC_OK : fail(path, errno, error);
}

ssc_status ssc_sink_open(ssc_arena *arena, const char *path, const ssc_file_kind *kind,
                         ssc_sink **sink, ssc_error *error)
{
    SSC_TRY(ssc_sink_check(arena, path, kind, error));
    char *resolved = SSC_NEW(arena, char, PATH_MAX);
    ssc_sink *opened = *sink = SSC_NEW(arena, ssc_sink, 1);
    *opened = (ssc_sink){.name = ssc_format(arena, "%s", path), .descriptor = -1, .lock = -1};
    opened->path = realpath(path, resolved) ? resolved : opened->name;
    ssc_arena_defer(arena, abandon, opened);
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    if (exists && is_written_directly(path, &facts))
        opened->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else
        open_draft(arena, opened);
    if (opened->descriptor < 0) {
        ssc_check_descriptors(arena, errno);
        return fail(path, errno, error);
    }
    if (exists && opened->draft_path)
        fchmod(opened->descriptor, facts.st_mode & 0777);
    return SSC_OK;
}

/* The lock is the folder's, since the file is replaced. A turn takes milliseconds, so whoever holds
 * the folder for much longer is not one of us. */
void ssc_sink_take_turn(ssc_arena *arena, ssc_sink *sink)
{
    enum { MOST_ATTEMPTS = 3000, PAUSE_NS = 10 * SSC_MS };
    sink->lock = open(ssc_folder_holding(arena, sink->path), O_RDONLY | O_CLOEXEC);
    if (sink->lock < 0)
        ssc_check_descriptors(arena, errno);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (flock(sink->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
}

bool ssc_sink_write(void *sink, const char *bytes, size_t size_bytes)
{
    ssc_sink *file = sink;
    for (size_t done = 0; done < size_bytes && !file->fault;) {
        ssize_t written = write(file->descriptor, bytes + done, size_bytes - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            file->fault = errno;
    }
    return !file->fault;
}

const char *ssc_sink_draft_path(const ssc_sink *sink)
{
    return sink->draft_path ? sink->draft_path : sink->path;
}

bool ssc_sink_has_draft(const ssc_sink *sink)
{
    return sink->draft_path != NULL;
}

const char *ssc_sink_name(const ssc_sink *sink)
{
    return sink->name;
}

ssc_status ssc_sink_close(ssc_sink *sink, ssc_error *error)
{
    if (sink->descriptor >= 0) {
        if (!sink->fault && sink->draft_path && fsync(sink->descriptor) != 0)
            sink->fault = errno;
        close(sink->descriptor);
        sink->descriptor = -1;
    }
    return sink->fault ? fail(sink->name, sink->fault, error) : SSC_OK;
}

ssc_status ssc_sink_finish(ssc_sink *sink, ssc_error *error)
{
    SSC_TRY(ssc_sink_close(sink, error));
    if (sink->draft_path && rename(sink->draft_path, sink->path) != 0)
        return fail(sink->name, errno, error);
    sink->draft_path = NULL;
    end_turn(sink);
    return SSC_OK;
}

static bool starts_a_timeline(ssc_str head)
{
    return ssc_str_starts(head, SSC_TRACE_SIGNATURE);
}

static bool starts_a_database(ssc_str head)
{
    enum { ID_AT = 68 };
    return ssc_is_database(head) && head.size > ID_AT &&
           ssc_str_starts(ssc_str_skip(head, ID_AT), "SSCP"); /* SSC_DATABASE_ID, as bytes */
}

const ssc_file_kind ssc_timeline_file = {"a timeline that Stepscope wrote", starts_a_timeline};
const ssc_file_kind ssc_database_file = {"a database that Stepscope wrote", starts_a_database};
