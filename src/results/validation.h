/* The tables of measured runs, and of how well a cost model predicts them. */
#ifndef SSC_RESULTS_VALIDATION_H
#define SSC_RESULTS_VALIDATION_H

#include "table/table.h"

// clang-format off
#define ssc_validation_columns(X) \
    X(TEXT, file, "the measured file; avg for the unweighted mean of several") \
    X(TEXT, part, "total, comp, dp_wait, mp_wait, ep_wait, cp_wait or pp_wait") \
    X(INTEGER, rows, "runs that have both a time and an estimate") \
    X(INTEGER, groups, "groups that spearman, kendall, topk, pick_rank and regret are means over") \
    X(REAL, pearson, "correlation of measured and estimated; null if either is constant") \
    X(REAL, spearman, "rank correlation, with average ranks for ties") \
    X(REAL, kendall, "rank correlation, as tau-b") \
    X(SHARE, distance, "mean gap between the part's measured and estimated share of the step; " \
      "for total, the mean of each run's root sum of squares") \
    X(SHARE, mape, "mean of |estimated / measured - 1|, where measured is above 0") \
    X(REAL, scale, "the factor on the estimates that fits best, by least squares") \
    X(SHARE, mape_scaled, "mape once that factor is applied: for estimates without a unit") \
    X(REAL, topk, "how many of the fastest runs are estimated below every slower one") \
    X(REAL, pick_rank, "1 + the number of runs that beat the one with the lowest estimate") \
    X(SHARE, regret, "how much longer that run takes than the best") \
    X(SHARE, idle, "for total: the mean share of the step in no measured part; estimates have none, so it adds to the distance")
SSC_RESULT(validation);

#define ssc_validation_groups_columns(X) \
    X(TEXT, file, "the measured file") \
    X(TEXT, group, "null for the rows that name none") \
    X(INTEGER, rows, "runs that have both a time and an estimate") \
    X(REAL, spearman, "as in the table validation") \
    X(REAL, kendall, "as in the table validation") \
    X(SHARE, mape, "as in the table validation") \
    X(INTEGER, topk, "as in the table validation") \
    X(INTEGER, pick_rank, "as in the table validation") \
    X(SHARE, regret, "as in the table validation") \
    X(INTEGER, best_row, "the fastest run") \
    X(INTEGER, picked_row, "the run with the lowest estimate; among ties, the slowest")
SSC_RESULT(validation_groups);

#define ssc_validation_rows_columns(X) \
    X(TEXT, file, "the measured file; its runs come fastest first") \
    X(INTEGER, row, "among its data rows, from 1") \
    X(TEXT, layout, "the dimensions that vary in the file") \
    X(REAL_TIME, measured_ns, "measured time; a time without a unit is read as milliseconds") \
    X(REAL_TIME, estimated_ns, "the estimate, read in the same way") \
    X(SHARE, error, "estimated / measured - 1") \
    X(SHARE, distance, "root sum of squares of the gaps between the parts' shares") \
    X(REAL_TIME, idle_ns, "measured time less its parts") \
    X(TEXT, group, "the group, as the file names it")
SSC_RESULT(validation_rows);

#define ssc_validation_memory_columns(X) \
    X(TEXT, file, "the measured file") \
    X(INTEGER, rows, "runs whose peak memory is both measured and estimated") \
    X(SHARE, mape, "mean of |estimated / measured - 1| over those") \
    X(INTEGER, outcomes, "runs that are ok or oom, and of which the model says whether they fit") \
    X(SHARE, outcomes_right, "how many of those were predicted correctly; a tight fit counts as a fit") \
    X(INTEGER, missed_oom, "ran out of memory, although predicted to fit") \
    X(INTEGER, false_oom, "ran, although predicted not to fit")
SSC_RESULT(validation_memory);

#define ssc_validation_changes_columns(X) \
    X(TEXT, file, "as in the table validation") \
    X(TEXT, part, "as in the table validation") \
    X(TEXT, measure, "a column of validation that moved by 0.001 or more") \
    X(REAL, before, "the value in the earlier result") \
    X(REAL, after, "now") \
    X(TEXT, verdict, "improved or worsened")
SSC_RESULT(validation_changes);

#define ssc_measured_columns(X) \
    X(TEXT, source, "the PATH that the run was read from") \
    X(INTEGER, dp, "data-parallel size") \
    X(INTEGER, tp, "tensor-parallel size") \
    X(INTEGER, pp, "pipeline stages") \
    X(INTEGER, cp, "context-parallel size") \
    X(INTEGER, ep, "expert-parallel size") \
    X(TIME, time_ns, "mean typical step of the first stage; the sum of the next seven") \
    X(TIME, comp_ns, "compute; all parts are null if much communication has no known axis") \
    X(TIME, dp_wait_ns, "exposed data-parallel communication") \
    X(TIME, mp_wait_ns, "exposed tensor-parallel communication") \
    X(TIME, ep_wait_ns, "exposed expert-parallel communication") \
    X(TIME, cp_wait_ns, "exposed context-parallel communication") \
    X(TIME, pp_wait_ns, "exposed pipeline communication, including the bubble") \
    X(TIME, idle_ns, "all other parts of the step breakdown") \
    X(TEXT, model, "from --model") \
    X(TEXT, device, "from --device, or else the profile") \
    X(INTEGER, gpus, "devices in the job") \
    X(INTEGER, gpus_per_node, "from --gpus-per-node, or else the ranks' host names") \
    X(INTEGER, global_batch, "from --global-batch") \
    X(INTEGER, seq_len, "from --seq-len") \
    X(INTEGER, vpp, "from --vpp") \
    X(INTEGER, mbs, "from --mbs") \
    X(INTEGER, mbn, "from --mbn, or else, without --mbs, the pipeline's sends") \
    X(INTEGER, zero, "from --zero; or else 0 if gradients are all-reduced") \
    X(INTEGER, sp, "from --sp; or else 1 if TP gathers and scatters, and 0 if it all-reduces") \
    X(TEXT, recompute, "from --recompute") \
    X(INTEGER, flash, "from --flash") \
    X(TEXT, precision, "from --precision") \
    X(TEXT, variant, "from --variant") \
    X(TEXT, group, "from --group") \
    X(REAL, peak_mem_gib, "allocated on the fullest device, if the profile has memory events or a snapshot")
SSC_RESULT(measured);
// clang-format on

#endif
