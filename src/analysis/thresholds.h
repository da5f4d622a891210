/* The thresholds that --set changes: each one's name, default and meaning. */
#ifndef SSC_ANALYSIS_THRESHOLDS_H
#define SSC_ANALYSIS_THRESHOLDS_H

// clang-format off
/* Steps. A share of the step is where a fix repays the work. Those that compare ranks lie above
 * what healthy jobs reach, and below the smallest faults planted, in the trials of docs/accuracy.md. */
#define SSC_STEP_THRESHOLDS(X) \
    X(input_bound, 0.05, "share of the step, excluding any bubble, that a stage's ranks wait for input") \
    X(launch_bound, 0.25, "share of the step that the device waits for the host to launch") \
    X(host_bound, 0.05, "share of the step that nothing runs while the host is in one code location") \
    X(late_member, 0.1, "share of the step spent waiting for ranks that were not recorded") \
    X(stall, 2, "duration of a step, as a multiple of the median") \
    X(copy_bound, 0.15, "share of the step in which only copies and memsets run") \
    X(slow_operators, 0.05, "share of the step that one change to the operators would save") \
    X(exposed_comm, 0.2, "share of the step in exposed communication that no culprit explains") \
    X(pipeline_bubble, 0.3, "share of the step in the pipeline's bubble") \
    X(slow_rank, 0.05, "excess time of a rank, as a share of its peers' time outside communication") \
    X(slow_caller, 0.09, "excess time between a rank's Flight Recorder calls, as a share of its peers'") \
    X(stage_imbalance, 0.075, "excess compute of a stage, as a share of the median stage's") \
    X(uneven_data, 0.035, "deviation of the replicas' compute within a step, as a share of that compute") \
    X(random_pauses, 0.07, "length of one pause, as a share of the time outside communication") \
    X(slow_link, 0.25, "excess transfer time of a group, as a share of comparable groups'") \
    X(noise, 4.5, "standard errors by which an excess must stand out")

/* Input pipelines: as MindSpore's own analyser has them, so that the two agree. */
#define SSC_INPUT_THRESHOLDS(X) \
    X(cpu_high, 75, "percent of a core above which each worker of a MindData op is busy") \
    X(cpu_low, 20, "percent of a core below which each worker of a MindData op is idle") \
    X(device_starved, 60, "percent of the time that the queue before the device is empty") \
    X(leaf_queue_low, 50, "percent full below which a reader's queue is low") \
    X(slow_consumer, 50, "percentage points by which an op's queue is emptier than its input's") \
    X(input_queue_low, 10, "percent full below which an idle op's input starves it") \
    X(input_queue_gap, 50, "percentage points by which that input is emptier than its own queue") \
    X(host_queue_empty, 30, "percent of batches that find the host queue empty")

/* System load: the defaults of SageMaker Debugger's rules of the same names, which users know. */
#define SSC_SYSTEM_THRESHOLDS(X) \
    X(patience, 1000, "samples of a GPU, or snapshots of a node, that a rule on load must exceed") \
    X(window, 500, "number of recent samples that low_gpu_utilization and batch_size use") \
    X(low_gpu_utilization, 70, "95th percentile of a GPU's utilization, in percent") \
    X(gpu_dips, 10, "5th percentile of an otherwise busy GPU's utilization, in percent") \
    X(small_batch_cpu, 70, "95th percentile of CPU utilization for batch_size, in percent") \
    X(small_batch_gpu, 70, "95th percentile of GPU utilization for batch_size, in percent") \
    X(small_batch_gpu_memory, 70, "95th percentile of GPU memory use for batch_size, in percent") \
    X(cpu_bottleneck, 0.5, "share of a node's snapshots with an idle GPU and a busy core") \
    X(io_bottleneck, 0.5, "share of a node's snapshots with an idle GPU and a core in I/O wait") \
    X(idle_gpu, 10, "use under which a GPU is idle, in percent") \
    X(busy_core, 90, "use over which a core is busy, in percent") \
    X(waiting_core, 50, "I/O wait over which a core waits, in percent") \
    X(gpu_memory_increase, 5, "points by which the moving mean of GPU memory rises in one sample") \
    X(gpu_memory_window, 10, "samples in that mean") \
    X(load_balancing, 0.2, "distance between two GPUs' histograms of use") \
    X(step_outlier, 3, "standard deviations over the mean that make a step an outlier") \
    X(step_outlier_count, 10, "outliers that one worker may have in one phase") \
    X(step_outlier_steps, 100, "steps that a phase must exceed to be judged") \
    X(max_initialization_time, 20, "minutes from the first sample to the first step") \
    X(dataloader_min, 0.7, "fewest data-loader processes for each core of a node") \
    X(dataloader_max, 2, "most data-loader processes for each core of a node")

/* Runtime metrics: beyond what a job does that has finished compiling. */
#define SSC_METRIC_THRESHOLDS(X) \
    X(compile_too_frequent, 0.5, "compiles for each step") \
    X(compile_warm_up_steps, 10, "steps in which compiling is expected") \
    X(transfer_too_frequent, 0.5, "copies from the device to the host, for each step") \
    X(compile_too_slow, 300, "seconds that one compile takes") \
    X(execute_too_slow, 30, "seconds that one execution takes") \
    X(op_not_lowered, 0, "calls of operators that ran on the CPU") \
    X(device_memory_pressure, 0.1, "times per step that the runtime frees device memory") \
    X(recompiling, 0.1, "compiles for each step, in a stretch after the warm-up") \
    X(recompiling_compiles, 3, "compiles in such a stretch") \
    X(worker_differs, 0.25, "excess of a worker's metric, as a share of the median worker's") \
    X(metric_regression, 0.5, "rise of a metric, as a share of a baseline of one report") \
    X(metric_regression_deviations, 2, "standard deviations over the mean of several reports")

/* Memory: healthy snapshots have up to a fifth stuck. */
#define SSC_MEMORY_THRESHOLDS(X) \
    X(memory_leak, 65536, "bytes leaked per step; less counts if it is a thousandth of the peak") \
    X(memory_fragmented, 0.3, "share of the reserved memory that is free inside segments in use")

/* Replay: a gain is worth telling from about a twentieth of the step, so the error must be less. */
#define SSC_REPLAY_THRESHOLDS(X) \
    X(replay_error, 0.05, "replay error, as a share of the step, above which nothing is predicted") \
    X(replay_unmatched, 0.05, "share of a rank's time in unmatched communication that withholds predictions")

/* Comparing runs: chance passes it once in a hundred. */
#define SSC_DIFF_THRESHOLDS(X) \
    X(diff_noise, 2.58, "standard errors that a change must pass, widened where steps are few")

#define SSC_THRESHOLDS(X) \
    SSC_STEP_THRESHOLDS(X) SSC_INPUT_THRESHOLDS(X) SSC_SYSTEM_THRESHOLDS(X) \
    SSC_METRIC_THRESHOLDS(X) SSC_MEMORY_THRESHOLDS(X) SSC_REPLAY_THRESHOLDS(X) SSC_DIFF_THRESHOLDS(X)

#define SSC_THRESHOLD_FIELD(name, usual, meaning) double name;
#define SSC_THRESHOLD_NUMBER(name, usual, meaning) SSC_THRESHOLD_##name,
enum { SSC_THRESHOLDS(SSC_THRESHOLD_NUMBER) SSC_THRESHOLD_COUNT };

typedef union {
    struct { SSC_THRESHOLDS(SSC_THRESHOLD_FIELD) };
    double all[SSC_THRESHOLD_COUNT];
} ssc_thresholds;
// clang-format on

extern const ssc_thresholds ssc_usual_thresholds;
extern const char *const ssc_threshold_names[SSC_THRESHOLD_COUNT];

#endif
