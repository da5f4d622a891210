/* The tables that compare two runs. */
#ifndef SSC_RESULTS_DIFF_H
#define SSC_RESULTS_DIFF_H

#include "table/table.h"

// clang-format off
#define ssc_diff_columns(X) \
    X(TEXT, name, "step, then each of the parts that add up to it") \
    X(TIME, before_ns, "mean for one step of one rank") \
    X(TIME, after_ns, "the same for the later run") \
    X(TIME, change_ns, "after minus before") \
    X(TIME, noise_ns, "the change that step-to-step noise can explain; null with too few steps") \
    X(TEXT, verdict, "slower, faster, noise or same")
SSC_RESULT(diff);

#define ssc_diff_items_columns(X) \
    X(TEXT, kind, "kernel, operator, collective (its exposed time), module (the own work of a kind), annotation, batch (a server's comparable steps) or finding (its cost)") \
    X(TEXT, name, "for a collective: its axis and operation") \
    X(TIME, before_ns, "mean for one step of one rank; null if it is not in that run") \
    X(TIME, after_ns, "the same for the later run") \
    X(TIME, change_ns, "after minus before, where one that is not in a run counts as 0") \
    X(TIME, noise_ns, "the change that step-to-step noise can explain; null where unknown") \
    X(TEXT, verdict, "slower, faster, noise, new or vanished; what is the same has no row") \
    X(REAL, calls_before, "calls in one step of one rank") \
    X(REAL, calls_after, "the same for the later run")
SSC_RESULT(diff_items);

#define ssc_diff_metrics_columns(X) \
    X(TEXT, name, "a runtime metric or counter") \
    X(TEXT, unit, "time, bytes or number; count for a counter") \
    X(TEXT, per, "step, if both runs count their steps; else run") \
    X(REAL, before, "mean over the workers' last reports; null if it is not in that run") \
    X(REAL, after, "the same for the later run") \
    X(SHARE, change, "the change, as a share of before") \
    X(TEXT, verdict, "more, less, new or vanished; what is the same has no row")
SSC_RESULT(diff_metrics);

#define ssc_diff_memory_columns(X) \
    X(TEXT, name, "peak, of the fullest device; then each site that holds it") \
    X(BYTES, before_bytes, "live at the peak; null if it is not in that run") \
    X(BYTES, after_bytes, "the same for the later run") \
    X(BYTES, change_bytes, "after minus before, where one that is not in a run counts as 0") \
    X(TEXT, verdict, "more, less, same, new or vanished") \
    X(TEXT, detail, "as in memory_holders") \
    X(TEXT, earlier_name, "the site's name in the earlier run, if its line moved")
SSC_RESULT(diff_memory);

#define ssc_diff_runs_columns(X) \
    X(TEXT, side, "before or after") \
    X(TEXT, path, "the path, as it was given") \
    X(TEXT, format, "the profiler that wrote the files") \
    X(INTEGER, ranks, "ranks that were read") \
    X(TEXT, layout, "sizes of the known axes") \
    X(TEXT, device, "the first rank's device") \
    X(INTEGER, steps, "the most steps that one rank recorded; null if none are marked")
SSC_RESULT(diff_runs);
// clang-format on

#endif
