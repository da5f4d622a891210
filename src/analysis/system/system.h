/* What the analyses of system load share. The method is in docs/system.md. */
#ifndef SSC_ANALYSIS_SYSTEM_H
#define SSC_ANALYSIS_SYSTEM_H

#include "analysis/analysis.h"

/* All intervals of one name. */
typedef struct {
    const char *name;
    ssc_timeset time;
} ssc_job_phase;

typedef struct {
    ssc_analysis *analysis;
    const ssc_system_facts *facts;
    ssc_arena *scratch;
    int64_t origin_ns; /* what the tables' times count from */

    SSC_VEC(ssc_job_phase) phases; /* in order of first appearance */
    ssc_load_sample_list samples;  /* room for one series at a time */
} ssc_system;

static inline int64_t ssc_since_origin(const ssc_system *system, int64_t time_ns)
{
    return time_ns - system->origin_ns;
}

/* The series' samples in order of time, valid until the next call. */
static inline const ssc_load_sample_list *ssc_samples_of(ssc_system *system,
                                                         const ssc_load_series *series)
{
    ssc_series_in_order(system->scratch, series, &system->samples);
    return &system->samples;
}

/* One for each core or GPU; there may be none. */
ssc_series_range ssc_series_measuring(const ssc_series_range *node, ssc_load_measure measure);
/* SSC_UNKNOWN where the samples do not name them. */
int64_t ssc_count_devices(const ssc_series_range *node, ssc_load_measure measure);
/* "algo-1/gpu0". */
const char *ssc_say_device(const ssc_system *system, const ssc_load_series *series);

/* ---- Snapshots: the samples that one node took together ---- */

typedef struct {
    int64_t start_ns;
    double cpu_sum;
    uint32_t core_count;
    bool has_idle_gpu, has_busy_core, has_waiting_core;
} ssc_snapshot;
typedef SSC_VEC(ssc_snapshot) ssc_snapshots;

ssc_snapshots ssc_take_snapshots(ssc_system *system, ssc_arena *arena,
                                 const ssc_series_range *node);

/* ---- Rules ---- */

/* What a rule made of one GPU, node or worker. */
typedef struct {
    const char *subject;
    int64_t sample_count;
    double value, threshold; /* the value is NAN if there were too few samples */

    /* Set if the rule fires, and only then. */
    const char *evidence;
    const char *cause; /* or NULL */
    int64_t rank;      /* or SSC_UNKNOWN */
    double cost_ns;    /* or NAN */
} ssc_rule_verdict;
typedef SSC_VEC(ssc_rule_verdict) ssc_rule_verdicts;

typedef struct {
    ssc_finding_id id;
    const char *of_one;  /* completes "algo-1/gpu0 ..." */
    const char *of_many; /* completes "12 ..." */
    const char *advice;
} ssc_system_rule;

/* Starts a verdict without a value, for the caller to fill before adding another. */
ssc_rule_verdict *ssc_add_verdict(ssc_system *system, ssc_rule_verdicts *verdicts,
                                  const char *subject, size_t sample_count, double threshold);
/* Whether the rules on load may judge by so many samples. */
bool ssc_outlasts_patience(const ssc_system *system, size_t sample_count);
/* Lists all verdicts, and makes findings of those that fire. */
void ssc_report_verdicts(ssc_system *system, const ssc_system_rule *rule,
                         const ssc_rule_verdicts *verdicts);

/* ---- The analyses, in order ---- */

void ssc_find_job_phases(ssc_system *system);
void ssc_summarise_load(ssc_system *system);
void ssc_list_load_history(ssc_system *system);
void ssc_add_up_framework_events(ssc_system *system);
void ssc_summarise_loader_events(ssc_system *system);
void ssc_judge_load(ssc_system *system);
void ssc_judge_load_balance(ssc_system *system);
void ssc_judge_step_outliers(ssc_system *system);
void ssc_judge_initialization(ssc_system *system);
void ssc_judge_loader_processes(ssc_system *system);
void ssc_list_subject_history(ssc_system *system);

#endif
