#include "base/os/parallel.h"

#include <pthread.h>

enum { MOST_THREADS = 256 };

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*run)(void *context, size_t index);
    void *context;
} queue;

static void *drain(void *argument)
{
    queue *tasks = argument;
    for (size_t i; (i = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
        tasks->run(tasks->context, i);
    return NULL;
}

void ssc_parallel_for(size_t count, size_t thread_count, void (*run)(void *context, size_t index),
                      void *context)
{
    queue tasks = {0, count, run, context};
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < thread_count && started + 1 < count && started < MOST_THREADS &&
           pthread_create(&helpers[started], NULL, drain, &tasks) == 0)
        started++;
    drain(&tasks);
    while (started)
        pthread_join(helpers[--started], NULL);
}

/* ---- With an arena for each thread ---- */

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*run)(void *context, ssc_turn turn);
    void *context;
} turns;

typedef struct {
    turns *shared;
    ssc_arena *arena;
    ssc_status status;
} worker;

static ssc_status take_turns(void *context, ssc_error *error)
{
    (void)error;
    worker *self = context;
    for (size_t i; (i = atomic_fetch_add(&self->shared->next, 1)) < self->shared->count;) {
        ssc_turn turn = {i, self->arena, ssc_arena_child(self->arena)};
        self->shared->run(self->shared->context, turn);
        ssc_arena_free(turn.scratch);
    }
    return SSC_OK;
}

static void run_worker(void *context, size_t index)
{
    worker *self = (worker *)context + index;
    self->status = ssc_guard(self->arena, take_turns, self, NULL);
    self->shared->next = self->shared->count;
}

void ssc_in_parallel(ssc_arena *arena, size_t count, size_t thread_count,
                     void (*run)(void *context, ssc_turn turn), void *context)
{
    turns shared = {0, count, run, context};
    size_t worker_count = (size_t)ssc_max(1, ssc_min((int64_t)thread_count, (int64_t)count));
    worker *workers = SSC_NEW(arena, worker, worker_count);
    for (size_t i = 0; i < worker_count; i++)
        workers[i] = (worker){&shared, ssc_arena_fork(arena), SSC_OK};
    ssc_parallel_for(worker_count, worker_count, run_worker, workers);
    for (size_t i = 0; i < worker_count; i++)
        if (workers[i].status != SSC_OK)
            ssc_fail_as_fork(arena, workers[i].arena);
}
