/* Analyses turn a joined job into tables and findings. They never print. A new one is one file and
 * one row in the list below. */
#ifndef SSC_ANALYSIS_H
#define SSC_ANALYSIS_H

#include "analysis/finding.h"
#include "analysis/thresholds.h"
#include "base/stats.h"
#include "join/job.h"
#include "planner/cost/device.h"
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

/* What the user said of the job. All may be left out. */
typedef struct {
    const ssc_device *device;
    double training_flops;  /* of one step on all ranks, by the planner's count */
    ssc_dtype dtype;        /* of those */
    int64_t capacity_bytes; /* of a device; or 0 */
    bool shows_operators;   /* the command does */
} ssc_stated_job;

typedef struct ssc_peers ssc_peers;

struct ssc_analysis {
    ssc_arena *arena;
    ssc_job *job;
    ssc_by by;
    const ssc_thresholds *thresholds;
    ssc_tables *tables;
    ssc_stated_job stated;

    ssc_mean_step *means;          /* for each rank */
    ssc_mean_step mean;            /* over the usual steps of all ranks */
    ssc_code code;                 /* of all ranks; without work if it is unknown */
    const ssc_code **code_of_rank; /* see ssc_code_of() */
    double code_step_count;        /* how many steps its usual sums are over */
    double host_code_ns; /* of the mean step: idle time in long gaps that is some code's doing */
    const ssc_device *device;     /* NULL if its peaks are unknown */
    ssc_peers *peers;             /* NULL where ranks cannot be compared */
    struct ssc_replay *replay;    /* NULL where the steps cannot be replayed */
    const ssc_allocator *fullest; /* NULL if memory is not recorded */
    SSC_VEC(ssc_finding) findings;
};

/* Of an empty job, with empty tables. */
ssc_analysis *ssc_analysis_new(ssc_arena *arena, const ssc_settings *settings,
                               const ssc_thresholds *thresholds, ssc_by by);
/* Makes findings, and fills the tables about the job. */
void ssc_analyse(ssc_analysis *analysis);
/* Last of all: fills the tables of findings, diagnostics, thresholds and columns. */
void ssc_conclude(ssc_analysis *analysis);

/* Adds it to the table `groups`. */
void ssc_list_group(ssc_analysis *analysis, const ssc_group *group);

/* One rank's own, for the few that are looked into. It stays unpacked. */
const ssc_code *ssc_code_of(const ssc_analysis *analysis, const ssc_rank *rank);

/* How many steps a rank's totals are spread over. */
static inline double ssc_recorded_steps(const ssc_rank *rank)
{
    return (double)rank->real_step_count;
}

static inline bool ssc_lacks_ranks(const ssc_job *job)
{
    return job->world_size > (int64_t)job->ranks.count;
}

/* Exposed time that one rank spent in one group before the last member came, in its usual steps. */
typedef struct {
    uint32_t rank, late_rank, group;
    int64_t wait_ns;
} ssc_wait;
typedef SSC_VEC(ssc_wait) ssc_waits;

/* Those that take more than `least_ns` of a step; with `is_late`, only for the ranks that it marks.
 */
ssc_waits ssc_waits_over(const ssc_analysis *analysis, ssc_arena *arena, double least_ns,
                         const bool *is_late);

static inline int64_t ssc_stage_of(const ssc_rank *rank)
{
    return rank->coordinate[SSC_AXIS_PP];
}

/* Each is a function ssc_NAME(), with what it needs, what it uses if that is there, and what it
 * gives. registry.c has the meaning of those. */
// clang-format off
#define SSC_ANALYSES(X) \
    X(average_steps,         RANKS,                 0,                             MEANS) \
    X(list_ranks,            RANKS,                 0,                             0) \
    X(list_steps,            RANKS,                 0,                             STEP_TABLE) \
    X(summarise_steps,       STEP_TABLE,            0,                             0) \
    X(list_kernels,          RANKS,                 0,                             KERNEL_TABLE) \
    X(merge_code,            RANKS,                 0,                             CODE) \
    X(list_work,             CODE,                  0,                             WORK_TABLES) \
    X(list_trees,            WORK_TABLES,           0,                             0) \
    X(find_peaks,            CODE,                  0,                             PEAKS) \
    X(account_for_peak,      PEAKS | MEANS,         0,                             0) \
    X(list_serving,          RANKS,                 0,                             0) \
    X(list_idle_places,      CODE | MEANS,          0,                             0) \
    X(list_idle_causes,      MEANS,                 0,                             0) \
    X(list_collectives,      RANKS,                 0,                             0) \
    X(list_waits,            MEANS,                 0,                             0) \
    X(find_input_bound,      MEANS,                 CODE,                          INPUT_BOUND) \
    X(compare_peers,         MEANS,                 0,                             PEERS) \
    X(warn_of_unseen_waits,  MEANS,                 PEERS,                         0) \
    X(find_culprits,         PEERS,                 INPUT_BOUND | CODE,            CULPRITS) \
    X(find_uneven_data,      CULPRITS,              0,                             UNEVEN_DATA) \
    X(report_culprits,       CULPRITS,              UNEVEN_DATA,                   STEADY | UNEVEN_DATA) \
    X(find_stage_imbalance,  PEERS,                 UNEVEN_DATA,                   STEADY) \
    X(find_slow_links,       MEANS,                 0,                             STEADY) \
    X(find_late_member,      MEANS,                 STEADY,                        LATE_MEMBER) \
    X(find_random_pauses,    CULPRITS,              CAUSES,                        PAUSES) \
    X(measure_pipeline,      MEANS,                 CAUSES,                        SYMPTOMS) \
    X(find_host_bound,       CODE | MEANS,          CAUSES,                        HOST_BOUND) \
    X(find_launch_bound,     CODE | MEANS,          HOST_BOUND,                    SYMPTOMS) \
    X(find_copy_bound,       MEANS | KERNEL_TABLE,  0,                             SYMPTOMS) \
    X(find_exposed_comm,     MEANS,                 PEERS | CAUSES,                SYMPTOMS) \
    X(find_slow_operators,   PEAKS | MEANS,         HOST_BOUND,                    SYMPTOMS) \
    X(list_rank_times,       MEANS,                 PEERS,                         0) \
    X(replay_steps,          MEANS,                 CULPRITS | CAUSES | HOST_BOUND | SYMPTOMS,  PRICES) \
    X(find_stalls,           MEANS | CODE,          PRICES,                        STALLS) \
    X(word_findings,         PRICES,                STALLS,                        WORDS) \
    X(chart_ranks,           MEANS,                 PRICES,                        0) \
    X(list_roofline,         PEAKS | PRICES,        0,                             0) \
    X(describe_run,          0,                     0,                             0) \
    X(analyse_input,         0,                     WORDS,                         0) \
    X(analyse_system,        0,                     WORDS,                         0) \
    X(analyse_metrics,       0,                     WORDS,                         0) \
    X(analyse_memory,        0,                     WORDS,                         0) \
    X(analyse_calls,         0,                     WORDS,                         0)
#define SSC_DECLARE_ANALYSIS(name, needs, uses, gives) void ssc_##name(ssc_analysis *analysis);
SSC_ANALYSES(SSC_DECLARE_ANALYSIS)
// clang-format on

#endif
