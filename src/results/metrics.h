/* The tables of runtime metrics. */
#ifndef SSC_RESULTS_METRICS_H
#define SSC_RESULTS_METRICS_H

#include "table/table.h"

// clang-format off
#define ssc_metrics_columns(X) \
    X(TEXT, worker, "the reporting worker; null for a single unnamed worker") \
    X(INTEGER, report, "the worker's report, from 0") \
    X(TEXT, name, "shortened, and without its worker") \
    X(TEXT, unit, "time (in ns), bytes or number; null if the report does not say") \
    X(INTEGER, samples, "how many since the worker started or cleared its metrics") \
    X(REAL, total, "their sum") \
    X(INTEGER, new_samples, "since the worker's previous report in this table") \
    X(REAL, new_total, "their sum") \
    X(REAL, samples_per_s, "rate of the samples that the runtime kept, usually the last 1024") \
    X(REAL, total_per_s, "the sum of those, for each second") \
    X(REAL, mean, "mean of those samples; only servers give it") \
    X(REAL, stddev, "their standard deviation; only servers give it")
SSC_RESULT(metrics);

#define ssc_metric_percentiles_columns(X) \
    X(TEXT, worker, "the reporting worker; null for a single unnamed worker") \
    X(INTEGER, report, "the worker's report, from 0") \
    X(TEXT, name, "name of the metric") \
    X(TEXT, unit, "time (in ns), bytes or number; null if the report does not say") \
    X(REAL, percentile, "from 0 to 100") \
    X(REAL, value, "among the samples that the runtime kept")
SSC_RESULT(metric_percentiles);

#define ssc_counters_columns(X) \
    X(TEXT, worker, "the reporting worker; null for a single unnamed worker") \
    X(INTEGER, report, "the worker's report, from 0") \
    X(TEXT, name, "without its worker") \
    X(INTEGER, value, "since the worker started or cleared its metrics") \
    X(INTEGER, new_value, "since the worker's previous report in this table")
SSC_RESULT(counters);

#define ssc_metric_reports_columns(X) \
    X(TEXT, worker, "the reporting worker; null for a single unnamed worker") \
    X(INTEGER, report, "the worker's report, from 0") \
    X(TEXT, status, "latest (the one that is judged), earlier, or cut (unfinished, and not " \
      "judged)") \
    X(INTEGER, step, "the step in the report's heading") \
    X(INTEGER, steps, "finished so far, as the runtime counts them") \
    X(INTEGER, compiles, "compilations so far") \
    X(TIME, compile_ns, "compile time so far") \
    X(TIME, execute_ns, "execution time so far") \
    X(INTEGER, new_steps, "since the previous report; null in the first, and after a restart") \
    X(INTEGER, new_compiles, "compilations since the previous report") \
    X(TIME, new_compile_ns, "compile time since the previous report") \
    X(TIME, new_execute_ns, "execution time since the previous report") \
    X(INTEGER, new_transfers, "device-to-host copies since the previous report") \
    X(INTEGER, new_fallbacks, "operators that ran on the CPU since the previous report") \
    X(TEXT, findings, "the ids of the rules that this report breaks, with commas between") \
    X(TEXT, source, "the file that it was read from")
SSC_RESULT(metric_reports);

#define ssc_metric_differences_columns(X) \
    X(TEXT, worker, "the reporting worker; null for a single unnamed worker") \
    X(TEXT, name, "name of the metric or counter") \
    X(TEXT, statistic, "mean or samples; value for a counter") \
    X(TEXT, unit, "time (in ns), bytes or number; null if the report does not say") \
    X(REAL, value, "value in the worker's latest report") \
    X(REAL, usual, "the median over the workers")
SSC_RESULT(metric_differences);

#define ssc_metric_changes_columns(X) \
    X(TEXT, worker, "the reporting worker; null for a single unnamed worker") \
    X(TEXT, name, "name of the metric or counter") \
    X(TEXT, statistic, "samples, total or a percentile such as p50; value for a counter") \
    X(TEXT, unit, "time (in ns), bytes or number; null if the report does not say") \
    X(REAL, value, "value in the worker's latest report") \
    X(REAL, baseline, "the mean over the baseline's reports that have it") \
    X(SHARE, change, "from the baseline; null if that is 0") \
    X(REAL, limit, "the highest value that passes") \
    X(TEXT, verdict, "passed, regressed, new or gone")
SSC_RESULT(metric_changes);
// clang-format on

#endif
