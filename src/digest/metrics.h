/* Runtime metrics: what each worker reported about itself, again and again. Everything in a report
 * counts from the worker's start, or from when it last cleared its metrics. */
#ifndef SSC_DIGEST_METRICS_H
#define SSC_DIGEST_METRICS_H

#include "base/text.h"

#include <math.h>

typedef enum {
    SSC_METRIC_UNIT_UNKNOWN,
    SSC_METRIC_NUMBER,
    SSC_METRIC_TIME, /* in ns */
    SSC_METRIC_BYTES,
} ssc_metric_unit;

/* NAN for a value so large that a sum of such, or a change of unit, could overflow. */
static inline double ssc_plausible_measure(double value)
{
    return fabs(value) < 1e100 ? value : NAN;
}

/* As tables spell it; NULL if unknown. */
const char *ssc_metric_unit_name(ssc_metric_unit unit);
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

typedef struct {
    double percentile, value;
} ssc_metric_point;

/* Samples of a value. Unknown is NAN. */
typedef struct {
    const char *name;
    ssc_metric_role role;
    ssc_metric_unit unit;
    size_t percentile_count;
    double samples, total;
    /* These and the percentiles are of the latest samples only. */
    double total_per_s, samples_per_s, mean, deviation;
    double most; /* text gives only its highest percentile, which is that up to 100 samples */
} ssc_metric;

typedef struct {
    const char *name;
    ssc_metric_role role;
    int64_t value; /* or SSC_UNKNOWN */
} ssc_counter;

/* Sums by role. What a report does not mention is 0, as runtimes leave out what never happened. */
typedef struct {
    double compiles, compile_ns, executions, execute_ns, fetches, fetch_ns, fallbacks;
    double reclaims; /* of the most frequent kind */
    double longest_compile_ns, longest_execute_ns;
} ssc_vitals;

typedef struct {
    int64_t step; /* as its heading says, or SSC_UNKNOWN */
    double steps; /* finished so far, or NAN; a server's report has its client's */
    ssc_vitals vitals;
    bool is_cut;     /* the file ends inside it */
    bool is_thinned; /* one of very many, of which the lists below were dropped */

    struct {
        const ssc_metric *at;
        size_t count;
    } metrics;
    struct {
        const ssc_metric_point *at; /* the first metric's, then the second's, ... */
        size_t count;
    } percentiles;
    struct {
        const ssc_counter *at;
        size_t count;
    } counters;
} ssc_metric_report;

/* The reports of one worker in one file; at least one. */
typedef struct {
    const char *path;
    const char *worker; /* NULL if only the path can tell */
    int64_t rank;       /* or SSC_UNKNOWN */
    bool is_local;      /* the name, such as a local rank, means another worker in another file */
    bool is_server;     /* it runs what its clients send, and has no steps of its own */
    SSC_VEC(ssc_metric_report) reports;
} ssc_metric_series;

/* All zeros is none. */
typedef struct {
    const char *format; /* a literal, as users know it; NULL if there are no facts */
    SSC_VEC(ssc_metric_series) series;
} ssc_metrics_facts;

/* Adds `part`, whose memory lives as long as `arena`. */
void ssc_metrics_merge(ssc_arena *arena, ssc_metrics_facts *whole, const ssc_metrics_facts *part);

#endif
