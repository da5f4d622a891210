/* The analyses of runtime metrics, and what they share. */
#ifndef SSC_ANALYSIS_METRICS_H
#define SSC_ANALYSIS_METRICS_H

#include "analysis/analysis.h"

/* ---- Workers ---- */

typedef struct {
    const char *name; /* NULL if it is the only one that nothing names */
    int64_t rank;     /* or SSC_UNKNOWN */
    bool is_server;
    SSC_VEC(const ssc_metric_series *) series; /* in the files' order */
    const ssc_metric_report *latest;           /* the one that is judged */
    double steps;                              /* by then; a server borrows its clients'; or NAN */
} ssc_worker;
typedef SSC_VEC(ssc_worker) ssc_workers;

/* In the order of their names. */
ssc_workers ssc_gather_workers(ssc_analysis *analysis);
/* The last whole report, or else the last. */
const ssc_metric_report *ssc_latest_report(const ssc_metric_series *series);
/* For messages. */
const char *ssc_say_worker(const ssc_worker *worker);

/* ---- Growth ---- */

/* `before` may be NULL. */
bool ssc_report_continues(const ssc_metric_report *before, const ssc_metric_report *report);

/* ---- A report as a flat list ---- */

typedef enum { SSC_SAMPLES, SSC_TOTAL, SSC_PERCENTILE, SSC_COUNTER_VALUE } ssc_statistic;

typedef struct {
    const char *name, *statistic_name;
    ssc_statistic statistic;
    ssc_metric_role role;
    ssc_metric_unit unit;
    double value;             /* known */
    const ssc_metric *metric; /* NULL for a counter */
} ssc_figure;
typedef SSC_VEC(ssc_figure) ssc_figures;

ssc_figures ssc_flatten_report(ssc_arena *arena, const ssc_metric_report *report);
/* Tells figures apart: "ExecuteTime.p50". */
const char *ssc_figure_key(ssc_arena *arena, const ssc_figure *figure);

/* ---- Rules about one report ---- */

enum { SSC_METRIC_RULE_COUNT = 6 };

typedef struct {
    double most[SSC_METRIC_RULE_COUNT], warm_up_steps;
} ssc_metric_limits;

ssc_metric_limits ssc_metric_limits_of(const ssc_analysis *analysis);
/* A bit for each rule that it breaks. */
unsigned ssc_broken_rules(const ssc_metric_limits *limits, const ssc_metric_report *report,
                          double steps);
/* Their ids, with commas between; NULL for none. */
const char *ssc_name_rules(ssc_arena *arena, unsigned broken);

/* ---- The analyses ---- */

void ssc_list_metrics(ssc_analysis *analysis, const ssc_workers *workers);
void ssc_list_reports(ssc_analysis *analysis, const ssc_workers *workers);
void ssc_apply_metric_rules(ssc_analysis *analysis, const ssc_workers *workers);
void ssc_find_recompiling(ssc_analysis *analysis, const ssc_workers *workers);
void ssc_find_differing_workers(ssc_analysis *analysis, const ssc_workers *workers);

/* A finding that `count` workers share, of which `worst` stands for all. */
ssc_finding *ssc_add_worker_finding(ssc_analysis *analysis, ssc_finding_id id, double cost_ns,
                                    const ssc_worker *worst, size_t count);
/* "rank3", or "rank3, the worst of 8 workers,". */
const char *ssc_say_worst(ssc_arena *arena, const ssc_worker *worst, size_t count);

/* ---- Against a baseline ---- */

typedef struct {
    const char *pattern; /* for a name, or a figure's key */
    double share;        /* over the baseline's mean that passes; may be INFINITY */
} ssc_tolerance;

typedef struct {
    ssc_workers workers;
    SSC_VEC(ssc_tolerance) tolerances; /* the last that matches holds */
} ssc_baseline;

void ssc_compare_with_baseline(ssc_analysis *analysis, const ssc_baseline *baseline);

#endif
