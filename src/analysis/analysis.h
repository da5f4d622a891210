/* Analyses turn a joined job into tables and findings. They never print. A new one is one file and
 * one row in registry.c. */
#ifndef SSC_ANALYSIS_H
#define SSC_ANALYSIS_H

#include "analysis/finding.h"
#include "analysis/thresholds.h"
#include "base/stats.h"
#include "join/job.h"
#include "results/tables.h"

typedef enum {
    SSC_BY_PART,
    SSC_BY_PHASE,
    SSC_BY_OP,
    SSC_BY_PROCESS,
    SSC_BY_RANK,
    SSC_BY_HOST
} ssc_by;

/* A rank's mean over its usual steps. All NAN if it has none. */
typedef struct {
    int64_t step_count;
    double duration_ns, compute_ns, wait_ns, copy_ns, input_ns, compile_ns, idle_ns, hidden_comm_ns;
    double wait_by_axis_ns[SSC_AXIS_COUNT];
    double idle_by_cause_ns[SSC_IDLE_CAUSE_COUNT];
    double excess_ns; /* over its peers, outside communication; NAN if it has none */
} ssc_mean_step;

typedef struct ssc_peers ssc_peers;

struct ssc_analysis {
    ssc_arena *arena;
    ssc_job *job;
    ssc_by by;
    const ssc_thresholds *thresholds;
    ssc_tables *tables;

    ssc_mean_step *means;      /* for each rank */
    ssc_mean_step mean;        /* over the usual steps of all ranks */
    ssc_peers *peers;          /* NULL where ranks cannot be compared */
    struct ssc_replay *replay; /* NULL where the steps cannot be replayed */
    SSC_VEC(ssc_finding) findings;
};

/* Of an empty job, with empty tables. */
ssc_analysis *ssc_analysis_new(ssc_arena *arena, const ssc_settings *settings,
                               const ssc_thresholds *thresholds, ssc_by by);
/* Makes findings, and fills the tables about the job. */
void ssc_analyse(ssc_analysis *analysis);
/* Last of all: fills the tables of findings, diagnostics, thresholds and columns. */
void ssc_conclude(ssc_analysis *analysis);

/* How many steps a rank's totals are spread over. */
static inline double ssc_recorded_steps(const ssc_rank *rank)
{
    return (double)rank->real_step_count;
}

/* The job's waits that take more than `least_ns` of a step. */
typedef SSC_VEC(ssc_wait) ssc_waits;
ssc_waits ssc_waits_over(const ssc_analysis *analysis, ssc_arena *arena, double least_ns);

static inline int64_t ssc_stage_of(const ssc_rank *rank)
{
    return rank->coordinate[SSC_AXIS_PP];
}

/* The registry's rows. */
void ssc_average_steps(ssc_analysis *analysis);
void ssc_list_ranks(ssc_analysis *analysis);
void ssc_list_steps(ssc_analysis *analysis);
void ssc_summarise_steps(ssc_analysis *analysis);
void ssc_list_kernels(ssc_analysis *analysis);
void ssc_list_call_paths(ssc_analysis *analysis);
void ssc_list_idle_causes(ssc_analysis *analysis);
void ssc_list_collectives(ssc_analysis *analysis);
void ssc_list_waits(ssc_analysis *analysis);
void ssc_find_input_bound(ssc_analysis *analysis);
void ssc_compare_peers(ssc_analysis *analysis);
void ssc_warn_of_unseen_waits(ssc_analysis *analysis);
void ssc_find_culprits(ssc_analysis *analysis);
void ssc_find_uneven_data(ssc_analysis *analysis);
void ssc_report_culprits(ssc_analysis *analysis);
void ssc_find_stage_imbalance(ssc_analysis *analysis);
void ssc_find_slow_links(ssc_analysis *analysis);
void ssc_find_random_pauses(ssc_analysis *analysis);
void ssc_measure_pipeline(ssc_analysis *analysis);
void ssc_find_launch_bound(ssc_analysis *analysis);
void ssc_find_copy_bound(ssc_analysis *analysis);
void ssc_find_exposed_comm(ssc_analysis *analysis);
void ssc_list_rank_times(ssc_analysis *analysis);
void ssc_replay_steps(ssc_analysis *analysis);
void ssc_word_findings(ssc_analysis *analysis);
void ssc_describe_run(ssc_analysis *analysis);
void ssc_analyse_input(ssc_analysis *analysis);
void ssc_analyse_system(ssc_analysis *analysis);
void ssc_analyse_metrics(ssc_analysis *analysis);

#endif
