#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_THREADS = 256 };

typedef struct {
    atomic_size_t next;
    size_t count;
    ssc_job_fn *job;
    void *context;
} job_queue;

static void *drain(void *argument)
{
    job_queue *queue = argument;
    for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        queue->job(queue->context, i);
    return NULL;
}

void ssc_parallel_for(size_t job_count, size_t thread_count, ssc_job_fn *job, void *context)
{
    job_queue queue = {0, job_count, job, context};
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < thread_count && started + 1 < job_count && started < MOST_THREADS &&
           pthread_create(&helpers[started], NULL, drain, &queue) == 0)
        started++;
    drain(&queue);
    while (started)
        pthread_join(helpers[--started], NULL);
}
