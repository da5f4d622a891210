/* A run's ranks, joined: who they are, how they are grouped, and which of their steps and
 * collectives are the same ones. Built from digests alone. */
#ifndef SSC_JOIN_JOB_H
#define SSC_JOIN_JOB_H

#include "base/words.h"
#include "digest/digest.h"
#include "digest/facts.h"
#include "digest/record.h"
#include "join/match/channel.h"
#include "join/steps/align.h"
#include "trace/reduce.h"

#include <stdatomic.h>

typedef enum { SSC_ALIGN_AUTO, SSC_ALIGN_OVERLAP, SSC_ALIGN_NUMBER } ssc_align_method;

enum { SSC_LATEST_RUN = -1 };

typedef struct {
    size_t thread_count;  /* 0: one for each processor that may be used */
    int64_t memory_bytes; /* 0: most of what may be used */
    ssc_align_method align;
    uint32_t max_steps;
    int64_t run; /* which of several: from 1, or SSC_LATEST_RUN; 0 if none was chosen */
    ssc_rule_list rules;
    const char *step_marker;
    ssc_extent_key extents;
    ssc_speedups speedups;
    int64_t layout[SSC_AXIS_COUNT]; /* sizes that the user stated; 0 where not */
    ssc_progress_fn *on_progress;
    void *progress_context;
    const atomic_bool *is_interrupted; /* or NULL */
} ssc_settings;

typedef struct {
    const char *path;
    uint64_t size_bytes;
    bool is_named;            /* given by the user, not found in a folder */
    bool is_pipe;             /* so it can be read only once */
    const ssc_record *stored; /* if it turned out to be a digest */
} ssc_file;
typedef SSC_VEC(ssc_file) ssc_files;

typedef SSC_VEC(uint32_t) ssc_indices;

typedef struct {
    int64_t rank;
    const ssc_digest *digest;
    /* The join completes these two. The steps are a copy; the lanes are taken out of the digest. */
    ssc_step_list steps;
    ssc_lanes lanes;
    int64_t real_step_count; /* all but the stubs */
    int64_t usual_step_count;
    double usual_work_count;     /* in the mean of those */
    uint32_t *group_of_declared; /* in the job's groups, for each of the digest's */
    uint32_t *group_of_endpoint; /* likewise */
    int64_t coordinate[SSC_AXIS_COUNT];

    /* Ranks that communicate, however indirectly, have their clocks set against the lowest of them.
     */
    uint32_t clock_reference; /* in the job's ranks */
    ssc_clock clock;
    bool is_clock_off; /* by enough to be sure of, or to matter */

    const uint32_t *aligned_steps; /* in `steps`, for each aligned step */
    int64_t first_index;
} ssc_rank;

typedef enum { SSC_BASIS_UNKNOWN, SSC_BASIS_DECLARED, SSC_BASIS_INFERRED } ssc_basis;

typedef struct {
    ssc_group_info info; /* no name: it stands for all communication that names no group */
    ssc_axis axis;
    ssc_basis basis;
    bool is_auxiliary;   /* as in ssc_rule */
    ssc_indices present; /* its members among the job's ranks, ascending */
} ssc_group;
typedef SSC_VEC(ssc_group) ssc_groups;

/* An operation of a channel's first participant, and what was found of it on the others. */
typedef struct {
    int64_t transfer_ns; /* includes any wait for members that were not read */
    uint32_t late_rank;  /* the member that came last */
    /* The meeting that its operations count as: SSC_NONE if some participant lacks it, and an
     * earlier one for a batch that a stage shares with both its neighbours. Else itself. */
    uint32_t counts_as;
} ssc_meeting;

typedef struct {
    ssc_arena *arena;
    const ssc_settings *settings;
    size_t thread_count;
    ssc_notes notes;
    ssc_files files;
    ssc_facts facts;
    struct ssc_calls *calls; /* the joined recorders of the facts; or NULL */

    SSC_VEC(ssc_rank) ranks; /* ascending; there may be none, if there are facts */
    int64_t world_size;      /* or SSC_UNKNOWN */
    /* Whether any rank's digest does. */
    bool has_steps, has_timeline, has_device_work, waits_are_gaps, names_host;
    int64_t step_ns; /* a scale for the join: the first rank's median */
    ssc_groups groups;
    int64_t axis_size[SSC_AXIS_COUNT]; /* 0 where unknown */
    SSC_VEC(ssc_channel) channels;
    ssc_arena *pairings; /* holds the participants' fits */
    SSC_VEC(ssc_meeting) meetings;

    ssc_align_method align_method; /* overlap or number */
    ssc_alignment alignment;
} ssc_job;

/* The index of a global rank among the job's, or SSC_NONE if it was not read. */
uint32_t ssc_job_find_rank(const ssc_job *job, int64_t rank);
/* The global ranks of a group: all if they are known, else those present. */
ssc_numbers ssc_group_ranks(const ssc_job *job, ssc_arena *arena, const ssc_group *group);

/* The operations of some lanes, in order of start, with their meetings and transfers. */
ssc_comm_list ssc_read_lanes(ssc_arena *arena, const ssc_job *job, const ssc_lane_set *lanes);
ssc_comm_list ssc_read_comms(ssc_arena *arena, const ssc_job *job, const ssc_rank *rank);
ssc_party ssc_party_of(ssc_arena *arena, const ssc_job *job, const ssc_participant *participant);
uint32_t ssc_channel_of_meeting(const ssc_job *job, uint32_t meeting);

/* These visit the operations of a rank, or of one lane, which are unpacked only meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): `comm` is a declarator
#define SSC_EACH_UNPACKED(comm, arena, unpack)                                              \
    for (ssc_arena *own_ = ssc_arena_child(arena); own_; ssc_arena_free(own_), own_ = NULL) \
        for (ssc_comm_list all_ = unpack; all_.at; all_.at = NULL)                          \
            for (const ssc_comm *comm = all_.at; comm < all_.at + all_.count; comm++)
#define SSC_EACH_COMM(comm, arena, job, rank) \
    SSC_EACH_UNPACKED(comm, arena, ssc_read_comms(own_, job, rank))
#define SSC_EACH_IN_LANE(comm, arena, job, lane) \
    SSC_EACH_UNPACKED(comm, arena, ssc_read_lanes(own_, job, &(ssc_lane_set){&(lane), 1, 1}))
// NOLINTEND(bugprone-macro-parentheses)

/* The median over all steps of the rank. */
int64_t ssc_usual_step_ns(ssc_arena *arena, const ssc_rank *rank);

/* A time of the rank's clock, on the clock that it is set against. */
static inline int64_t ssc_job_time_ns(const ssc_rank *rank, int64_t local_ns)
{
    return rank->is_clock_off ? ssc_other_time_ns(&rank->clock, local_ns) : local_ns;
}

static inline ssc_interval ssc_job_interval(const ssc_rank *rank, ssc_interval local)
{
    return (ssc_interval){ssc_job_time_ns(rank, local.start_ns),
                          ssc_job_time_ns(rank, local.end_ns)};
}

static inline bool ssc_is_in_usual_step(const ssc_rank *rank, const ssc_comm *comm)
{
    return comm->step != SSC_NONE && rank->steps.at[comm->step].is_usual;
}

static inline ssc_step *ssc_aligned_step(const ssc_rank *rank, size_t aligned)
{
    return &rank->steps.at[rank->aligned_steps[aligned]];
}

static inline const ssc_group *ssc_group_of_endpoint(const ssc_job *job, const ssc_rank *rank,
                                                     uint32_t endpoint)
{
    return &job->groups.at[rank->group_of_endpoint[endpoint]];
}

/* That of the group, or else what the names of the operations say. */
static inline ssc_axis ssc_axis_of_endpoint(const ssc_job *job, const ssc_rank *rank,
                                            uint32_t endpoint)
{
    ssc_axis axis = ssc_group_of_endpoint(job, rank, endpoint)->axis;
    return axis != SSC_AXIS_UNKNOWN ? axis : rank->digest->endpoints.at[endpoint].axis;
}

static inline uint32_t ssc_rank_index(const ssc_job *job, const ssc_rank *rank)
{
    return (uint32_t)(rank - job->ranks.at);
}

#endif
