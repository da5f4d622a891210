/* The folder of digests: each part's manifest, and what earlier runs left there. */
#include "io/folder.h"
#include "io/sink.h"
#include "load/ingest/ingest.h"

#include <inttypes.h>
#include <unistd.h>

static const char *keep_name(void *arena, const char *name)
{
    return ssc_keep(arena, name);
}

ssc_stored ssc_read_stored(ssc_arena *arena, const char *path)
{
    ssc_stored stored = {0};
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_source *source;
    bool is_sound = ssc_is_regular_file(path) &&
                    ssc_source_open(scratch, path, NULL, &source, NULL) == SSC_OK &&
                    ssc_unpack_stored(arena, path, source, (ssc_name_sharer){keep_name, arena},
                                      &stored, NULL) == SSC_OK;
    ssc_arena_free(scratch);
    return is_sound ? stored : (ssc_stored){0};
}

ssc_status ssc_write_stored(ssc_arena *arena, const char *path, ssc_str bytes, ssc_error *error)
{
    /* Another ingest of the same files may take our draft for a killed one's, and remove it. */
    enum { MOST_ATTEMPTS = 100 };
    for (int attempt = 1;; attempt++) {
        ssc_arena *scratch = ssc_arena_child(arena);
        ssc_sink *sink;
        /* The name says that the file is ours, however damaged it is. */
        SSC_TRY(ssc_sink_open(scratch, path, NULL, &sink, error));
        ssc_sink_write(sink, bytes.at, bytes.size);
        ssc_status status = ssc_sink_finish(sink, error);
        bool was_removed = status != SSC_OK && access(ssc_sink_draft_path(sink), F_OK) != 0;
        ssc_arena_free(scratch);
        if (!was_removed || attempt == MOST_ATTEMPTS)
            return status;
    }
}

/* ---- The manifest ---- */

/* The name tells enough to find those that are out of date without reading them. */
static const char *series_word(ssc_arena *arena, const ssc_share *share)
{
    return ssc_format(arena, "-%08" PRIx32 "-", (uint32_t)share->series_key);
}

static const char *manifest_path(ssc_arena *arena, const ssc_ingest_request *request,
                                 const ssc_share *share)
{
    ssc_place place = request->launch.in_job;
    const char *stem = ssc_format(arena, "part-%" PRId64 "-of-%" PRId64 "-%08" PRIx32, place.index,
                                  place.count, (uint32_t)share->series_key);
    return ssc_format(arena, "%s/%s", request->folder,
                      ssc_stored_name(arena, SSC_STORED_MANIFEST, stem, share->view_key));
}

/* A run that has nothing new to say leaves the file as it is. */
static ssc_status write_manifest(ssc_job *job, const ssc_ingest_request *request,
                                 const ssc_share *share, const ssc_ingested_list *done,
                                 ssc_error *error)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    const char *path = manifest_path(scratch, request, share);
    ssc_manifest manifest = {.series_key = share->series_key,
                             .part_index = request->launch.in_job.index,
                             .part_count = request->launch.in_job.count,
                             .is_finished = done != NULL,
                             .notes = job->notes};
    for (size_t i = 0; done && i < done->count; i++)
        *SSC_PUSH(scratch, manifest.entries) =
            (ssc_manifest_entry){done->at[i]->key, done->at[i]->source};
    ssc_str bytes, old_bytes = {0};
    SSC_TRY(ssc_pack_stored(scratch, path, (ssc_stored){.manifest = &manifest}, &bytes, error));
    ssc_stored old = ssc_read_stored(scratch, path);
    if (old.manifest)
        SSC_TRY(ssc_pack_stored(scratch, path, old, &old_bytes, error));
    if (!old.manifest || (done && !ssc_str_equal(bytes, old_bytes)))
        SSC_TRY(ssc_write_stored(scratch, path, bytes, error));
    ssc_arena_free(scratch);
    return SSC_OK;
}

ssc_status ssc_begin_part(ssc_job *job, const ssc_ingest_request *request, ssc_share *share,
                          ssc_error *error)
{
    SSC_TRY(ssc_make_folders(job->arena, request->folder, error));
    SSC_TRY(ssc_list_folder(job->arena, request->folder, &share->earlier, error));
    return write_manifest(job, request, share, NULL, error);
}

/* ---- What earlier runs left ---- */

static bool lists_any(ssc_arena *arena, const char *path, const ssc_map *keys)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    const ssc_manifest *manifest = ssc_read_stored(scratch, path).manifest;
    bool does = false;
    for (size_t i = 0; manifest && i < manifest->entries.count; i++)
        does |= ssc_map_find(keys, manifest->entries.at[i].key) != NULL;
    ssc_arena_free(scratch);
    return does;
}

/* One for other files under the same paths is out of date, and so is any that we outdo alone. One
 * that lists a superseded digest would have it reported as missing. */
static void remove_old_manifests(ssc_arena *scratch, const ssc_ingest_request *request,
                                 const ssc_share *share, const ssc_superseded *superseded,
                                 const ssc_path_list *entries)
{
    const char *own = ssc_base_name(manifest_path(scratch, request, share));
    const char *series = series_word(scratch, share);
    SSC_EACH(path, *entries) {
        const char *name = ssc_base_name(*path);
        int64_t view_key = ssc_stored_key(name, SSC_STORED_MANIFEST);
        if (view_key == SSC_UNKNOWN || strcmp(name, own) == 0)
            continue;
        bool has_our_view =
            view_key == share->view_key || ssc_map_find(&superseded->view_keys, view_key);
        if ((has_our_view && (!strstr(name, series) || request->launch.in_job.count == 1)) ||
            (superseded->digests.count && lists_any(scratch, *path, &superseded->keys)))
            unlink(*path);
    }
}

/* Only those of our own files: another part may be writing any other. */
static void remove_drafts(ssc_arena *scratch, const ssc_ingest_request *request,
                          const ssc_share *share, const ssc_ingested_list *done)
{
    const char *own = manifest_path(scratch, request, share);
    ssc_map keys = {.arena = scratch};
    SSC_EACH(each, *done)
        ssc_map_at(&keys, (*each)->key);
    ssc_path_list drafts = ssc_files_beside(scratch, own, SSC_DRAFT_PATTERN);
    SSC_EACH(path, drafts)
        if (ssc_map_find(&keys, ssc_stored_key(*path, SSC_STORED_DIGEST)) ||
            ssc_str_ends(ssc_str_of(*path), ssc_base_name(own)))
            unlink(*path);
}

/* They stay, since people delete traces once they have the digests. */
static void report_orphans(ssc_job *job, const ssc_share *share, const ssc_superseded *superseded,
                           const ssc_path_list *entries)
{
    SSC_EACH(path, *entries) {
        int64_t key = ssc_stored_key(*path, SSC_STORED_DIGEST);
        if (key == SSC_UNKNOWN || ssc_map_find(&share->all_keys, key))
            continue;
        ssc_arena *scratch = ssc_arena_child(job->arena);
        const ssc_record *record = ssc_read_stored(scratch, *path).record;
        bool is_from_here =
            record && (!ssc_is_elsewhere(scratch, &record->origin) ||
                       ssc_map_find(&superseded->view_keys,
                                    ssc_key_with(share->paths_key, record->origin.host)));
        if (is_from_here && ssc_origin_freshness(&record->origin) == SSC_OUT_OF_REACH) {
            job->notes.source = ssc_keep(job->arena, *path);
            ssc_warn(&job->notes, "source_gone", 1,
                     "its source %s is gone; this digest counts as part of the run until you "
                     "delete it",
                     ssc_keep(scratch, record->origin.given_path));
            job->notes.source = NULL;
        }
        ssc_arena_free(scratch);
    }
}

ssc_status ssc_finish_part(ssc_job *job, const ssc_ingest_request *request, const ssc_share *share,
                           const ssc_ingested_list *done, ssc_error *error)
{
    SSC_TRY(write_manifest(job, request, share, done, error));
    ssc_arena *scratch = ssc_arena_child(job->arena);
    ssc_path_list entries = {0};
    SSC_TRY(ssc_list_folder(scratch, request->folder, &entries, error));
    ssc_superseded superseded = ssc_find_superseded(scratch, job, request, share, done);
    remove_old_manifests(scratch, request, share, &superseded, &entries);
    SSC_EACH(path, superseded.digests)
        unlink(*path);
    remove_drafts(scratch, request, share, done);
    if (request->launch.in_job.index == 0 && !share->is_by_node)
        report_orphans(job, share, &superseded, &entries);
    ssc_arena_free(scratch);
    return SSC_OK;
}
