#include "load/ingest/ingest.h"

#include "load/load.h"
#include "load/workers.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *folder;
    ssc_recipe recipe;
} ingesting;

/* An unusable file is tried again, since the cause may have been the disk's. */
static bool is_up_to_date(ssc_arena *scratch, const ssc_record *old, const ssc_record *wanted)
{
    return old && !old->failure && strcmp(old->writer, wanted->writer) == 0 &&
           ssc_same_recipe(&old->recipe, &wanted->recipe) &&
           old->origin.is_named == wanted->origin.is_named &&
           ssc_origin_freshness(&old->origin) == SSC_UNCHANGED &&
           !ssc_origin_may_have_grown(scratch, &old->origin);
}

/* Leaves `*passed_over` set if the file is no profile. */
static ssc_status make_digest(ssc_file_task *task, ssc_arena *arena, const char *path,
                              ssc_record *record, bool *passed_over, ssc_error *error)
{
    ssc_reading reading;
    SSC_TRY(ssc_task_read(task, arena, task->file->path, NULL, record, &reading, error));
    *passed_over = reading.passed_over;
    if (reading.passed_over) {
        unlink(path); /* from when it was the best file of its recording */
        return SSC_OK;
    }
    SSC_EACH(companion, reading.companions)
        ssc_origin_add_companion(arena, &record->origin, *companion);
    ssc_str bytes;
    ssc_error fault;
    ssc_stored stored = {.record = record};
    if (ssc_pack_stored(arena, task->file->path, stored, &bytes, &fault) != SSC_OK) {
        *record = (ssc_record){record->origin, record->recipe, record->writer,
                               .failure = ssc_keep(arena, fault.message)};
        SSC_TRY(ssc_pack_stored(arena, task->file->path, stored, &bytes, error));
    }
    return ssc_write_stored(arena, path, bytes, error);
}

static ssc_ingested *sum_up(ssc_arena *arena, const ssc_record *record, const char *path)
{
    struct stat facts;
    ssc_ingested *done = SSC_NEW(arena, ssc_ingested, 1);
    *done = (ssc_ingested){.source = ssc_keep(arena, record->origin.given_path),
                           .file = ssc_keep(arena, path),
                           .key = ssc_origin_key(&record->origin),
                           .stamp = record->origin.file,
                           .stated_rank = ssc_stated_rank(record),
                           .size_bytes = stat(path, &facts) == 0 ? facts.st_size : SSC_UNKNOWN,
                           .failure = ssc_keep(arena, record->failure)};
    done->stamp.path = ssc_format(arena, "%s", done->stamp.path);
    done->notes = (ssc_notes){arena, .source = done->source};
    if (record->failure)
        ssc_warn(&done->notes, "file_unusable", 1, "left out: %s", record->failure);
    for (size_t i = 0; !record->failure && i < record->notes.entries.count; i++) {
        const ssc_diagnostic *entry = &record->notes.entries.at[i];
        *SSC_PUSH(arena, done->notes.entries) =
            (ssc_diagnostic){entry->level, ssc_keep(arena, entry->id), done->source, entry->count,
                             ssc_keep(arena, entry->message)};
    }
    return done;
}

static ssc_status ingest_file(ssc_file_task *task, void *context, ssc_error *error)
{
    const ingesting *all = context;
    /* Nothing but the summary is kept, so memory does not grow with the number of files. */
    ssc_arena *scratch = ssc_arena_child(task->arena);
    ssc_record record = {.origin = ssc_origin_of(scratch, task->file->path, task->file->is_named),
                         .recipe = all->recipe,
                         .writer = SSC_VERSION};
    const char *name = ssc_stored_name(scratch, SSC_STORED_DIGEST, ssc_base_name(task->file->path),
                                       ssc_origin_key(&record.origin));
    const char *path = ssc_format(scratch, "%s/%s", all->folder, name);
    const ssc_record *old = ssc_read_stored(scratch, path).record;
    bool is_kept = is_up_to_date(scratch, old, &record), passed_over = false;
    if (!is_kept)
        SSC_TRY(make_digest(task, scratch, path, &record, &passed_over, error));
    if (!passed_over) {
        ssc_ingested *done = task->result = sum_up(task->arena, is_kept ? old : &record, path);
        done->was_kept = is_kept;
        done->source_bytes = (int64_t)task->file->size_bytes;
    }
    ssc_arena_free(scratch);
    return SSC_OK;
}

/* One part of several may well have nothing to do. */
static ssc_status require_a_profile(ssc_job *job, const ssc_ingest_request *request,
                                    const ssc_ingested_list *done, ssc_error *error)
{
    if (request->launch.in_job.count > 1)
        return SSC_OK;
    SSC_EACH(each, *done)
        if (!(*each)->failure)
            return SSC_OK;
    if (done->count)
        return ssc_fail_unusable(job->arena, done->at[0]->failure, (int64_t)done->count, error);
    return ssc_fail_without_profile(job, request->paths, request->path_count, error);
}

ssc_status ssc_ingest(ssc_job *job, const ssc_ingest_request *request, ssc_ingested_list *done,
                      ssc_error *error)
{
    ssc_share share;
    SSC_TRY(ssc_find_share(job, request, &share, error));
    if (job->files.count == 0 && share.has_digests && !share.is_by_node)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: these are digests already; give them to any other command",
                        request->paths[0]);
    if (job->files.count == 0 && !share.is_by_node)
        return ssc_fail_without_profile(job, request->paths, request->path_count, error);
    SSC_TRY(ssc_begin_part(job, request, &share, error));

    ingesting all = {request->folder, {job->settings->rules, job->settings->step_marker}};
    ssc_file_work work = {ingest_file, &all, ssc_max(request->launch.on_node.count - 1, 0)};
    ssc_file_task *tasks;
    SSC_TRY(ssc_work_on_files(job, &share.files, work, &tasks, error));
    for (size_t i = 0; i < share.files.count; i++)
        if (tasks[i].result)
            *SSC_PUSH(job->arena, *done) = tasks[i].result;

    SSC_TRY(ssc_finish_part(job, request, &share, done, error));
    SSC_EACH(each, *done)
        SSC_EACH(entry, (*each)->notes.entries)
            *SSC_PUSH(job->arena, job->notes.entries) = *entry;
    return require_a_profile(job, request, done, error);
}
