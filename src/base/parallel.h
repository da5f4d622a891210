/* Runs independent jobs on a few threads. */
#ifndef SSC_BASE_PARALLEL_H
#define SSC_BASE_PARALLEL_H

#include "base/base.h"

typedef void ssc_job_fn(void *context, size_t index);

/* Calls job(context, i) for each i below `job_count`, and returns when all have. The caller is one
 * of the threads; if no other can be started it does everything. */
void ssc_parallel_for(size_t job_count, size_t thread_count, ssc_job_fn *job, void *context);

#endif
