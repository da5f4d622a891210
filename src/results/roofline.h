/* The tables of how well the device is used, and of a server's steps. */
#ifndef SSC_RESULTS_ROOFLINE_H
#define SSC_RESULTS_ROOFLINE_H

#include "table/table.h"

// clang-format off
#define ssc_mfu_columns(X) \
    X(TEXT, device, "the device whose peak rates are used; null if they are unknown") \
    X(TEXT, basis, "source of the FLOP count: shapes, compiler or model; null without any") \
    X(TEXT, dtype, "the data type with the most matmul time") \
    X(SHARE, mfu, "forward and backward FLOPs over what the peak allows in a step; null unless nearly all are known") \
    X(SHARE, hfu, "hardware FLOPs utilization: MFU including recomputation") \
    X(SHARE, least_mfu, "MFU from the FLOPs that are known") \
    X(TIME, step_ns, "duration of a typical step") \
    X(FLOPS, flops, "forward and backward, in that step on one rank") \
    X(FLOP_RATE, flops_per_s, "the step's FLOPs divided by step_ns") \
    X(FLOP_RATE, peak_flops_per_s, "dense, for the step's mix of types") \
    X(RATE, peak_bytes_per_s, "the device's memory bandwidth") \
    X(SHARE, costed_share, "share of launched compute time whose FLOPs or bytes are known") \
    X(TEXT, hint, "what to record or pass for more detail")
SSC_RESULT(mfu);

#define ssc_peak_account_columns(X) \
    X(TEXT, part, "useful, below_peak, uncounted, recompute, not_matrix, wait or idle") \
    X(TIME, step_ns, "time in a typical step of one rank; the parts add up to the step") \
    X(SHARE, share, "share of the step, and so of the device's peak") \
    X(TEXT, meaning, "the part, in words")
SSC_RESULT(peak_account);

#define ssc_roofline_columns(X) \
    X(TEXT, operator, "the outermost that has a formula, or else the innermost; of XLA, its category") \
    X(TEXT, shapes, "shapes of its tensors; for XLA, of its result") \
    X(TEXT, dtype, "the data type in which it computes") \
    X(INTEGER, calls, "calls that did any work; null without a FLOP formula") \
    X(TIME, total_ns, "time of all work under it, over the whole capture and all ranks") \
    X(FLOPS, flops, "total FLOPs of a matrix operator, with causal attention halved, or XLA's count") \
    X(BYTES, bytes, "total bytes, counting each input and output once") \
    X(TIME, least_ns, "total roofline time: the larger of FLOPs / peak and bytes / bandwidth") \
    X(TEXT, bound, "which of the two that is: compute or memory; cache if it beat the bandwidth, and has no roofline time") \
    X(SHARE, efficiency, "least_ns over total_ns") \
    X(TIME, step_ns, "its time in a typical step of one rank") \
    X(TIME, excess_ns, "the part of step_ns above the roofline time") \
    X(TIME, gain_ns, "what the job's step would gain without the excess, by replay") \
    X(TEXT, where, "the code that has most of its time")
SSC_RESULT(roofline);

#define ssc_serving_steps_columns(X) \
    X(INTEGER, rank, "global rank") \
    X(INTEGER, step, "counts the rank's steps, as local_step of the table steps does") \
    X(TEXT, kind, "prefill, decode or mixed") \
    X(INTEGER, requests, "requests in its batch") \
    X(INTEGER, tokens, "tokens that it computes") \
    X(TIME, duration_ns, "length") \
    X(TEXT, status, "as in steps")
SSC_RESULT(serving_steps);

#define ssc_serving_columns(X) \
    X(TEXT, kind, "prefill, decode or mixed") \
    X(INTEGER, steps, "steps of that kind, over all ranks") \
    X(TIME, p50_ns, "median length") \
    X(TIME, p99_ns, "99th percentile") \
    X(REAL, requests, "mean in a step") \
    X(REAL, tokens, "mean tokens in a step") \
    X(REAL, tokens_per_s, "throughput of one rank while such steps run") \
    X(SHARE, share, "share of the time in all steps")
SSC_RESULT(serving);
// clang-format on

#endif
