#include "load/workers.h"

#include "base/os/machine.h"
#include "base/os/parallel.h"
#include "io/folder.h"

#include <pthread.h>

/* More would only wait for the disk. */
enum { MOST_THREADS_BY_DEFAULT = 64 };

struct ssc_pool {
    const ssc_settings *settings;
    ssc_file_work work;
    ssc_file_task *tasks;
    size_t task_count, thread_count;
    ssc_budget *budget;
    struct ssc_held_files *held_files;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t room_freed;
    size_t running_count, waiting_alone_count;
    bool is_taken_whole;
    size_t room_bytes; /* for running tasks: what the results so far have left of our share */
    size_t peak_bytes; /* the most that a task has needed */
    ssc_names names;
    uint64_t done_bytes, total_bytes;
    const ssc_file_task *first_failed;
    ssc_error failure;
};

/* ---- The budget ---- */

void ssc_set_budget(ssc_arena *arena, const ssc_settings *settings)
{
    /* The rest is for the program, its libraries and the allocator's waste. */
    int64_t limit_bytes =
        settings->memory_bytes ? settings->memory_bytes : ssc_find_allowance().memory_bytes / 8 * 7;
    ssc_budget *budget = SSC_NEW(arena, ssc_budget, 1);
    budget->limit_bytes = (size_t)limit_bytes;
    ssc_arena_join_budget(arena, budget);
}

static double megabytes(size_t size_bytes)
{
    return (double)size_bytes / 1e6;
}

void ssc_explain_refusal(const ssc_arena *arena, ssc_error *error)
{
    ssc_account account = ssc_arena_account(arena);
    if (account.was_refused)
        ssc_fail(error, SSC_ENOMEM,
                 "out of memory: the run as a whole does not fit in the budget of %.0f MB; raise "
                 "--memory or the job's memory limit, or give fewer ranks",
                 megabytes(account.budget->limit_bytes));
}

static ssc_status fail_to_fit(const ssc_file_task *task, ssc_error *error)
{
    ssc_account account = ssc_arena_account(task->arena);
    size_t limit_bytes = account.budget->limit_bytes;
    size_t others_bytes = account.budget->held_bytes - account.held_bytes;
    if (others_bytes > limit_bytes / 2)
        return ssc_fail(error, SSC_ENOMEM,
                        "%s: out of memory: the files before it take %.0f MB of the budget of "
                        "%.0f MB; raise --memory or the job's memory limit, or give fewer ranks",
                        task->file->path, megabytes(others_bytes), megabytes(limit_bytes));
    return ssc_fail(error, SSC_ENOMEM,
                    "%s: out of memory: even alone, this file does not fit in the budget of %.0f "
                    "MB; raise --memory or the job's memory limit, run `stepscope ingest` on a "
                    "machine with more, or record fewer steps",
                    task->file->path, megabytes(limit_bytes));
}

/* ---- Admission. Ranks are alike, so each task is expected to need what the largest did ---- */

static bool has_room(const ssc_pool *pool, bool needs_whole)
{
    if (needs_whole || pool->waiting_alone_count)
        return needs_whole && pool->running_count == 0;
    return pool->running_count == 0 ||
           (!pool->is_taken_whole &&
            pool->peak_bytes <= pool->room_bytes / (pool->running_count + 1));
}

static void enter(ssc_pool *pool, bool needs_whole)
{
    pthread_mutex_lock(&pool->lock);
    pool->waiting_alone_count += needs_whole;
    while (!has_room(pool, needs_whole))
        pthread_cond_wait(&pool->room_freed, &pool->lock);
    pool->waiting_alone_count -= needs_whole;
    pool->is_taken_whole = needs_whole;
    pool->running_count++;
    pthread_mutex_unlock(&pool->lock);
}

static void leave(ssc_pool *pool, size_t peak_bytes, size_t kept_bytes)
{
    pthread_mutex_lock(&pool->lock);
    pool->peak_bytes = peak_bytes > pool->peak_bytes ? peak_bytes : pool->peak_bytes;
    pool->room_bytes -= kept_bytes < pool->room_bytes ? kept_bytes : pool->room_bytes;
    pool->running_count--;
    pthread_cond_broadcast(&pool->room_freed);
    pthread_mutex_unlock(&pool->lock);
}

/* ---- Services to the work ---- */

typedef struct {
    ssc_names *names;
    const char *name;
} name_request;

static ssc_status intern_name(void *context, ssc_error *error)
{
    (void)error;
    name_request *request = context;
    ssc_name name = ssc_intern(request->names, ssc_str_of(request->name));
    request->name = ssc_name_text(request->names, name);
    return SSC_OK;
}

/* Ranks run the same kernels, whose names would otherwise be most of a digest. */
static const char *share_name(void *context, const char *name)
{
    ssc_pool *pool = context;
    name_request request = {&pool->names, name};
    pthread_mutex_lock(&pool->lock);
    ssc_status status = ssc_guard(pool->names.arena, intern_name, &request, NULL);
    pthread_mutex_unlock(&pool->lock);
    return status == SSC_OK ? request.name : NULL;
}

ssc_digest_options ssc_task_digest_options(const ssc_file_task *task, const ssc_recipe *recipe)
{
    return (ssc_digest_options){.rules = &recipe->rules,
                                .step_marker = recipe->step_marker,
                                .extents = task->pool->settings->extents,
                                .speedups = task->pool->settings->speedups,
                                .names = {share_name, task->pool}};
}

static void report_progress(ssc_file_task *task, size_t size_bytes)
{
    ssc_pool *pool = task->pool;
    uint64_t left_bytes = task->file->size_bytes - task->reported_bytes;
    uint64_t new_bytes = size_bytes < left_bytes ? size_bytes : left_bytes;
    if (!pool->settings->on_progress || new_bytes == 0)
        return;
    task->reported_bytes += new_bytes;
    pthread_mutex_lock(&pool->lock);
    pool->done_bytes += new_bytes;
    pool->settings->on_progress(pool->settings->progress_context, pool->done_bytes,
                                pool->total_bytes);
    pthread_mutex_unlock(&pool->lock);
}

static ssc_status check_interrupt(const ssc_pool *pool, ssc_error *error)
{
    const atomic_bool *is_interrupted = pool->settings->is_interrupted;
    return is_interrupted && *is_interrupted ? ssc_fail(error, SSC_EINTERRUPTED, "interrupted")
                                             : SSC_OK;
}

static bool advance(void *context, size_t size_bytes)
{
    ssc_file_task *task = context;
    report_progress(task, size_bytes);
    return check_interrupt(task->pool, NULL) == SSC_OK;
}

/* A file that is well over one thread's share of the bytes leaves another thread idle. */
static bool has_spare_thread(const ssc_file_task *task)
{
    const ssc_pool *pool = task->pool;
    return pool->thread_count > 1 && !task->is_alone &&
           task->file->size_bytes / 3 * 2 >= pool->total_bytes / pool->thread_count;
}

ssc_status ssc_task_open(ssc_file_task *task, ssc_arena *arena, const char *path,
                         ssc_source **source, ssc_error *error)
{
    ssc_meter meter = {advance, task};
    SSC_TRY(ssc_source_open(arena, path, &meter, source, error));
    if (has_spare_thread(task))
        ssc_source_allow_thread(*source);
    return SSC_OK;
}

ssc_status ssc_task_read(ssc_file_task *task, ssc_arena *arena, const char *path,
                         ssc_source *source, ssc_record *record, ssc_reading *reading,
                         ssc_error *error)
{
    ssc_digest_options options = ssc_task_digest_options(task, &record->recipe);
    record->notes = (ssc_notes){arena, .source = ssc_keep(arena, record->origin.given_path)};
    *reading = (ssc_reading){.path = path,
                             .source = source,
                             .scratch = ssc_arena_child(arena),
                             .notes = &record->notes,
                             .is_named = record->origin.is_named,
                             .arena = arena,
                             .options = &options};
    ssc_error fault;
    ssc_status status =
        source ? SSC_OK : ssc_task_open(task, reading->scratch, path, &reading->source, &fault);
    if (status == SSC_OK)
        status = ssc_read_file(reading, &fault);
    ssc_arena_free(reading->scratch);
    reading->options = NULL;
    if (status == SSC_ENOMEM)
        ssc_out_of_memory(arena);
    /* To the reader an interrupt looks like the end of the file. */
    SSC_TRY(check_interrupt(task->pool, error));
    record->failure = status == SSC_OK ? NULL : ssc_keep(arena, fault.message);
    record->digests = status == SSC_OK ? reading->digests : (ssc_digests){0};
    record->facts = status == SSC_OK ? reading->facts : (ssc_facts){0};
    reading->passed_over &= status == SSC_OK;
    return SSC_OK;
}

/* ---- Running ---- */

static ssc_status do_work(void *context, ssc_error *error)
{
    ssc_file_task *task = context;
    return task->pool->work.work(task, task->pool->work.context, error);
}

static void attempt(ssc_file_task *task, ssc_error *error)
{
    ssc_pool *pool = task->pool;
    enter(pool, task->is_alone);
    task->arena = ssc_arena_new();
    if (task->arena)
        *ssc_arena_held_files(task->arena) = pool->held_files;
    if (task->arena && pool->budget)
        ssc_arena_join_budget(task->arena, pool->budget);
    task->status = ssc_guard(task->arena, do_work, task, error);
    ssc_account account = task->arena ? ssc_arena_account(task->arena) : (ssc_account){0};
    if (account.was_refused)
        task->status = fail_to_fit(task, error);
    else if (account.lacked_descriptors)
        ssc_fail(error, SSC_ENOMEM, "%s: too many open files; raise `ulimit -n`", task->file->path);
    else if (task->status == SSC_ENOMEM)
        ssc_fail(error, SSC_ENOMEM, "%s: out of memory; try a lower --memory or fewer --threads",
                 task->file->path);
    if (task->status != SSC_OK || !task->result) {
        ssc_arena_free(task->arena);
        task->arena = task->result = NULL;
    }
    leave(pool, account.peak_bytes, task->arena ? account.held_bytes : 0);
}

static bool follows_a_failure(ssc_file_task *task)
{
    pthread_mutex_lock(&task->pool->lock);
    bool follows = task->pool->first_failed && task->pool->first_failed < task;
    pthread_mutex_unlock(&task->pool->lock);
    return follows;
}

static void run_task(void *context, size_t index)
{
    ssc_pool *pool = context;
    ssc_file_task *task = &pool->tasks[index];
    if (follows_a_failure(task) || check_interrupt(pool, NULL) != SSC_OK)
        return;
    /* A pipe cannot be begun again. */
    bool is_final = pool->thread_count == 1 || task->file->is_pipe;
    ssc_error error;
    attempt(task, &error);
    task->is_alone = task->status == SSC_ENOMEM && !is_final;
    if (task->is_alone)
        attempt(task, &error);
    report_progress(task, SIZE_MAX);
    pthread_mutex_lock(&pool->lock);
    if (task->status != SSC_OK && (!pool->first_failed || task < pool->first_failed)) {
        pool->first_failed = task;
        pool->failure = error;
    }
    pthread_mutex_unlock(&pool->lock);
}

static void free_pool(void *resource)
{
    ssc_pool *pool = resource;
    for (size_t i = 0; i < pool->task_count; i++)
        ssc_arena_free(pool->tasks[i].arena);
    ssc_arena_free(pool->names.arena);
}

size_t ssc_count_threads(const ssc_settings *settings, int64_t process_count)
{
    if (settings->thread_count)
        return settings->thread_count;
    int64_t share = (ssc_find_allowance().processor_count + process_count - 1) / process_count;
    return (size_t)ssc_min(share, MOST_THREADS_BY_DEFAULT);
}

static ssc_pool *new_pool(ssc_job *job, const ssc_files *files, ssc_file_work work)
{
    ssc_budget *budget = ssc_arena_account(job->arena).budget;
    size_t sharing = job->settings->memory_bytes ? 1 : (size_t)work.sharer_count + 1;
    size_t share_bytes = budget ? budget->limit_bytes / sharing : SIZE_MAX;
    size_t held_bytes = budget ? budget->held_bytes : 0;
    ssc_pool *pool = SSC_NEW(job->arena, ssc_pool, 1);
    *pool = (ssc_pool){.settings = job->settings,
                       .work = work,
                       .tasks = SSC_NEW(job->arena, ssc_file_task, files->count),
                       .task_count = files->count,
                       .thread_count = ssc_count_threads(job->settings, work.sharer_count + 1),
                       .budget = budget,
                       .held_files = *ssc_arena_held_files(job->arena),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .room_freed = PTHREAD_COND_INITIALIZER,
                       .room_bytes = share_bytes > held_bytes ? share_bytes - held_bytes : 0};
    ssc_arena_defer(job->arena, free_pool, pool);
    pool->names.arena = ssc_arena_new();
    if (!pool->names.arena)
        ssc_out_of_memory(job->arena);
    for (size_t i = 0; i < files->count; i++) {
        pool->tasks[i] = (ssc_file_task){.file = &files->at[i], .pool = pool};
        pool->total_bytes += files->at[i].size_bytes;
    }
    return pool;
}

ssc_status ssc_work_on_files(ssc_job *job, const ssc_files *files, ssc_file_work work,
                             ssc_file_task **tasks, ssc_error *error)
{
    ssc_pool *pool = new_pool(job, files, work);
    *tasks = pool->tasks;
    ssc_parallel_for(files->count, pool->thread_count, run_task, pool);
    SSC_TRY(check_interrupt(pool, error));
    if (pool->first_failed)
        return ssc_fail(error, pool->first_failed->status, "%s", pool->failure.message);
    return SSC_OK;
}
