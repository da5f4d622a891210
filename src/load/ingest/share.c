/* Divides the files among processes that do not talk to each other. */
#include "base/stats.h"
#include "io/folder.h"
#include "load/ingest/ingest.h"
#include "load/load.h"

static const char *extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot : "";
}

/* Like files become neighbours, so each part gets its share of each kind. Sizes would do that
 * better, but a log that grows would then give two parts two orders. */
static int compare_kinds(const void *a, const void *b)
{
    const char *x = ((const ssc_file *)a)->path, *y = ((const ssc_file *)b)->path;
    int order = strcmp(extension_of(ssc_base_name(x)), extension_of(ssc_base_name(y)));
    order = order ? order : ssc_natural_compare(ssc_base_name(x), ssc_base_name(y));
    return order ? order : ssc_natural_compare(x, y);
}

static int compare_paths(const void *a, const void *b)
{
    return ssc_natural_compare(((const ssc_file *)a)->path, ((const ssc_file *)b)->path);
}

/* Other parts may be writing theirs among the profiles at this moment. */
static ssc_status drop_stored(ssc_files *files, ssc_error *error)
{
    size_t kept = 0;
    SSC_EACH(file, *files) {
        if (file->is_pipe || ssc_str_starts(ssc_str_of(file->path), SSC_STANDARD_INPUT))
            return ssc_fail(
                error, SSC_EINPUT,
                "%s: a digest names the file that it was made from, so it cannot come from a "
                "pipe; save it as a file first",
                file->path);
        if (!ssc_is_stored(file->path, ssc_str_of("")))
            files->at[kept++] = *file;
    }
    files->count = kept;
    return SSC_OK;
}

/* Returns the node on whose own disk any of them lies; or NULL. */
static const char *note_keys(ssc_job *job, ssc_share *share)
{
    const char *host = NULL;
    SSC_EACH(file, job->files) {
        ssc_arena *scratch = ssc_arena_child(job->arena);
        ssc_origin origin = ssc_origin_of(scratch, file->path, file->is_named);
        ssc_map_at(&share->all_keys, ssc_origin_key(&origin));
        /* Not the host: containers see one disk under several names. */
        share->series_key = ssc_key_with(share->series_key, origin.file.path);
        host = host ? host : ssc_keep(job->arena, origin.host);
        ssc_arena_free(scratch);
    }
    return host;
}

ssc_status ssc_find_share(ssc_job *job, const ssc_ingest_request *request, ssc_share *share,
                          ssc_error *error)
{
    *share = (ssc_share){.all_keys = {.arena = job->arena}};
    SSC_TRY(ssc_discover(job, request->paths, request->path_count, &job->files, error));
    size_t found_count = job->files.count;
    SSC_TRY(drop_stored(&job->files, error));
    share->has_digests = job->files.count < found_count;
    SSC_SORT(job->files, compare_kinds);
    const char *host = note_keys(job, share);
    for (size_t i = 0; i < request->path_count; i++)
        share->paths_key =
            ssc_key_with(share->paths_key, ssc_absolute_path(job->arena, request->paths[i]));
    share->view_key = ssc_key_with(share->paths_key, host);

    ssc_launch launch = request->launch;
    share->is_by_node = (host || job->files.count == 0) && launch.on_node.count &&
                        launch.on_node.count < launch.in_job.count;
    if (share->is_by_node)
        share->series_key = 0; /* each node has its own list, and may have its own paths */
    ssc_place place = share->is_by_node ? launch.on_node : launch.in_job;
    for (size_t i = (size_t)place.index; i < job->files.count; i += (size_t)place.count)
        *SSC_PUSH(job->arena, share->files) = job->files.at[i];
    SSC_SORT(share->files, compare_paths);
    return SSC_OK;
}
