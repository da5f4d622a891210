/* The tables of a run's steps, kernels, communication and replay. */
#ifndef SSC_RESULTS_STEPS_H
#define SSC_RESULTS_STEPS_H

#include "table/table.h"

// clang-format off
#define ssc_run_columns(X) \
    X(TEXT, format, "the profiler that wrote the files") \
    X(INTEGER, ranks, "ranks that were read") \
    X(INTEGER, world_size, "ranks in the job") \
    X(INTEGER, hosts, "distinct host names") \
    X(TEXT, device, "the first rank's device") \
    X(TEXT, layout, "sizes of the known axes, as in dp=2,tp=4") \
    X(INTEGER, steps, "the most steps that one rank recorded; null if none are marked") \
    X(TEXT, step_origin, "what marks the steps")
SSC_RESULT(run);

#define ssc_ranks_columns(X) \
    X(INTEGER, rank, "global rank") \
    X(TEXT, host, "host name") \
    X(TEXT, device, "device name") \
    X(INTEGER, dp, "data-parallel coordinate") \
    X(INTEGER, tp, "tensor-parallel coordinate") \
    X(INTEGER, pp, "pipeline stage") \
    X(INTEGER, cp, "context-parallel coordinate") \
    X(INTEGER, ep, "expert-parallel coordinate") \
    X(TIME, clock_offset_ns, "its clock minus the lowest rank's, at clock_time_ns") \
    X(TIME, clock_error_ns, "how far that offset may be off") \
    X(TEXT, source, "the file or files that it was read from") \
    X(TIME, clock_time_ns, "when the offset applies, from its first step marker: the middle of its steps or collectives") \
    X(REAL, clock_drift_ppm, "how fast the offset grows, in microseconds a second")
SSC_RESULT(ranks);

#define ssc_steps_columns(X) \
    X(INTEGER, rank, "global rank") \
    X(INTEGER, step, "aligned step, from 0; null unless every rank recorded it") \
    X(INTEGER, local_step, "the number in the profile; its position where it has none") \
    X(TEXT, phase, "train, eval, predict or global") \
    X(TEXT, status, "ok, incomplete (parts unknown) or stub (cut short by the profiler)") \
    X(TEXT, remark, "warmup or outlier, against the rank's other steps") \
    X(TIME, host_ns, "length of the marker on the host") \
    X(TIME, duration_ns, "length of the window; the sum of the next eleven") \
    X(TIME, compute_ns, "compute runs") \
    X(TIME, dp_wait_ns, "exposed data-parallel communication: it runs, and no compute does") \
    X(TIME, tp_wait_ns, "exposed tensor-parallel communication") \
    X(TIME, pp_wait_ns, "exposed pipeline communication") \
    X(TIME, cp_wait_ns, "exposed context-parallel communication") \
    X(TIME, ep_wait_ns, "exposed expert-parallel communication") \
    X(TIME, other_comm_ns, "exposed communication of unknown axis") \
    X(TIME, copy_ns, "only a copy or memset runs") \
    X(TIME, input_wait_ns, "nothing runs, and the host is seen to wait for input") \
    X(TIME, compile_ns, "nothing runs, and the host compiles") \
    X(TIME, idle_ns, "none of the above") \
    X(TIME, hidden_comm_ns, "communication that overlaps with compute; not in the sum") \
    X(INTEGER, usual, "1 for a typical step, which findings, gains and comparisons use; else 0")
SSC_RESULT(steps);

#define ssc_alignment_columns(X) \
    X(INTEGER, rank, "global rank") \
    X(TEXT, method, "overlap or number") \
    X(TEXT, status, "ok, no_steps, host_without_steps, no_overlap or empty_intersection") \
    X(INTEGER, chief, "the reference rank that the others were aligned against") \
    X(INTEGER, first_index, "position of aligned step 0 among the rank's steps") \
    X(INTEGER, num_steps, "aligned steps") \
    X(INTEGER, steps_dropped, "shared steps beyond --max-steps")
SSC_RESULT(alignment);

#define ssc_step_stats_columns(X) \
    X(TEXT, name, "what --by groups by") \
    X(INTEGER, count, "values summarised") \
    X(REAL_TIME, mean_ns, "mean") \
    X(TIME, min_ns, "smallest") \
    X(TIME, max_ns, "largest") \
    X(REAL_TIME, p50_ns, "median") \
    X(REAL_TIME, p95_ns, "95th percentile, interpolated linearly") \
    X(REAL_TIME, p99_ns, "99th percentile, interpolated linearly")
SSC_RESULT(step_stats);

#define ssc_rank_time_columns(X) \
    X(INTEGER, rank, "global rank") \
    X(INTEGER, stage, "pipeline stage") \
    X(INTEGER, steps, "typical steps that the means cover") \
    X(TIME, duration_ns, "mean step; the sum of the next six") \
    X(TIME, compute_ns, "mean compute") \
    X(TIME, wait_ns, "mean exposed communication, on all axes") \
    X(TIME, copy_ns, "mean exposed copies") \
    X(TIME, input_wait_ns, "mean wait for input") \
    X(TIME, compile_ns, "mean compilation") \
    X(TIME, idle_ns, "mean idle time") \
    X(TIME, hidden_comm_ns, "mean communication that overlaps with compute; not in the sum") \
    X(TIME, excess_ns, "time outside communication beyond its stage's median, over aligned steps")
SSC_RESULT(rank_time);

#define ssc_device_time_columns(X) \
    X(INTEGER, rank, "global rank") \
    X(TIME, span_ns, "first to last device work; the sum of the next four") \
    X(TIME, compute_ns, "compute runs") \
    X(TIME, exposed_comm_ns, "communication runs, and no compute") \
    X(TIME, exposed_copy_ns, "only a copy or memset runs") \
    X(TIME, idle_ns, "nothing runs") \
    X(TIME, comm_ns, "communication runs") \
    X(SHARE, comm_overlap, "share of communication that overlaps with compute")
SSC_RESULT(device_time);

#define ssc_kernels_columns(X) \
    X(TEXT, name, "kernel, copy or memset") \
    X(TEXT, kind, "compute, comm or copy") \
    X(INTEGER, calls, "calls over all ranks") \
    X(TIME, total_ns, "sum of durations over all ranks") \
    X(TIME, mean_ns, "mean duration of a call") \
    X(SHARE, share, "share of the sum over all rows") \
    X(TIME, hidden_ns, "for communication: the part that overlaps with compute")
SSC_RESULT(kernels);

#define ssc_operators_columns(X) \
    X(TEXT, name, "host operator; null for work that has none on record") \
    X(TEXT, runs_on, "device: the work that it launched; host: its own time, less nested " \
      "operators") \
    X(INTEGER, calls, "pieces of device work, or calls on the host, over all ranks") \
    X(TIME, total_ns, "sum of durations over all ranks") \
    X(SHARE, share, "share of the sum over all rows")
SSC_RESULT(operators);

#define ssc_idle_columns(X) \
    X(TEXT, cause, "input, compile, launch, sync, gap, and unknown or peers") \
    X(TIME, mean_ns, "for one typical step of one rank; null where it cannot be seen") \
    X(SHARE, share, "share of the step") \
    X(TEXT, meaning, "the cause in words")
SSC_RESULT(idle);

#define ssc_launches_columns(X) \
    X(INTEGER, rank, "global rank") \
    X(INTEGER, launches, "calls whose device work was recorded") \
    X(TIME, mean_call_ns, "time in the call") \
    X(TIME, mean_delay_ns, "from the call's end to the work's start; long when the host runs " \
      "ahead") \
    X(TIME, max_delay_ns, "the longest such delay") \
    X(SHARE, shorter_than_call, "share of launches that take longer than their work")
SSC_RESULT(launches);

#define ssc_groups_columns(X) \
    X(TEXT, name, "the communicator's name; null for communication that names none") \
    X(TEXT, axis, "dp, tp, pp, cp or ep") \
    X(TEXT, basis, "declared, inferred or unknown") \
    X(INTEGER, size, "members") \
    X(TEXT, members, "their ranks, truncated if long") \
    X(TEXT, description, "the framework's description of it")
SSC_RESULT(groups);

#define ssc_collectives_columns(X) \
    X(TEXT, group, "name of the group") \
    X(TEXT, axis, "the group's parallel axis") \
    X(TEXT, op, "all_reduce, all_gather, reduce_scatter, all_to_all, send, recv, ...") \
    X(INTEGER, calls, "calls over all its ranks") \
    X(BYTES, bytes, "mean size of a call, as nccl-tests counts it") \
    X(TIME, exposed_ns, "the exposed part of total_ns, which counts in the step breakdown") \
    X(TIME, wait_ns, "time that matched calls waited for a later member") \
    X(TIME, transfer_ns, "time of matched calls, excluding that wait") \
    X(RATE, algbw_bytes_per_s, "algorithm bandwidth: size over transfer time") \
    X(RATE, busbw_bytes_per_s, "bus bandwidth: that, scaled as nccl-tests does for the operation") \
    X(TIME, total_ns, "sum of durations") \
    X(INTEGER, matched, "calls that were found on every member")
SSC_RESULT(collectives);

#define ssc_waits_columns(X) \
    X(INTEGER, rank, "the rank that waits") \
    X(INTEGER, waits_for, "the member that arrives last") \
    X(TEXT, group, "name of the group") \
    X(TEXT, axis, "the group's parallel axis") \
    X(TIME, wait_ns, "exposed waiting, for one step")
SSC_RESULT(waits);

#define ssc_pipeline_columns(X) \
    X(INTEGER, stage, "from 0") \
    X(INTEGER, microbatches, "sends to the next stage in one step") \
    X(TIME, compute_ns, "mean for one step") \
    X(TIME, bubble_ns, "mean pp_wait_ns, plus idle_ns where waiting leaves no event") \
    X(SHARE, bubble_share, "share of the step") \
    X(SHARE, ideal_share, "(stages - 1) / (microbatches + stages - 1)")
SSC_RESULT(pipeline);

#define ssc_what_if_columns(X) \
    X(TEXT, scenario, "measured, replayed, balanced, \"fix\" and a finding's subject, or " \
      "requested") \
    X(TIME, step_ns, "the mean step; null where the prediction is withheld") \
    X(TIME, gain_ns, "what the change saves in each step, against the replay without it") \
    X(SHARE, gain_share, "the gain as a share of the replayed step") \
    X(TEXT, change, "what the scenario assumes, in words") \
    X(TEXT, finding, "the id of the finding that is fixed alone") \
    X(INTEGER, rank, "that finding's rank") \
    X(INTEGER, stage, "that finding's pipeline stage") \
    X(INTEGER, steps, "how many steps were replayed") \
    X(SHARE, replay_error, "how far the replayed step is from the measured one; the same in " \
      "each row") \
    X(TEXT, withheld, "why there are no predictions; null if there are")
SSC_RESULT(what_if);

#define ssc_critical_path_columns(X) \
    X(INTEGER, rank, "whose work it is; of a transfer, the member that came last") \
    X(INTEGER, stage, "that rank's pipeline stage") \
    X(TEXT, part, "compute, copy, input, host or transfer") \
    X(TEXT, axis, "parallel axis, for a transfer") \
    X(TIME, time_ns, "time on the critical path in the mean step") \
    X(SHARE, share, "share of the critical path")
SSC_RESULT(critical_path);

#define ssc_critical_kernels_columns(X) \
    X(TEXT, name, "a compute kernel; without a device, an operator") \
    X(TIME, time_ns, "time on the critical path in the mean step") \
    X(SHARE, share, "share of the critical path")
SSC_RESULT(critical_kernels);
// clang-format on

/* A step's length, and then the parts that add up to it, as columns of the table `steps`. */
typedef struct {
    const char *name;
    size_t column;
} ssc_step_part;
enum { SSC_STEP_PART_COUNT = 12 };
extern const ssc_step_part ssc_step_parts[SSC_STEP_PART_COUNT];

#endif
