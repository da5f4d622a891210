/* Replay: the job as a graph of each rank's work and the transfers between them, timed anew.
 *
 * Of the recorded times only the start of each rank in its first step is used. All else follows
 * from durations and dependencies, so a duration can be changed to see what comes of it. */
#ifndef SSC_ANALYSIS_REPLAY_REPLAY_H
#define SSC_ANALYSIS_REPLAY_REPLAY_H

#include "analysis/analysis.h"
#include "base/arena.h"

/* Tasks that wait for each other. A task starts when the last that it depends on has ended, or else
 * at 0. The order is worked out once, so that timing the tasks takes one pass. */
typedef struct {
    uint32_t earlier, later;
} ssc_edge;
typedef SSC_VEC(ssc_edge) ssc_edges;

typedef struct {
    size_t count;
    uint32_t *first_edge; /* for each task, and one more: where its part of `earlier` begins */
    uint32_t *earlier;    /* SSC_NONE where an edge was dropped because it closed a circle */
    uint32_t *order;
} ssc_graph;

ssc_graph ssc_graph_of(ssc_arena *arena, size_t count, const ssc_edges *edges);
/* Turns each task's duration into its end. */
void ssc_graph_time(const ssc_graph *graph, double *times_ns);
/* The task that this one waited for last; or SSC_NONE. */
uint32_t ssc_graph_last_before(const ssc_graph *graph, const double *ends_ns, uint32_t task);

/* One rank's part in one step. */
typedef struct {
    uint32_t rank, peer_group;
    uint32_t step; /* aligned */
    uint32_t first_task, segment_count;
    uint32_t slot_count; /* its operations divide its work into slots, which peers have too */
    const ssc_segment *segments;
} ssc_rank_step;

/* An operation from the moment that all its members are there. */
typedef struct {
    const ssc_comm *comm; /* of its first member */
    const ssc_rank_step *rank_step;
    uint32_t slot;
    ssc_axis axis;
    uint32_t channel; /* SSC_NONE if it is replayed on one rank alone */
    bool is_tail;     /* it moves one member's end from the common one, and may be negative */
    double time_ns;
} ssc_transfer;

/* Consecutive steps, which are replayed in one go. */
typedef struct {
    size_t first_step, step_count; /* in the replay's steps */
} ssc_step_series;

/* The graph's tasks are, in order: the segments; for each series, a start for each rank and then an
 * end for each; and the transfers. Ranks that communicate, however indirectly, are a team, and
 * share the end of the lowest. */
typedef struct ssc_replay {
    ssc_analysis *analysis;
    ssc_indices steps; /* aligned */
    SSC_VEC(ssc_step_series) series;
    SSC_VEC(ssc_rank_step) rank_steps; /* by rank, then by step */

    uint32_t segment_count, first_transfer;
    bool has_work[SSC_WORK_COUNT]; /* in any segment */
    uint32_t *slot_of_segment;
    uint32_t *team_of_rank;
    double *recorded_ns; /* for each start and end, after the first start of its series */
    SSC_VEC(ssc_transfer) transfers;
    ssc_graph graph;

    double unmatched_share; /* of the worst rank's time: exposed in operations replayed alone */
    bool is_one_team;

    double measured_ns, replayed_ns, error;
    const char *withheld; /* why nothing is predicted; or NULL */
} ssc_replay;

static inline uint32_t ssc_start_task(const ssc_replay *replay, size_t series, size_t rank)
{
    return replay->segment_count +
           (uint32_t)(series * 2 * replay->analysis->job->ranks.count + rank);
}

static inline uint32_t ssc_end_task(const ssc_replay *replay, size_t series, size_t rank)
{
    return ssc_start_task(replay, series,
                          replay->analysis->job->ranks.count + replay->team_of_rank[rank]);
}

static inline double *ssc_recorded_ns(const ssc_replay *replay, uint32_t task)
{
    return &replay->recorded_ns[task - replay->segment_count];
}

/* ---- The stages of ssc_replay_steps() ---- */

/* Fills `steps`, `series` and `measured_ns`. Returns why there are none, or NULL. */
const char *ssc_choose_steps(ssc_replay *replay);
void ssc_build_graph(ssc_replay *replay);
/* Says which member of a replayed operation was not read; NULL if all that matter were. */
const char *ssc_say_missing_member(const ssc_replay *replay);
/* Whether a rank has nobody in the profile to do the operation with, and needs nobody. */
bool ssc_needs_no_partner(const ssc_job *job, const ssc_rank *rank, const ssc_comm *comm);
void ssc_list_critical_path(const ssc_replay *replay, const double *ends_ns);

#endif
