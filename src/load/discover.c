/* Turns paths into a list of files. */
#include "base/stats.h"
#include "io/folder.h"
#include "load/load.h"

#include <sys/stat.h>

enum { DEEPEST_FOLDER = 100 };

typedef struct {
    ssc_job *job;
    ssc_files *files;
    ssc_names seen; /* by device and inode, so that links can neither repeat a file nor loop */
} search;

static int compare_paths(const void *a, const void *b)
{
    return ssc_natural_compare(*(const char *const *)a, *(const char *const *)b);
}

static ssc_status visit(search *found, const char *path, int depth, ssc_error *error)
{
    bool is_named = depth == 0;
    ssc_job *job = found->job;
    struct stat facts;
    if (stat(path, &facts) != 0)
        return ssc_fail_errno(error, path);
    size_t seen_count = found->seen.entries.count;
    if (SSC_INTERN_TUPLE(&found->seen, (int64_t)facts.st_dev, (int64_t)facts.st_ino) < seen_count)
        return SSC_OK;

    if (!S_ISDIR(facts.st_mode)) {
        if (!is_named && ssc_glob("*.json*.tmp", path))
            ssc_warn_about(
                &job->notes, ssc_keep(job->arena, path), "unfinished_file",
                "the profiler never finished this file, and it was not read; name it on the "
                "command line to read what it holds");
        else if (is_named || S_ISREG(facts.st_mode))
            *SSC_PUSH(job->arena, *found->files) = (ssc_file){
                ssc_format(job->arena, "%s", path), (uint64_t)facts.st_size, .is_named = is_named};
        return SSC_OK;
    }
    if (depth > DEEPEST_FOLDER)
        return ssc_fail(error, SSC_EINPUT, "folders nest deeper than the limit of %d",
                        DEEPEST_FOLDER);
    ssc_path_list entries = {0};
    SSC_TRY(ssc_list_folder(job->arena, path, &entries, error));
    SSC_SORT(entries, compare_paths);
    SSC_EACH(entry, entries) {
        ssc_error fault;
        if (visit(found, *entry, depth + 1, &fault) != SSC_OK)
            ssc_warn_about(&job->notes, ssc_keep(job->arena, *entry), "file_unusable", "%s",
                           fault.message);
    }
    return SSC_OK;
}

static int compare_files(const void *a, const void *b)
{
    return ssc_natural_compare(((const ssc_file *)a)->path, ((const ssc_file *)b)->path);
}

ssc_status ssc_discover(ssc_job *job, const char *const *paths, size_t path_count, ssc_files *files,
                        ssc_error *error)
{
    search found = {job, files, {.arena = job->arena}};
    for (size_t i = 0; i < path_count; i++)
        SSC_TRY(visit(&found, paths[i], 0, error));
    SSC_SORT(*files, compare_files);
    if (files->count == 0 && job->notes.entries.count)
        return ssc_fail(error, SSC_EINPUT, "%s: %s", job->notes.entries.at[0].source,
                        job->notes.entries.at[0].message);
    return SSC_OK;
}
