/* The operations of one stream or worker thread run one after another. */
#ifndef SSC_TRACE_QUEUE_H
#define SSC_TRACE_QUEUE_H

#include "digest/digest.h"

/* Starts and lengths are rounded apart, so back-to-back operations may seem to overlap. */
static inline bool ssc_ran_after(const ssc_comm *ahead, const ssc_comm *comm)
{
    return ahead->time.end_ns - comm->time.start_ns <= 2 * SSC_US;
}

/* The messages of a batch are one kernel. */
static inline bool ssc_are_one_batch(const ssc_comm *a, const ssc_comm *b)
{
    return a->queue == b->queue && a->time.start_ns == b->time.start_ns &&
           a->time.end_ns == b->time.end_ns && ssc_op_is_one_way(b->info.op);
}

#endif
