/* The tables of a run's steps, kernels and communication. */
#include "table/declare.h"

static const ssc_column run[] = {
    TEXT("format", "what wrote the profiles"),
    INTEGER("ranks", "ranks that were read"),
    INTEGER("world_size", "ranks in the job"),
    INTEGER("hosts", "distinct host names"),
    TEXT("device", "the first rank's device"),
    TEXT("layout", "sizes of the known axes, as in dp=2,tp=4"),
    INTEGER("steps", "the most steps that one rank recorded; null if none are marked"),
    TEXT("step_origin", "what marks the steps"),
};

static const ssc_column ranks[] = {
    INTEGER("rank", "global rank"),
    TEXT("host", "host name"),
    TEXT("device", "device name"),
    INTEGER("dp", "data-parallel coordinate"),
    INTEGER("tp", "tensor-parallel coordinate"),
    INTEGER("pp", "pipeline stage"),
    INTEGER("cp", "context-parallel coordinate"),
    INTEGER("ep", "expert-parallel coordinate"),
    TIME("clock_offset", "its clock minus the lowest rank's, at clock_time_ns"),
    TIME("clock_error", "how far that offset may be off"),
    TEXT("source", "the file or files that it was read from"),
    TIME("clock_time",
         "after its first marker began: the middle of its steps, or of its collectives"),
    REAL("clock_drift_ppm", "how fast the offset grows, in microseconds a second"),
};

static const ssc_column steps[] = {
    INTEGER("rank", "global rank"),
    INTEGER("step", "aligned step, from 0; null unless every rank recorded it"),
    INTEGER("local_step", "the number in the profile; its position where it has none"),
    TEXT("phase", "train, eval, predict or global"),
    TEXT("status", "ok, incomplete (parts unknown) or stub (cut short by the profiler)"),
    TEXT("remark", "warmup or outlier, against the rank's other steps"),
    TIME("host", "length of the marker on the host"),
    TIME("duration", "length of the window; the sum of the next eleven"),
    TIME("compute", "compute runs"),
    TIME("dp_wait", "data-parallel communication runs, and no compute"),
    TIME("tp_wait", "the same for tensor parallelism"),
    TIME("pp_wait", "the same for pipeline parallelism"),
    TIME("cp_wait", "the same for context parallelism"),
    TIME("ep_wait", "the same for expert parallelism"),
    TIME("other_comm", "the same where the axis is unknown"),
    TIME("copy", "only a copy or fill runs"),
    TIME("input_wait", "nothing runs, and the host is seen to wait for input"),
    TIME("compile", "nothing runs, and the host compiles"),
    TIME("idle", "none of the above"),
    TIME("hidden_comm", "communication under compute; not in the sum"),
    INTEGER("usual", "1 if findings, gains and comparisons rest on it, else 0"),
};

static const ssc_column alignment[] = {
    INTEGER("rank", "global rank"),
    TEXT("method", "overlap or number"),
    TEXT("status", "ok, no_steps, host_without_steps, no_overlap or empty_intersection"),
    INTEGER("chief", "the rank that the others were aligned against"),
    INTEGER("first_index", "position of aligned step 0 among the rank's steps"),
    INTEGER("num_steps", "aligned steps"),
    INTEGER("steps_dropped", "shared steps beyond --max-steps"),
};

static const ssc_column step_stats[] = {
    TEXT("name", "what --by groups by"),
    INTEGER("count", "values summarised"),
    REAL_TIME("mean", "mean"),
    TIME("min", "smallest"),
    TIME("max", "largest"),
    REAL_TIME("p50", "median"),
    REAL_TIME("p95", "95th percentile, interpolated linearly"),
    REAL_TIME("p99", "99th percentile, interpolated linearly"),
};

static const ssc_column rank_time[] = {
    INTEGER("rank", "global rank"),
    INTEGER("stage", "pipeline stage"),
    INTEGER("steps", "usual steps that the means cover"),
    TIME("duration", "mean step; the sum of the next six"),
    TIME("compute", "mean compute"),
    TIME("wait", "mean exposed communication, on all axes"),
    TIME("copy", "mean exposed copies"),
    TIME("input_wait", "mean wait for input"),
    TIME("compile", "mean compilation"),
    TIME("idle", "mean idle time"),
    TIME("hidden_comm", "mean communication under compute; not in the sum"),
    TIME("excess", "time outside communication beyond its stage's median, over aligned steps"),
};

static const ssc_column device_time[] = {
    INTEGER("rank", "global rank"),
    TIME("span", "first to last device work; the sum of the next four"),
    TIME("compute", "compute runs"),
    TIME("exposed_comm", "communication runs, and no compute"),
    TIME("exposed_copy", "only a copy or fill runs"),
    TIME("idle", "nothing runs"),
    TIME("comm", "communication runs"),
    SHARE("comm_overlap", "share of communication that is under compute"),
};

static const ssc_column kernels[] = {
    TEXT("name", "kernel, copy or fill"),
    TEXT("kind", "compute, comm or copy"),
    INTEGER("calls", "over all ranks"),
    TIME("total", "sum of durations over all ranks"),
    TIME("mean", "for one call"),
    SHARE("share", "of the sum over all rows"),
    TIME("hidden", "of communication: the part under compute"),
};

static const ssc_column operators[] = {
    TEXT("name", "host operator; null for work that has none on record"),
    TEXT("runs_on", "device: the work that it launched; host: its own time, less nested operators"),
    INTEGER("calls", "pieces of device work, or calls on the host, over all ranks"),
    TIME("total", "sum of durations over all ranks"),
    SHARE("share", "of the sum over all rows"),
};

static const ssc_column idle[] = {
    TEXT("cause", "input, compile, launch, sync, gap, and unknown or peers"),
    TIME("mean", "for one usual step of one rank; null where it cannot be seen"),
    SHARE("share", "of the step"),
    TEXT("meaning", "the cause in words"),
};

static const ssc_column launches[] = {
    INTEGER("rank", "global rank"),
    INTEGER("launches", "calls whose device work was recorded"),
    TIME("mean_call", "time in the call"),
    TIME("mean_delay", "from the call's end to the work's start; long when the host runs ahead"),
    TIME("max_delay", "the longest such delay"),
    SHARE("shorter_than_call", "share of launches that take longer than their work"),
};

static const ssc_column groups[] = {
    TEXT("name", "the communicator's name; null for communication that names none"),
    TEXT("axis", "dp, tp, pp, cp or ep"),
    TEXT("basis", "declared, inferred or unknown"),
    INTEGER("size", "members"),
    TEXT("members", "their ranks, cut short if long"),
    TEXT("description", "the framework's word for it"),
};

static const ssc_column collectives[] = {
    TEXT("group", "name of the group"),
    TEXT("axis", "its axis"),
    TEXT("op", "all_reduce, all_gather, reduce_scatter, all_to_all, send, recv, ..."),
    INTEGER("calls", "over all its ranks"),
    BYTES("bytes", "mean size of a call, as nccl-tests counts it"),
    TIME("exposed", "the part of total_ns that is in the ledger"),
    TIME("wait", "of matched calls: waiting for a later member"),
    TIME("transfer", "of matched calls: the rest"),
    RATE("algbw", "algorithm bandwidth: size over transfer time"),
    RATE("busbw", "bus bandwidth: that, scaled as nccl-tests does for the operation"),
    TIME("total", "sum of durations"),
    INTEGER("matched", "calls that were found on every member"),
};

static const ssc_column waits[] = {
    INTEGER("rank", "the rank that waits"),
    INTEGER("waits_for", "the member that arrives last"),
    TEXT("group", "name of the group"),
    TEXT("axis", "its axis"),
    TIME("wait", "exposed waiting, for one step"),
};

static const ssc_column pipeline[] = {
    INTEGER("stage", "from 0"),
    INTEGER("microbatches", "sends to the next stage in one step"),
    TIME("compute", "mean for one step"),
    TIME("bubble", "mean pp_wait_ns, plus idle_ns where waiting leaves no event"),
    SHARE("bubble_share", "of the step"),
    SHARE("ideal_share", "(stages - 1) / (microbatches + stages - 1)"),
};

const ssc_schema ssc_step_schemas[] = {
    SCHEMA(run, "The run"),
    SCHEMA(ranks, "Ranks"),
    SCHEMA(steps, "The step ledger"),
    SCHEMA(alignment, "Step alignment"),
    SCHEMA(step_stats, "Step statistics, with warm-up and unusual steps"),
    {"usual_step", "The usual step", step_stats, SSC_COUNT(step_stats), false},
    SCHEMA(rank_time, "Mean step of each rank"),
    SCHEMA(device_time, "Device time over the whole capture"),
    SCHEMA(kernels, "Device time by kernel"),
    SCHEMA(operators, "Time by operator"),
    SCHEMA(idle, "Why the device was idle"),
    SCHEMA(launches, "Launches"),
    SCHEMA(groups, "Process groups"),
    SCHEMA(collectives, "Communication by group and operation"),
    SCHEMA(waits, "Who waits for whom"),
    SCHEMA(pipeline, "Pipeline stages"),
    {0},
};
