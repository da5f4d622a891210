#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): for realpath
#include "io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct ssc_sink {
    const char *name;       /* as the user gave it */
    const char *path;       /* past any link */
    const char *draft_path; /* NULL unless there is a draft to rename or remove */
    int descriptor;
    int fault; /* the first errno */
};

static void abandon(void *resource)
{
    ssc_sink *sink = resource;
    if (sink->descriptor >= 0)
        close(sink->descriptor);
    if (sink->draft_path)
        unlink(sink->draft_path);
}

static ssc_status fail(const ssc_sink *sink, int fault, ssc_error *error)
{
    char cause[128] = "unknown cause";
    strerror_r(fault, cause, sizeof cause);
    return ssc_fail(error, SSC_EOUTPUT, "%s: cannot be written: %s", sink->name, cause);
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

ssc_status ssc_sink_open(ssc_arena *arena, const char *path, ssc_sink **sink, ssc_error *error)
{
    char *resolved = SSC_NEW(arena, char, PATH_MAX);
    ssc_sink *opened = *sink = SSC_NEW(arena, ssc_sink, 1);
    *opened = (ssc_sink){.name = ssc_format(arena, "%s", path), .descriptor = -1};
    opened->path = realpath(path, resolved) ? resolved : opened->name;
    ssc_arena_defer(arena, abandon, opened);
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    /* A link to a missing file would be replaced, and the output would not be where it points. */
    if (!exists && lstat(path, &facts) == 0)
        return ssc_fail(error, SSC_EOUTPUT, "%s: cannot be written: it is a link to nothing", path);
    /* A rename asks only the folder, and would replace a file that its owner has protected. */
    if (exists && access(path, W_OK) != 0)
        return fail(opened, errno, error);
    if (exists && (!S_ISREG(facts.st_mode) || names_a_descriptor(path)))
        opened->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else
        open_draft(arena, opened);
    if (opened->descriptor < 0)
        return fail(opened, errno, error);
    if (exists && opened->draft_path)
        fchmod(opened->descriptor, facts.st_mode & 0777);
    return SSC_OK;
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
    return sink->fault ? fail(sink, sink->fault, error) : SSC_OK;
}

ssc_status ssc_sink_finish(ssc_sink *sink, ssc_error *error)
{
    SSC_TRY(ssc_sink_close(sink, error));
    if (sink->draft_path && rename(sink->draft_path, sink->path) != 0)
        return fail(sink, errno, error);
    sink->draft_path = NULL;
    return SSC_OK;
}
