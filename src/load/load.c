/* Reads the job's files, each a profile or a digest of one, and gathers what they give. */
#include "load/load.h"

#include "digest/packing.h"
#include "join/stages.h"
#include "load/workers.h"
#include "table/merge.h"

static bool has_timeline(const ssc_record *record)
{
    return record->digests.count > 0;
}

/* The option that a digest cannot answer; or NULL. */
static const char *unmet_need(const ssc_settings *settings, const ssc_record *record,
                              const ssc_recipe *wanted)
{
    if (!has_timeline(record))
        return NULL;
    if (!ssc_same_text(wanted->step_marker, record->recipe.step_marker))
        return "another --step-marker";
    if (!ssc_digests_alike(wanted, &record->recipe))
        return "another set of --rules";
    if (settings->extents != SSC_EXTENTS_NONE)
        return "--by op or process";
    return settings->speedups.count ? "--faster-kernels" : NULL;
}

static ssc_status load_digest(ssc_file_task *task, const ssc_settings *settings, ssc_loaded *loaded,
                              ssc_error *error)
{
    ssc_record *record = loaded->contents.record;
    const ssc_origin *origin = &record->origin;
    task->file->stored = record;
    loaded->has_changed = ssc_origin_freshness(origin) == SSC_CHANGED;

    ssc_recipe wanted = {settings->rules.count ? settings->rules : record->recipe.rules,
                         settings->step_marker ? settings->step_marker
                                               : record->recipe.step_marker};
    const char *need = unmet_need(settings, record, &wanted);
    record->recipe = wanted;
    if (!need)
        return SSC_OK;
    SSC_TRY(ssc_require_origin(task->arena, origin, task->file->path, need, error));
    return ssc_task_read(task, task->arena, origin->file.path, NULL, record, &(ssc_reading){0},
                         error);
}

static ssc_status load_profile(ssc_file_task *task, const ssc_settings *settings,
                               ssc_source *source, ssc_loaded *loaded, ssc_error *error)
{
    ssc_file *file = task->file;
    ssc_record *record = loaded->contents.record = SSC_NEW(task->arena, ssc_record, 1);
    record->origin = (ssc_origin){.given_path = file->path, .is_named = file->is_named};
    record->recipe = (ssc_recipe){settings->rules, settings->step_marker};
    ssc_reading reading;
    SSC_TRY(ssc_task_read(task, task->arena, file->path, source, record, &reading, error));
    if (reading.passed_over)
        loaded->contents.record = NULL;
    return SSC_OK;
}

static ssc_status load_file(ssc_file_task *task, void *context, ssc_error *error)
{
    const ssc_settings *settings = ((const ssc_job *)context)->settings;
    const char *path = task->file->path;
    ssc_loaded *loaded = SSC_NEW(task->arena, ssc_loaded, 1);
    loaded->file = task->file;
    ssc_arena *scratch = ssc_arena_child(task->arena);
    ssc_source *source = NULL;
    /* If it does not open, the profile's reading tries again and tells why. */
    if (ssc_task_open(task, scratch, path, &source, NULL) != SSC_OK)
        source = NULL;
    if (source && ssc_is_stored(path, ssc_source_head(source))) {
        ssc_name_sharer names = ssc_task_digest_options(task, &(ssc_recipe){0}).names;
        SSC_TRY(ssc_unpack_stored(task->arena, path, source, names, &loaded->contents, error));
        if (loaded->contents.record)
            SSC_TRY(load_digest(task, settings, loaded, error));
    } else {
        SSC_TRY(load_profile(task, settings, source, loaded, error));
    }
    ssc_arena_free(scratch);
    for (size_t i = 0; loaded->contents.record && i < loaded->contents.record->digests.count; i++)
        ssc_pack_digest(task->arena, loaded->contents.record->digests.at[i]);
    if (loaded->contents.record || loaded->contents.manifest)
        task->result = loaded;
    return SSC_OK;
}

static void gather(ssc_job *job, const ssc_loaded *loaded, ssc_digests *digests,
                   ssc_row_pointers *facts)
{
    const ssc_record *record = loaded->contents.record;
    if (record->failure) {
        ssc_warn_about(&job->notes, ssc_keep(job->arena, record->origin.given_path),
                       "file_unusable", "left out: %s", record->failure);
        return;
    }
    SSC_EACH(entry, record->notes.entries)
        *SSC_PUSH(job->arena, job->notes.entries) = *entry;
    SSC_EACH(digest, record->digests) {
        (*digest)->file = (uint32_t)(loaded->file - job->files.at);
        (*digest)->position = (uint32_t)(digest - record->digests.at);
        *SSC_PUSH(job->arena, *digests) = *digest;
    }
    if (ssc_facts_format(&record->facts))
        *SSC_PUSH(job->arena, *facts) = &record->facts;
}

ssc_status ssc_fail_unusable(ssc_arena *arena, const char *first_failure, int64_t failure_count,
                             ssc_error *error)
{
    if (failure_count == 1)
        return ssc_fail(error, SSC_EINPUT, "%s", first_failure);
    return ssc_fail(error, SSC_EINPUT, "%s (and %s like it)", first_failure,
                    ssc_say_count(arena, failure_count - 1, "more file"));
}

ssc_status ssc_fail_without_profile(const ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_error *error)
{
    SSC_EACH(entry, job->notes.entries)
        if (strcmp(entry->id, "parts_missing") == 0 || strcmp(entry->id, "digest_missing") == 0)
            return ssc_fail(error, SSC_EINPUT,
                            "%s: no digest is there; run `stepscope ingest` again", paths[0]);
    SSC_EACH(entry, job->notes.entries)
        if (ssc_str_starts(ssc_str_of(entry->id), "archive_"))
            return ssc_fail(error, SSC_EINPUT, "%s: no profile was found; %s", paths[0],
                            entry->message);
    return ssc_fail(error, SSC_EINPUT, "%s%s: no profile among %s", paths[0],
                    path_count > 1 ? " and the other paths" : "",
                    ssc_say_count(job->arena, (int64_t)job->files.count, "file"));
}

/* A profile that cannot be used is a warning, unless none can. */
static ssc_status read_files(ssc_job *job, ssc_digests *digests, ssc_error *error)
{
    ssc_file_task *tasks;
    SSC_TRY(ssc_work_on_files(job, &job->files, (ssc_file_work){.work = load_file, .context = job},
                              &tasks, error));
    ssc_loaded_files files = {0};
    for (size_t i = 0; i < job->files.count; i++)
        if (tasks[i].result)
            *SSC_PUSH(job->arena, files) = tasks[i].result;
    ssc_review_digests(job, &files);

    ssc_row_pointers facts = {0};
    const char *first_failure = NULL;
    int64_t failure_count = 0;
    SSC_EACH(loaded, files) {
        const char *failure = (*loaded)->contents.record->failure;
        if (failure && failure_count++ == 0)
            first_failure = failure;
        gather(job, *loaded, digests, &facts);
    }
    ssc_merge_rows(job->arena, ssc_facts_schema(), &facts, &job->facts);
    if (digests->count == 0 && !ssc_facts_format(&job->facts) && first_failure)
        return ssc_fail_unusable(job->arena, first_failure, failure_count, error);
    return SSC_OK;
}

ssc_status ssc_load_job(ssc_job *job, const char *const *paths, size_t path_count, ssc_error *error)
{
    ssc_digests digests = {0};
    job->thread_count = ssc_count_threads(job->settings, 1);
    SSC_TRY(ssc_discover(job, paths, path_count, &job->files, error));
    SSC_TRY(read_files(job, &digests, error));
    SSC_TRY(ssc_join_system(job, &digests, error));
    ssc_join_calls(job);
    if (!digests.count)
        return ssc_facts_format(&job->facts)
                   ? SSC_OK
                   : ssc_fail_without_profile(job, paths, path_count, error);
    SSC_TRY(ssc_identify_ranks(job, &digests, error));
    return ssc_join_ranks(job, error);
}
