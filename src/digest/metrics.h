/* Runtime metrics: what each worker reported about itself, again and again. Everything in a report
 * counts from the worker's start, or from when it last cleared its metrics. */
#ifndef SSC_DIGEST_METRICS_H
#define SSC_DIGEST_METRICS_H

#include "base/schema.h"
#include "base/text.h"

typedef enum {
    SSC_METRIC_UNIT_UNKNOWN,
    SSC_METRIC_NUMBER,
    SSC_METRIC_TIME, /* in ns */
    SSC_METRIC_BYTES,
} ssc_metric_unit;
static const char *const ssc_metric_units[] = {NULL, "number", "time", "bytes"};

/* NAN for a value so large that a sum of such, or a change of unit, could overflow. */
static inline double ssc_plausible_measure(double value)
{
    return fabs(value) < 1e100 ? value : NAN;
}

ssc_metric_unit ssc_metric_unit_named(const char *name);
/* "454 ms", "26.6 MB", "1871"; "-" for NAN. */
const char *ssc_say_measure(ssc_arena *arena, double value, ssc_metric_unit unit);
/* For machines: fifteen digits at most, whatever the locale. */
const char *ssc_spell_measure(ssc_arena *arena, double value);

/* What a metric or a counter tells about the job. */
typedef enum {
    SSC_TELLS_NOTHING,
    SSC_TELLS_STEPS,
    SSC_TELLS_COMPILE,
    SSC_TELLS_EXECUTE,
    SSC_TELLS_FETCH,       /* a copy from the device to the host */
    SSC_TELLS_FALLBACK,    /* an operator that ran on the host, for want of a lowering */
    SSC_TELLS_SCALAR_READ, /* counted as such an operator, but no lowering could help it */
    SSC_TELLS_RECLAIM,     /* the runtime had to make room in device memory */
} ssc_metric_role;
static const char *const ssc_metric_roles[] = {NULL,    "steps",    "compile",     "execute",
                                               "fetch", "fallback", "scalar_read", "reclaim"};

// clang-format off
#define ssc_metric_point_columns(X) \
    X(REAL, percentile, "", SSC_NEVER_NULL) \
    X(REAL, value, "")
SSC_TABLE(metric_point);

/* Samples of a value. */
#define ssc_metric_columns(X) \
    X(TEXT, name, "", SSC_NEVER_NULL) \
    X(WORD(ssc_metric_role, ssc_metric_roles), role, "") \
    X(WORD(ssc_metric_unit, ssc_metric_units), unit, "") \
    X(UP_TO(size_t, INT32_MAX), percentile_count, "") \
    X(REAL, samples, "") \
    X(REAL, total, "") \
    X(REAL, total_per_s, "of the latest samples only, like the rest and the percentiles") \
    X(REAL, samples_per_s, "") \
    X(REAL, mean, "") \
    X(REAL, deviation, "") \
    X(REAL, most, "text gives only its highest percentile, which is that up to 100 samples")
SSC_TABLE(metric);

#define ssc_counter_columns(X) \
    X(TEXT, name, "", SSC_NEVER_NULL) \
    X(WORD(ssc_metric_role, ssc_metric_roles), role, "") \
    X(INTEGER, value, "")
SSC_TABLE(counter);

/* Sums by role. What a report does not mention is 0, as runtimes leave out what never happened. */
#define ssc_vitals_columns(X) \
    X(REAL, compiles, "") \
    X(REAL, compile_ns, "") \
    X(REAL, executions, "") \
    X(REAL, execute_ns, "") \
    X(REAL, fetches, "") \
    X(REAL, fetch_ns, "") \
    X(REAL, fallbacks, "") \
    X(REAL, reclaims, "of the most frequent kind") \
    X(REAL, longest_compile_ns, "") \
    X(REAL, longest_execute_ns, "")
SSC_TABLE(vitals);

#define ssc_metric_report_columns(X) \
    X(INTEGER, step, "as its heading says", SSC_NOT_NEGATIVE) \
    X(REAL, steps, "finished so far; a server's report has its client's") \
    X(PART(vitals), vitals, "") \
    X(FLAG, is_cut, "the file ends inside it") \
    X(FLAG, is_thinned, "one of very many, of which the lists were dropped") \
    X(VIEW(metric), metrics, "") \
    X(VIEW(metric_point), percentiles, "the first metric's, then the second's, and so on") \
    X(VIEW(counter), counters, "")
SSC_TABLE(metric_report);

/* The reports of one worker in one file. */
#define ssc_metric_series_columns(X) \
    X(TEXT, path, "", SSC_NEVER_NULL) \
    X(TEXT, worker, "null if only the path can tell") \
    X(INTEGER, rank, "", SSC_NOT_NEGATIVE) \
    X(FLAG, is_local, "the name, such as a local rank, means another worker in another file") \
    X(FLAG, is_server, "it runs what its clients send, and has no steps of its own") \
    X(LIST(metric_report), reports, "", SSC_NEVER_NULL)
SSC_TABLE(metric_series);

#define ssc_metrics_facts_columns(X) \
    X(TEXT, format, "as users know it; null if there are no facts") \
    X(LIST(metric_series), series, "")
SSC_TABLE(metrics_facts);
// clang-format on

#endif
