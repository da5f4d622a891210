/* Operation-level timelines: Chrome traces of a whole pipeline-parallel job, with one event for
 * each micro-batch, transfer and optimizer step, as ByteDance's StragglerAnalysis writes them.
 * optimeline.c gathers the operations and finds their workers; optimeline_worker.c says what they
 * mean. */
#ifndef SSC_READ_OPTIMELINE_OPTIMELINE_H
#define SSC_READ_OPTIMELINE_OPTIMELINE_H

#include "read/reader.h"

/* The sizes of the job behind an operation-level timeline. */
typedef struct {
    int64_t dp, pp, tp;
    int64_t dsp; /* sequence-parallel ranks behind each worker; thread names do not show them */
    int64_t vpp; /* model chunks on each stage */
} ssc_op_layout;

static inline int64_t ssc_op_layout_world(const ssc_op_layout *layout)
{
    return ssc_multiply_capped(ssc_multiply_capped(layout->dp, layout->pp),
                               ssc_multiply_capped(layout->tp, layout->dsp));
}

/* `layout` holds the least sizes that the timeline shows. Replaces them with those of the
 * meta-*.yaml that belongs to it, if there is one. A file that cannot be used is a warning. */
bool ssc_op_layout_from_yaml(ssc_reading *reading, ssc_op_layout *layout);

/* A worker's rows, in the order of their thread ids. */
typedef enum {
    SSC_ROW_COMPUTE,
    SSC_ROW_PP_COMM,
    SSC_ROW_TP_COMM,
    SSC_ROW_DP_COMM,
    SSC_ROW_MISC,
    SSC_ROW_COUNT,
} ssc_op_row;

typedef struct {
    int64_t id;
    int64_t dp, pp, tp; /* pp is SSC_UNKNOWN until the thread is placed */
    ssc_op_row row;
} ssc_op_thread;

typedef struct {
    int64_t start_ns, duration_ns;
    int64_t step, seq_id; /* seq_id counts one name's events in a step; either may be unknown */
    int64_t rank;
    ssc_interval window; /* of its step, over all workers */
    ssc_name name;
    uint32_t thread;
} ssc_op_record;

typedef struct {
    ssc_reading *reading;
    ssc_op_layout layout;
    ssc_names names, thread_keys, collective_keys;
    SSC_VEC(ssc_op_thread) threads;
    SSC_VEC(ssc_op_record) operations;
    int64_t run_id; /* tells this file's run from another's */
    bool is_cut;
} ssc_op_timeline;

static inline int64_t ssc_op_rank(const ssc_op_layout *layout, int64_t dp, int64_t pp, int64_t tp)
{
    return (pp * layout->dp + dp) * layout->tp + tp;
}

/* Makes and finishes the capture of one worker, whose operations are in order of step and time. */
void ssc_op_add_worker(ssc_op_timeline *timeline, const ssc_op_record *operations, size_t count);

#endif
