/* Each rank's own time in each aligned step, against that of its peers.
 *
 * In a synchronous job all ranks take equally long, and the slow one is the one that waits least.
 * So ranks are compared by the time that they spend outside communication, which needs no clocks,
 * and only with ranks that have the same work: those of their pipeline stage. */
#ifndef SSC_ANALYSIS_BLAME_PEERS_H
#define SSC_ANALYSIS_BLAME_PEERS_H

#include "analysis/analysis.h"

/* This much of a rank's excess must show in others' waiting, or nobody is the worse for it. */
#define SSC_FELT_SHARE 0.4

typedef enum {
    SSC_OWN_COMPUTE, /* with copies */
    SSC_OWN_INPUT,
    SSC_OWN_HOST, /* idle or compiling */
    SSC_OWN_CAUSE_COUNT,
    SSC_OWN_TOTAL = SSC_OWN_CAUSE_COUNT,
    SSC_OWN_HASTE, /* minus the wait, so that its excess is how much less the rank waits */
    SSC_OWN_COUNT,
} ssc_own;

extern const char *const ssc_own_names[SSC_OWN_CAUSE_COUNT];

typedef struct {
    int64_t stage; /* or SSC_UNKNOWN */
    ssc_indices ranks;
    double *usual_ns[SSC_OWN_COUNT]; /* for each step: the median rank's */
    double compute_ns, own_ns;       /* means of those */
    const int64_t *work_ends_ns; /* for each aligned step: of its last rank; if alone, the job's */
} ssc_peer_group;

typedef struct {
    uint32_t rank;
    ssc_own cause;
    double excess_ns, affected_excess_ns; /* means over all steps, and over the affected ones */
    double least_excess_ns;               /* in an affected step */
    ssc_numbers steps;
} ssc_culprit;
typedef SSC_VEC(ssc_culprit) ssc_culprits;

struct ssc_peers {
    ssc_numbers steps; /* the aligned steps that are compared */
    SSC_VEC(ssc_peer_group) peer_groups;
    uint32_t *peer_group_of;          /* for each rank */
    double *excess_ns[SSC_OWN_COUNT]; /* for each rank, for each step; NAN where unknown */
    /* Ranks that are slow again and again; by cause, the worst first. */
    ssc_culprits culprits;
    ssc_culprits laden;   /* those whose whole replica is slow with them */
    double entry_wait_ns; /* of the mean step: for a rank that entered the first step late */
    bool has_idle_victim; /* a rank waits for a culprit without a trace */
    bool *is_culprit;     /* for each rank: explained, so left out of the other searches */
};

static inline const ssc_peer_group *ssc_peer_group_of(const ssc_peers *peers, uint32_t rank)
{
    return &peers->peer_groups.at[peers->peer_group_of[rank]];
}

static inline double *ssc_excess_of(const ssc_peers *peers, ssc_own own, uint32_t rank)
{
    return &peers->excess_ns[own][rank * peers->steps.count];
}

/* The known ones among `count` values, in a sample that is reused. */
ssc_sample *ssc_known_values(ssc_arena *arena, ssc_sample *sample, const double *values,
                             size_t count);

/* Under tensor parallelism perhaps only one rank of each group loads data. */
static inline bool ssc_may_load(const ssc_rank *rank)
{
    return rank->digest->records_input || ssc_known_or(rank->coordinate[SSC_AXIS_TP], 0) == 0;
}

/* Ranks of one DP coordinate get the same data. Where that is unknown, each rank stands alone. */
static inline int64_t ssc_replica_of(const ssc_rank *rank)
{
    return ssc_known_or(rank->coordinate[SSC_AXIS_DP], -1 - rank->rank);
}

/* Whether ranks' excess compute lies in one kernel at a time, which uneven data would not do. */
bool ssc_kernels_stall(const ssc_analysis *analysis);

/* What sets a culprit apart from its median peer. */
typedef struct {
    ssc_place_cost place; /* of most of its excess, among its own frames; or SSC_NONE */
    bool is_own_code;     /* the peer does no work there */
    bool has_same_shapes;
    const char *more_of; /* a measure of work that explains the excess; or NULL */
    double work_ratio;   /* in that measure */
} ssc_contrast;
ssc_contrast ssc_contrast_with_peers(const ssc_analysis *analysis, const ssc_culprit *culprit);

/* How peers' work differs within a step, by their shapes or else their numbers of operations. */
typedef struct {
    double deviation; /* as a share of the mean */
    bool has_shapes, explains_times;
} ssc_work_spread;
ssc_work_spread ssc_measure_work_spread(const ssc_analysis *analysis);

/* Whether equal shapes may hide this much unequal work, as attention over packed sequences does. */
bool ssc_may_hide_work(const ssc_analysis *analysis, double excess_ns);

/* Who waits for `culprits`, and where. Both are empty if no wait can be traced to them. */
typedef struct {
    const char *brief; /* "; rank 4 waits for it in TP, and the rest in DP" */
    const char *full;  /* a sentence with the amounts, after a space */
} ssc_chain;
ssc_chain ssc_trace_waits(const ssc_analysis *analysis, const ssc_indices *culprits,
                          double cost_ns);

/* What weakens a comparison of these ranks, as sentences after a space; or nothing. */
const char *ssc_say_caveats(const ssc_analysis *analysis);

#endif
