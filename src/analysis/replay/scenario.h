/* Scenarios: a replay's durations, changed. Changes may be combined, and apply in order. */
#ifndef SSC_ANALYSIS_REPLAY_SCENARIO_H
#define SSC_ANALYSIS_REPLAY_SCENARIO_H

#include "analysis/blame/peers.h"
#include "analysis/replay/replay.h"

struct ssc_scenario {
    ssc_arena *arena; /* its own */
    const ssc_replay *replay;
    /* A large job has millions of segments, so a kind of work is copied only when it is changed. */
    struct {
        ssc_arena *arena;
        double *segments_ns; /* NULL while it is as measured */
    } work[SSC_WORK_COUNT];
    ssc_work_kind last_merged; /* the kinds up to this one are summed in the first */
    double *transfers_ns;
};

/* With the measured durations. */
ssc_scenario ssc_scenario_new(const ssc_replay *replay);

/* When each task ends. The scenario cannot be changed or played again. */
const double *ssc_play(ssc_scenario *scenario);
/* From the start of one step to the start of the next, less the same as it was measured. */
double ssc_delay_ns(const ssc_replay *replay, const double *ends_ns);

/* Plays the scenario, adds its row to `what_if`, and frees it. `finding` may be NULL. Returns the
 * gain in each step; NAN if predictions are withheld. */
double ssc_add_scenario(ssc_scenario *scenario, const char *name, const char *change,
                        const ssc_finding *finding);

/* ---- Changes ---- */

/* For each segment. */
double *ssc_work_to_change(ssc_scenario *scenario, ssc_work_kind work);
/* Frees the kinds of work up to `last`, which can then be neither read nor changed. */
void ssc_merge_work(ssc_scenario *scenario, ssc_work_kind last);

void ssc_scale_rank_step(ssc_scenario *scenario, const ssc_rank_step *rank_step, ssc_work_kind work,
                         double factor);
void ssc_remove_work(ssc_scenario *scenario, ssc_work_kind work);
void ssc_scale_axis(ssc_scenario *scenario, ssc_axis axis, double factor);
/* Those of the job's settings, with which it was read. */
void ssc_apply_speedups(ssc_scenario *scenario);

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
/* Work gets its mean over ranks, steps and stages, and like transfers get their median. No
 * change of work can follow. */
void ssc_balance(ssc_scenario *scenario);

double ssc_rank_step_work_ns(const ssc_scenario *scenario, const ssc_rank_step *rank_step,
                             ssc_work_kind work);

#endif
