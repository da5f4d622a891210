/* Checks a set of stored digests as a whole: each profile once, none missing, none out of date. */
#include "base/stats.h"
#include "load/load.h"

#include <inttypes.h>

typedef SSC_VEC(const ssc_manifest *) manifest_list;

/* ---- Each profile once ---- */

static int64_t source_key_of(const ssc_record *stored)
{
    return ssc_source_key(&stored->origin.file, ssc_stated_rank(stored));
}

static bool is_first_of_its_source(ssc_names *seen, const ssc_record *stored)
{
    const ssc_stamp *file = &stored->origin.file;
    size_t seen_count = seen->entries.count;
    return SSC_INTERN_TUPLE(seen, ssc_key_with(0, file->path), file->size_bytes, file->modified_ns,
                            ssc_stated_rank(stored)) == seen_count;
}

static int compare_sources(const void *a, const void *b)
{
    const ssc_loaded *x = *(const ssc_loaded *const *)a, *y = *(const ssc_loaded *const *)b;
    const ssc_origin *p = &x->contents.record->origin, *q = &y->contents.record->origin;
    int order = ssc_natural_compare(p->given_path, q->given_path);
    order = order ? order : ssc_natural_compare(p->host, q->host);
    return order ? order : SSC_COMPARE(x->file, y->file);
}

/* A digest gives way to its source, as when the folder of digests lies among the profiles; and to
 * an equal one, as when two nodes did not know that they share a disk. */
static void drop_repeats(ssc_arena *scratch, ssc_loaded_files *records)
{
    ssc_map profiles = {.arena = scratch};
    SSC_EACH(each, *records) {
        if (!(*each)->file->stored) {
            ssc_origin origin = ssc_origin_of(scratch, (*each)->file->path, false);
            ssc_map_at(&profiles, ssc_origin_key(&origin));
            ssc_map_at(&profiles,
                       ssc_source_key(&origin.file, ssc_stated_rank((*each)->contents.record)));
        }
    }
    ssc_names seen = {.arena = scratch};
    size_t kept = 0;
    SSC_EACH(each, *records) {
        const ssc_record *stored = (*each)->file->stored;
        if (!stored || (!ssc_map_find(&profiles, ssc_origin_key(&stored->origin)) &&
                        !ssc_map_find(&profiles, source_key_of(stored)) &&
                        is_first_of_its_source(&seen, stored)))
            records->at[kept++] = *each;
    }
    records->count = kept;
}

/* ---- None missing ---- */

static int compare_parts(const void *a, const void *b)
{
    const ssc_manifest *x = *(const ssc_manifest *const *)a, *y = *(const ssc_manifest *const *)b;
    int order = SSC_COMPARE(x->series_key, y->series_key);
    order = order ? order : SSC_COMPARE(x->part_count, y->part_count);
    return order ? order : SSC_COMPARE(x->part_index, y->part_index);
}

/* Of the division that `*next` begins, which is then moved past it. */
static ssc_numbers unfinished_parts(ssc_arena *arena, const manifest_list *manifests, size_t *next)
{
    const ssc_manifest *first = manifests->at[*next];
    ssc_numbers parts = {0};
    for (int64_t part = 0; part < first->part_count; part++) {
        ssc_manifest wanted = {first->series_key, .part_index = part,
                               .part_count = first->part_count};
        const ssc_manifest *key = &wanted;
        bool is_finished = false;
        for (; *next < manifests->count && compare_parts(&manifests->at[*next], &key) == 0; ++*next)
            is_finished |= manifests->at[*next]->is_finished;
        if (!is_finished)
            *SSC_PUSH(arena, parts) = part;
    }
    return parts;
}

/* The same files may have been divided in several ways, of which one complete is enough. */
static void report_missing_parts(ssc_job *job, manifest_list *manifests)
{
    SSC_SORT(*manifests, compare_parts);
    for (size_t next = 0; next < manifests->count;) {
        ssc_arena *scratch = ssc_arena_child(job->arena);
        int64_t series_key = manifests->at[next]->series_key, part_count = 0;
        ssc_numbers fewest = {0};
        while (next < manifests->count && manifests->at[next]->series_key == series_key) {
            int64_t count = manifests->at[next]->part_count;
            ssc_numbers parts = unfinished_parts(scratch, manifests, &next);
            if (part_count == 0 || parts.count < fewest.count) {
                fewest = parts;
                part_count = count;
            }
        }
        ssc_warn(&job->notes, "parts_missing", (int64_t)fewest.count,
                 "%s of the ingest's %" PRId64 " did not finish, or did not see the same files, so "
                 "profiles may be missing; run it again, and it goes on where it stopped. If the "
                 "nodes see different files, run it on each without a launcher",
                 ssc_say_list(scratch, "part", &fewest), part_count);
        ssc_arena_free(scratch);
    }
}

static void report_missing_digests(ssc_job *job, const manifest_list *manifests, ssc_map *present)
{
    SSC_EACH(manifest, *manifests) {
        SSC_EACH(entry, (*manifest)->entries) {
            if (!ssc_map_find(present, entry->key))
                ssc_warn_about(&job->notes, entry->source, "digest_missing",
                               "its digest was written and is gone; run `stepscope ingest` again");
            ssc_map_at(present, entry->key);
        }
    }
}

/* Every part made the same search. */
static void repeat_notes(ssc_job *job, ssc_arena *scratch, const manifest_list *manifests)
{
    ssc_map seen = {.arena = scratch};
    SSC_EACH(manifest, *manifests) {
        SSC_EACH(entry, (*manifest)->notes.entries) {
            int64_t key = ssc_key_with(ssc_key_with(0, entry->id), entry->source);
            if (!ssc_map_find(&seen, key))
                *SSC_PUSH(job->arena, job->notes.entries) = *entry;
            ssc_map_at(&seen, key);
        }
    }
}

/* ---- None out of date ---- */

/* A digest from another host name differs from the file here if that has changed, but also if it is
 * of another node's file. It is the latter if the file here has a digest, and of another source. */
static void report_stale_digests(ssc_job *job, ssc_arena *scratch, const ssc_loaded_files *records)
{
    ssc_map paths_here = {.arena = scratch}, sources_here = {.arena = scratch};
    SSC_EACH(each, *records) {
        const ssc_record *stored = (*each)->file->stored;
        if (stored && (!(*each)->has_changed || !ssc_is_elsewhere(scratch, &stored->origin))) {
            ssc_map_at(&paths_here, ssc_key_with(0, stored->origin.file.path));
            ssc_map_at(&sources_here, source_key_of(stored));
        }
    }
    SSC_EACH(each, *records) {
        const ssc_record *stored = (*each)->file->stored;
        if ((*each)->has_changed &&
            (!ssc_map_find(&paths_here, ssc_key_with(0, stored->origin.file.path)) ||
             ssc_map_find(&sources_here, source_key_of(stored))))
            ssc_warn_about(&job->notes, ssc_keep(job->arena, stored->origin.given_path),
                           "digest_stale",
                           "it has changed since its digest was made, and the digest was used; run "
                           "`stepscope ingest` again");
    }
}

/* ---- Options ---- */

/* Rules on groups, and the marker of framework timelines, are used after this. */
static void adopt_recipe(ssc_job *job, const ssc_recipe *recipe)
{
    if (ssc_same_recipe(recipe, &(ssc_recipe){job->settings->rules, job->settings->step_marker}))
        return;
    ssc_settings *adopted = SSC_NEW(job->arena, ssc_settings, 1);
    *adopted = *job->settings;
    adopted->rules = recipe->rules;
    adopted->step_marker = recipe->step_marker;
    adopted->is_interrupted = NULL; /* the job outlives the flag, and this copy is not told */
    adopted->on_progress = NULL;
    job->settings = adopted;
    ssc_note(&job->notes, "digest_options", 1,
             "the digests were made with %s, which applies here too",
             recipe->step_marker
                 ? ssc_format(job->arena, "%s--step-marker '%s'",
                              recipe->rules.count ? "--rules and " : "", recipe->step_marker)
                 : "--rules");
}

/* Returns false if no record is a digest's. */
static bool review_records(ssc_job *job, const ssc_loaded_files *records)
{
    const ssc_recipe *first = NULL;
    SSC_EACH(each, *records) {
        const ssc_record *stored = (*each)->file->stored;
        if (!stored)
            continue;
        ssc_note(&job->notes, "digest_older", strcmp(stored->writer, SSC_VERSION) != 0,
                 "digests made by Stepscope %s keep that version's step and kernel rules; run "
                 "`stepscope "
                 "ingest` again for this version's",
                 stored->writer);
        first = first ? first : &stored->recipe;
        const char *source = ssc_keep(job->arena, stored->origin.given_path);
        if (!ssc_same_recipe(first, &stored->recipe))
            ssc_warn_about(
                &job->notes, source, "digests_differ",
                "its digest was made with other --rules or another --step-marker than the "
                "first; run `stepscope ingest` again");
    }
    if (first)
        adopt_recipe(job, first);
    return first != NULL;
}

void ssc_review_digests(ssc_job *job, ssc_loaded_files *loaded)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    manifest_list manifests = {0};
    ssc_map present = {.arena = scratch};
    size_t record_count = 0;
    SSC_EACH(each, *loaded) {
        if ((*each)->file->stored)
            ssc_map_at(&present, ssc_origin_key(&(*each)->file->stored->origin));
        if ((*each)->contents.manifest)
            *SSC_PUSH(scratch, manifests) = (*each)->contents.manifest;
        else
            loaded->at[record_count++] = *each;
    }
    loaded->count = record_count;
    if (present.count) {
        SSC_SORT(*loaded, compare_sources);
        drop_repeats(scratch, loaded);
        report_stale_digests(job, scratch, loaded);
    }
    if (review_records(job, loaded) || loaded->count == 0) {
        report_missing_parts(job, &manifests);
        repeat_notes(job, scratch, &manifests);
        report_missing_digests(job, &manifests, &present);
    }
    ssc_arena_free(scratch);
}
