/* Works on files on several threads, within the memory budget. Each file has an arena and a result
 * of its own, so the outcome does not depend on the number of threads. */
#ifndef SSC_LOAD_WORKERS_H
#define SSC_LOAD_WORKERS_H

#include "join/job.h"
#include "read/reader.h"

/* Holds the arena, and the workers that it starts, to the budget that the settings give. */
void ssc_set_budget(ssc_arena *arena, const ssc_settings *settings);
/* If it was the budget that the arena ran out of, says so in place of "out of memory". */
void ssc_explain_refusal(const ssc_arena *arena, ssc_error *error);

/* For each of so many processes that share the machine. */
size_t ssc_count_threads(const ssc_settings *settings, int64_t process_count);

typedef struct ssc_pool ssc_pool;

typedef struct {
    ssc_file *file;
    ssc_arena *arena; /* lives as long as the job if there is a result */
    void *result;

    ssc_pool *pool;
    uint64_t reported_bytes;
    bool is_alone; /* with all the memory, and one thread */
    ssc_status status;
} ssc_file_task;

/* A failure ends all work. A task that runs out of memory or descriptors beside other threads is
 * begun again alone, so it must leave no trace but its result. */
typedef ssc_status ssc_file_work_fn(ssc_file_task *task, void *context, ssc_error *error);

typedef struct {
    ssc_file_work_fn *work;
    void *context;
    int64_t sharer_count; /* other processes that have the same processors and memory */
} ssc_file_work;

/* Gives a task for each file, in their order. Of several failures, it reports the first file's. */
SSC_CHECKED ssc_status ssc_work_on_files(ssc_job *job, const ssc_files *files, ssc_file_work work,
                                         ssc_file_task **tasks, ssc_error *error);

/* ---- For the work ---- */

/* The recipe is borrowed. */
ssc_digest_options ssc_task_digest_options(const ssc_file_task *task, const ssc_recipe *recipe);

/* A source that reports progress and heeds an interrupt. */
SSC_CHECKED ssc_status ssc_task_open(ssc_file_task *task, ssc_arena *arena, const char *path,
                                     ssc_source **source, ssc_error *error);

/* Fills a record that has its recipe, and its origin's given_path and is_named, from the profile at
 * `path`. `source` is that file's, or NULL to open it. What is wrong with the file becomes the
 * record's failure. `reading` receives the rest of what the reader said. */
SSC_CHECKED ssc_status ssc_task_read(ssc_file_task *task, ssc_arena *arena, const char *path,
                                     ssc_source *source, ssc_record *record, ssc_reading *reading,
                                     ssc_error *error);

#endif
