/* Finds the digests that this part's files have under other host names.
 *
 * A file on a node's own disk is known by its path and the host's name. A container has a new name
 * each time, so its earlier digests must give way to the new ones. But another node may have a file
 * of its own at the same path, and that one's digest must stay. */
#include "base/names.h"
#include "load/ingest/ingest.h"

#include <sys/stat.h>

typedef struct {
    ssc_arena *arena;
    ssc_job *job;
    const ssc_ingest_request *request;
    const ssc_share *share;
    ssc_map ranks; /* that our files state, so that no other node has them */
    ssc_superseded found;
} search;

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

static bool has_changed_since(const char *source, const char *digest)
{
    struct stat changed, written;
    return stat(source, &changed) == 0 && stat(digest, &written) == 0 &&
           !is_before(changed.st_ctim, written.st_mtim);
}

static bool is_superseded(const search *all, const char *path, const ssc_record *old,
                          const ssc_ingested *fresh)
{
    const ssc_stamp *then = &old->origin.file;
    int64_t old_rank = ssc_stated_rank(old);
    bool is_one_source =
        ssc_source_key(then, old_rank) == ssc_source_key(&fresh->stamp, fresh->stated_rank);
    /* Nodes that share a disk without knowing it write equal digests, and must not remove each
     * other's. */
    if (is_one_source && ssc_origin_freshness(&old->origin) == SSC_UNCHANGED)
        return !all->share->is_by_node && !fresh->was_kept;
    if (is_one_source || ssc_map_find(&all->ranks, old_rank))
        return true;
    bool are_ranks_known = old_rank != SSC_UNKNOWN && fresh->stated_rank != SSC_UNKNOWN;
    if (are_ranks_known || all->share->is_by_node || !has_changed_since(then->path, path))
        return false;
    /* No rank tells. But no other node writes to a folder on this one's own disk. */
    bool may_be_anothers = ssc_is_shared(all->request->folder);
    if (may_be_anothers)
        ssc_warn_about(&all->job->notes, ssc_keep(all->job->arena, path), "digest_ambiguous",
                       "this is a digest of %s too, from another host name; delete it unless that "
                       "was another node's file",
                       fresh->source);
    return !may_be_anothers;
}

static void consider(search *all, const char *path, const ssc_ingested_list *namesakes)
{
    ssc_arena *scratch = ssc_arena_child(all->arena);
    const ssc_record *old = ssc_read_stored(scratch, path).record;
    SSC_EACH(fresh, *namesakes) {
        if (!old || strcmp(old->origin.file.path, (*fresh)->stamp.path) != 0 ||
            !is_superseded(all, path, old, *fresh))
            continue;
        *SSC_PUSH(all->arena, all->found.digests) = path;
        ssc_map_at(&all->found.keys, ssc_stored_key(path, SSC_STORED_DIGEST));
        ssc_map_at(&all->found.view_keys, ssc_key_with(all->share->paths_key, old->origin.host));
    }
    ssc_arena_free(scratch);
}

/* The name of a digest without its key. */
static ssc_name stem_of(ssc_names *stems, const char *path)
{
    const char *name = ssc_base_name(path);
    return ssc_intern(stems, ssc_str_before(ssc_str_of(name), strrchr(name, '-')));
}

ssc_superseded ssc_find_superseded(ssc_arena *arena, ssc_job *job,
                                   const ssc_ingest_request *request, const ssc_share *share,
                                   const ssc_ingested_list *done)
{
    search all = {arena,
                  job,
                  request,
                  share,
                  {.arena = arena},
                  {.keys.arena = arena, .view_keys.arena = arena}};
    ssc_names stems = {.arena = arena};
    ssc_ingested_list *by_stem = SSC_NEW(arena, ssc_ingested_list, done->count);
    SSC_EACH(each, *done) {
        ssc_ingested_list *namesakes = &by_stem[stem_of(&stems, (*each)->file)];
        *SSC_PUSH(arena, *namesakes) = *each;
        if ((*each)->stated_rank != SSC_UNKNOWN)
            ssc_map_at(&all.ranks, (*each)->stated_rank);
    }
    size_t stem_count = stems.entries.count;
    SSC_EACH(path, share->earlier) {
        int64_t key = ssc_stored_key(*path, SSC_STORED_DIGEST);
        if (key == SSC_UNKNOWN || ssc_map_find(&share->all_keys, key))
            continue;
        ssc_name stem = stem_of(&stems, *path);
        if (stem < stem_count)
            consider(&all, *path, &by_stem[stem]);
    }
    return all.found;
}
