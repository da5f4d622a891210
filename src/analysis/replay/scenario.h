/* Scenarios: a replay's durations, changed. Changes are only noted, and applied as the work is
 * read: first the speedups, then at most one levelling of each kind of work, and then scaling. */
#ifndef SSC_ANALYSIS_REPLAY_SCENARIO_H
#define SSC_ANALYSIS_REPLAY_SCENARIO_H

#include "analysis/blame/peers.h"
#include "analysis/replay/replay.h"

/* The work of some rank steps with equally many slots. A pool of one slot takes any rank step
 * whole. */
typedef struct {
    double *sums_ns;
    uint32_t slot_count;
    double rank_step_count;
} ssc_work_pool;

/* Of one kind of work in one rank step. */
typedef struct {
    /* Each slot is scaled by the ratio of these pools' means; without `from`, to the mean of `to`;
     * without either, not at all. */
    const ssc_work_pool *from, *to;
    double factor;
} ssc_work_change;

struct ssc_scenario {
    ssc_arena *arena; /* its own */
    const ssc_replay *replay;
    bool has_speedups; /* those of the job's settings, with which it was read */
    ssc_work_change *changes[SSC_WORK_COUNT]; /* for each rank step; NULL while there is none */

    const double *kinds_ns;        /* in place of the transfers' own times; or NULL */
    const double *channel_factors; /* or NULL */
    double axis_factors[SSC_AXIS_COUNT];
    bool is_unawaited[SSC_AXIS_COUNT]; /* nothing waits for its transfers */
};

/* With the measured durations. */
ssc_scenario ssc_scenario_new(const ssc_replay *replay);

/* Returns the time from the start of one step to the start of the next, less the same as it was
 * measured. It allocates only from `arena`, so scenarios can be played on several threads. `trail`
 * may be NULL. */
double ssc_play(ssc_arena *arena, const ssc_scenario *scenario, ssc_trail *trail);

/* Plays the scenario, adds its row to `what_if`, and frees it. */
void ssc_add_scenario(const ssc_scenario *scenario, const char *name, const char *change);

/* ---- Changes ---- */

ssc_work_change *ssc_change_of(ssc_scenario *scenario, const ssc_rank_step *rank_step,
                               ssc_work_kind work);
void ssc_scale_rank_step(ssc_scenario *scenario, const ssc_rank_step *rank_step, ssc_work_kind work,
                         double factor);
void ssc_remove_work(ssc_scenario *scenario, ssc_work_kind work);
void ssc_scale_axis(ssc_scenario *scenario, ssc_axis axis, double factor);

/* A rank that is slower than its peers. */
typedef struct {
    uint32_t rank; /* in the job's */
    uint32_t step; /* aligned; SSC_NONE for all */
} ssc_slowdown;
typedef SSC_VEC(ssc_slowdown) ssc_slowdowns;

/* Where a rank has more of such work than its peers have in that step, it gets what they have. */
void ssc_match_peers(ssc_scenario *scenario, const ssc_slowdowns *slowdowns, ssc_own cause);
/* In each step, the DP replicas of a stage, or else its ranks, compute as long as their mean. */
void ssc_level_data(ssc_scenario *scenario, bool by_replica);
/* Work gets its mean over ranks, steps and stages, and like transfers get their median. */
void ssc_balance(ssc_scenario *scenario);

/* ---- The changed durations ---- */

/* Reads one kind of work in a rank step, segment by segment. */
typedef struct {
    ssc_column_reader values, issued;
    ssc_work_change change;
    uint32_t left, left_in_slot; /* segments */
    uint32_t slot, first_slot;   /* of the next segment, and the first that no segment had */
    double ratio, extra_ns;      /* the second is for the slot's last segment */
} ssc_work_reader;

ssc_work_reader ssc_read_work(const ssc_scenario *scenario, const ssc_rank_step *rank_step,
                              ssc_work_kind work);
double ssc_next_work_ns(ssc_work_reader *self);
double ssc_pool_mean_ns(const ssc_work_pool *pool, uint32_t first_slot, uint32_t end_slot);
double ssc_transfer_ns(const ssc_scenario *scenario, const ssc_transfer *transfer);
double ssc_rank_step_work_ns(const ssc_scenario *scenario, const ssc_rank_step *rank_step,
                             ssc_work_kind work);

#endif
