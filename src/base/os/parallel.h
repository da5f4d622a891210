/* Runs independent tasks on a few threads. The caller is one of them; if no other can be started it
 * does everything. */
#ifndef SSC_BASE_OS_PARALLEL_H
#define SSC_BASE_OS_PARALLEL_H

#include "base/arena.h"

/* Calls run(context, i) for each i below `count`, and returns when all have. */
void ssc_parallel_for(size_t count, size_t thread_count, void (*run)(void *context, size_t index),
                      void *context);

typedef struct {
    size_t index;
    ssc_arena *kept;    /* lives as long as the caller's arena */
    ssc_arena *scratch; /* for this task only */
} ssc_turn;

/* The same for tasks that allocate. If one runs out of memory, the caller does. */
void ssc_in_parallel(ssc_arena *arena, size_t count, size_t thread_count,
                     void (*run)(void *context, ssc_turn turn), void *context);

#endif
