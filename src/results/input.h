/* The tables of input pipelines. */
#ifndef SSC_RESULTS_INPUT_H
#define SSC_RESULTS_INPUT_H

#include "table/table.h"

// clang-format off
#define ssc_input_pipelines_columns(X) \
    X(INTEGER, pipeline, "numbers the run's input pipelines, from 0") \
    X(INTEGER, rank, "the pipeline's rank; for MindData, the device number in the file names") \
    X(TEXT, framework, "MindData, tf.data or DataLoader") \
    X(TEXT, bottleneck, "the subject of its input_bottleneck; null if it has none") \
    X(TEXT, cause, "high_cpu, low_cpu_queue, no_workers or few_workers") \
    X(TEXT, slow_stage, "the stage to speed up: the bottleneck or, if that is short of data, " \
      "the one that starves it") \
    X(INTEGER, batches, "how many were recorded") \
    X(TIME, batch_ns, "mean time from one batch to the next (MindData)") \
    X(TIME, wait_ns, "mean time that the consumer waited for one batch") \
    X(TIME, push_ns, "mean time to send one batch to the device (MindData)") \
    X(REAL, host_queue_empty_pct, "percent of batches that found the last queue empty (MindData)") \
    X(TEXT, source, "the file that it was read from")
SSC_RESULT(input_pipelines);

#define ssc_input_stages_columns(X) \
    X(INTEGER, pipeline, "numbers the run's input pipelines, from 0") \
    X(INTEGER, rank, "the pipeline's rank; for MindData, the device number in the file names") \
    X(INTEGER, id, "MindData's op id; otherwise the stage's place, from 0 at the consumer") \
    X(INTEGER, parent_id, "the stage that it feeds, whose row comes earlier; null for the last " \
      "stage") \
    X(INTEGER, depth, "how many stages lie between it and the consumer") \
    X(TEXT, name, "the framework's name for what it does") \
    X(TEXT, label, "its name in findings") \
    X(INTEGER, num_workers, "threads or processes; the most seen, if they are autotuned") \
    X(INTEGER, queue_capacity, "items that its output queue holds") \
    X(REAL, queue_average_size, "mean number of items in that queue") \
    X(REAL, queue_utilization_pct, "mean items in the queue, in percent of its capacity") \
    X(REAL, queue_empty_freq_pct, "percent of samples that found the queue empty") \
    X(REAL, avg_cpu_pct, "mean CPU of all its workers, in percent of one core") \
    X(REAL, avg_cpu_pct_per_worker, "mean CPU of one worker, in percent of a core") \
    X(INTEGER, calls, "requests for an item that were traced") \
    X(TIME, busy_ns, "total time with a request open, its inputs' time included") \
    X(TIME, wait_ns, "total time that the consumer waited for this stage and none of its inputs")
SSC_RESULT(input_stages);
// clang-format on

#endif
