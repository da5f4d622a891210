/* The tables of system load, and of the framework events recorded with it. */
#ifndef SSC_RESULTS_SYSTEM_H
#define SSC_RESULTS_SYSTEM_H

#include "table/table.h"

// clang-format off
#define ssc_system_run_columns(X) \
    X(INTEGER, nodes, "nodes that were sampled") \
    X(INTEGER, cores, "CPU cores on them") \
    X(INTEGER, gpus, "GPUs on them") \
    X(INTEGER, samples, "system samples") \
    X(INTEGER, workers, "processes that recorded framework events") \
    X(INTEGER, events, "distinct framework events") \
    X(INTEGER, events_outside_steps, "framework events that belong to no step") \
    X(INTEGER, origin_unix_ns, "when the first sample was taken or, without any, the first " \
      "event began; every start_ns and end_ns of these tables counts from it")
SSC_RESULT(system_run);

#define ssc_job_phases_columns(X) \
    X(TEXT, name, "job (first sample to last), initialization, training_loop or finalization") \
    X(TIME, start_ns, "when it starts") \
    X(TIME, duration_ns, "how long it lasts") \
    X(SHARE, share, "share of the job")
SSC_RESULT(job_phases);

#define ssc_phase_intervals_columns(X) \
    X(TEXT, phase, "train, eval, predict, global; or as in before train, between eval and " \
      "train, after eval") \
    X(TIME, start_ns, "its first instant") \
    X(TIME, end_ns, "its last instant") \
    X(INTEGER, steps, "steps in it")
SSC_RESULT(phase_intervals);

#define ssc_utilization_columns(X) \
    X(TEXT, node, "the node that was sampled") \
    X(TEXT, measure, "cpu, io_wait, gpu, gpu_memory, memory (in percent), disk_read, " \
      "disk_write, network_in or network_out (in bytes a second); null for any other") \
    X(INTEGER, count, "samples, of all cores or GPUs together") \
    X(REAL, mean, "mean") \
    X(REAL, min, "smallest") \
    X(REAL, max, "largest") \
    X(REAL, p50, "median") \
    X(REAL, p95, "95th percentile, interpolated linearly") \
    X(REAL, p99, "99th percentile, interpolated linearly") \
    X(TEXT, type, "the samples' Type") \
    X(TEXT, dimension, "the samples' Dimension") \
    X(TEXT, name, "the samples' Name; null for cores and GPUs")
SSC_RESULT(utilization);

#define ssc_utilization_by_phase_columns(X) \
    X(TEXT, phase, "as in phase_intervals; all intervals of that name together") \
    ssc_utilization_columns(X)
SSC_RESULT(utilization_by_phase);

#define ssc_load_stretch_columns(X) \
    X(TIME, start_ns, "start of one of at most 100 equal intervals") \
    X(TIME, end_ns, "end of that interval") \
    X(SHARE, cpu, "mean utilization of the cores") \
    X(SHARE, io_wait, "mean wait of the cores for I/O") \
    X(SHARE, gpu, "mean utilization of the GPUs") \
    X(SHARE, gpu_memory, "mean utilization of their memory") \
    X(SHARE, memory, "mean utilization of the host's memory")

#define ssc_utilization_history_columns(X) \
    X(TEXT, node, "null for all nodes together; each also has rows if there are 2 to 16") \
    ssc_load_stretch_columns(X)
SSC_RESULT(utilization_history);

#define ssc_subject_history_columns(X) \
    X(TEXT, subject, "as in system_rules, for the first 4 on which a rule fires; a GPU has its node's cores") \
    ssc_load_stretch_columns(X)
SSC_RESULT(subject_history);

#define ssc_device_usage_columns(X) \
    X(TEXT, node, "the node that was sampled") \
    X(TEXT, type, "cpu or gpu") \
    X(INTEGER, busy, "samples of 90% use or more") \
    X(INTEGER, partial, "samples from 10% to under 90%") \
    X(INTEGER, idle, "samples under 10%")
SSC_RESULT(device_usage);

#define ssc_load_distances_columns(X) \
    X(TEXT, gpu, "the GPU, such as algo-1/gpu0") \
    X(TEXT, other, "each later GPU or, among more than 64, only the least alike") \
    X(REAL, distance, "Jensen-Shannon distance of their histograms of use, from 0 to 0.83")
SSC_RESULT(load_distances);

#define ssc_system_rules_columns(X) \
    X(TEXT, rule, "the id of its finding") \
    X(TEXT, subject, "the GPU, node, or worker and phase that it looked at; or job") \
    X(TEXT, verdict, "fires, passes or too_few_samples") \
    X(INTEGER, samples, "samples, snapshots, steps or cores that it had") \
    X(REAL, value, "the measured value") \
    X(REAL, threshold, "the threshold that it was compared with")
SSC_RESULT(system_rules);

#define ssc_framework_time_columns(X) \
    X(TEXT, process, "the category of framework events") \
    X(TEXT, name, "their name") \
    X(INTEGER, calls, "how many there are, inside steps or not") \
    X(TIME, total_ns, "the sum of their durations, over all workers")
SSC_RESULT(framework_time);

#define ssc_dataloader_columns(X) \
    X(TEXT, series, "start (making an iterator), worker (a process's life), get_next (asking " \
      "for a batch) or batch (from one such call to the next)") \
    X(TEXT, name, "for start, the kind of iterator") \
    X(INTEGER, count, "values summarised") \
    X(REAL_TIME, median_ns, "median") \
    X(TIME, max_ns, "largest") \
    X(INTEGER, outliers, "values of twice the median or more") \
    X(INTEGER, num_workers, "for start, the first iterator's setting") \
    X(INTEGER, pin_memory, "for start, the first iterator's setting: 1 or 0")
SSC_RESULT(dataloader);

#define ssc_dataloader_outliers_columns(X) \
    X(TEXT, series, "start (making an iterator), worker (a process's life), get_next (asking " \
      "for a batch) or batch (from one such call to the next)") \
    X(TEXT, name, "for start, the kind of iterator") \
    X(TEXT, worker, "the process that recorded it") \
    X(INTEGER, worker_id, "the loader's own number for its process") \
    X(TIME, start_ns, "when it began") \
    X(TIME, duration_ns, "how long it took; the longest of a series comes first")
SSC_RESULT(dataloader_outliers);
// clang-format on

#endif
