/* Replay: the job as a graph of each rank's work and the transfers between them, timed anew.
 *
 * Of the recorded times only the start of each rank in its first step is used. All else follows
 * from durations and dependencies, so a duration can be changed to see what comes of it.
 *
 * Only the transfers are nodes in memory. A rank's work stays packed in its digest, and its
 * dependencies are a packed program, which is read as it is played. */
#ifndef SSC_ANALYSIS_REPLAY_REPLAY_H
#define SSC_ANALYSIS_REPLAY_REPLAY_H

#include "analysis/analysis.h"
#include "base/arena.h"

/* One rank's part in one step. */
typedef struct {
    uint32_t rank, peer_group;
    uint32_t step; /* aligned */
    uint32_t series;
    uint32_t slot_count; /* its operations divide its work into slots, which peers have too */
    ssc_packed segments;
    ssc_packed issued; /* for each segment, how many operations follow it */
} ssc_rank_step;

/* Transfers that should take equally long. */
typedef struct {
    ssc_axis axis;
} ssc_transfer_kind;

/* An operation from the moment that all its members are there. */
typedef struct {
    double time_ns;
    uint32_t kind;
    uint32_t channel;        /* SSC_NONE if it is replayed on one rank alone */
    uint32_t rank_step;      /* of its first member */
    uint32_t input_count;    /* the ranks that issue it, and the transfers that it follows */
    uint32_t first_follower; /* or SSC_NONE */
    float recorded_end_ns;   /* after the first start of its series */
} ssc_transfer;

/* A transfer that cannot begin before another ends, in a list of such. */
typedef struct {
    uint32_t transfer, next;
} ssc_follower;

/* Consecutive steps, which are replayed in one go. */
typedef struct {
    size_t first_step, step_count; /* in the replay's steps */
} ssc_step_series;

/* The columns of a program, whose rows rise by position. A position is the count of segments
 * that are done, times SSC_ACTION_COUNT, plus what the rank then does with the transfer. */
enum { SSC_PROGRAM_POSITION, SSC_PROGRAM_TRANSFER, SSC_PROGRAM_COLUMN_COUNT };
typedef enum { SSC_ISSUE, SSC_AWAIT, SSC_ACTION_COUNT } ssc_action;

/* One rank's part in one series. Its times are after the first start of that. */
typedef struct {
    double start_ns;
    double team_end_ns; /* of a team's lowest rank: the latest end in the team */
    ssc_packed program;
} ssc_strand;

typedef struct ssc_replay {
    ssc_analysis *analysis;
    ssc_indices steps; /* aligned */
    SSC_VEC(ssc_step_series) series;
    SSC_VEC(ssc_rank_step) rank_steps; /* by rank, then by step */
    ssc_strand *strands;               /* by series, then by rank */
    bool has_work[SSC_WORK_COUNT];     /* in any segment */
    uint32_t
        *team_of_rank; /* the lowest of the ranks that it communicates with, however indirectly */
    SSC_VEC(ssc_transfer) transfers;
    SSC_VEC(ssc_transfer_kind) kinds;
    SSC_VEC(ssc_follower) followers;

    const char *missing;    /* a member of a replayed operation that was not read; or NULL */
    double unmatched_share; /* of the worst rank's time: exposed in operations replayed alone */
    bool is_one_team;

    double measured_ns, replayed_ns, error;
    const char *withheld; /* why nothing is predicted; or NULL */
} ssc_replay;

static inline ssc_strand *ssc_strand_of(const ssc_replay *replay, size_t series, size_t rank)
{
    return &replay->strands[series * replay->analysis->job->ranks.count + rank];
}

static inline const ssc_rank_step *ssc_first_rank_step(const ssc_replay *replay, size_t series,
                                                       size_t rank)
{
    return &replay->rank_steps
                .at[rank * replay->steps.count + replay->series.at[series].first_step];
}

/* Segments that a rank went through without a wait, counted from the start of the series. */
typedef struct {
    uint32_t rank; /* SSC_NONE if there are none */
    uint32_t first, end;
    uint32_t earlier; /* the transfer at whose end they began; or SSC_NONE */
} ssc_stretch;

/* What each transfer waited for last, and the end of each series. */
typedef struct {
    ssc_stretch *of_transfer, *of_series;
} ssc_trail;

/* ---- The stages of ssc_replay_steps() ---- */

/* Fills `steps`, `series` and `measured_ns`. Returns why there are none, or NULL. */
const char *ssc_choose_steps(ssc_replay *replay);
void ssc_build_graph(ssc_replay *replay);
/* For how many ranks each one stands, where those of a TP group work in lockstep. */
int64_t ssc_ranks_each_stands_for(const ssc_job *job);
/* Says which member of the operation was not read; NULL if all that matter were. */
const char *ssc_say_missing_member(const ssc_analysis *analysis, const ssc_rank *rank,
                                   const ssc_comm *comm, int64_t stands_for);
/* Whether a rank has nobody in the profile to do the operation with, and needs nobody. */
bool ssc_needs_no_partner(const ssc_job *job, const ssc_rank *rank, const ssc_comm *comm);
void ssc_list_critical_path(const ssc_replay *replay, ssc_trail trail);

#endif
