/* The streams whose kernels name no group: before 2024, in CUDA graphs, and under Nsight. This is
 * what the files that find their groups and peers share.
 *
 * Ranks that run one program have the same streams in the same order. So a question is put to a
 * class, the nth stream of all those ranks, and answered from a few of them: which other ranks'
 * kernels end together with theirs? */
#ifndef SSC_JOIN_GROUPS_STREAMS_H
#define SSC_JOIN_GROUPS_STREAMS_H

#include "join/stages.h"

/* The misfit with a rank that has no stream to compare. */
#define SSC_NO_FIT 25.0
/* Ends that fit this well are the same operation's, and fit no better for fitting closer. */
#define SSC_EXACT_FIT 9.0 /* 8 µs */
/* Misfits within this of the least are as good. */
#define SSC_AS_GOOD 0.8

typedef struct {
    int64_t last_start_ns; /* of its last operation in a step */
    uint32_t endpoint;
    ssc_op op;
    double calls_each_step;
    bool opens_step;  /* with a message */
    bool is_exchange; /* of messages that all members of a group end together: an all-to-all */
    int alike_before, alike_after; /* of its rank's streams */
    bool reduces_in_forward;
    ssc_comm first, last;
    size_t count; /* of its operations */
    const ssc_digest *digest;
    ssc_participant participant;
} ssc_stream;
typedef SSC_VEC(ssc_stream) ssc_streams;

typedef struct {
    SSC_VEC(ssc_stream *) streams; /* by rank */
    ssc_map misfits;               /* by stream and peer, in thousandths */
} ssc_stream_class;

typedef struct {
    ssc_job *job;
    ssc_arena *scratch;
    int64_t world_size;
    SSC_VEC(int64_t) divisors; /* of the world size; rising */
    ssc_streams *of_rank;
    SSC_VEC(ssc_stream_class) classes;
    ssc_names group_keys; /* of the groups that were made here, from `first_group` on */
    size_t first_group;
    /* Sets of global ranks: those that communicate however indirectly, the stages of one pipeline,
     * and those that share their layers and so run in lockstep. */
    uint32_t *connected, *pipelines, *lockstep;
} ssc_stream_survey;

static inline int64_t ssc_rank_of_stream(const ssc_stream_survey *survey, const ssc_stream *stream)
{
    return survey->job->ranks.at[stream->participant.rank].rank;
}

static inline bool ssc_is_assigned(const ssc_stream_survey *survey, const ssc_stream *stream)
{
    return survey->job->ranks.at[stream->participant.rank].group_of_endpoint[stream->endpoint] !=
           SSC_NONE;
}

/* Whether two ranks' streams could hold the same operations, by their kind, number and order. */
bool ssc_could_be_partners(const ssc_stream *a, const ssc_stream *b);
/* With the peer's stream that fits best. NAN if the peer was not read. */
double ssc_stream_misfit(ssc_stream_survey *survey, ssc_stream_class *kin, const ssc_stream *stream,
                         int64_t peer);
/* The few streams that answer for the class: the first, then each one's next, until NULL. */
const ssc_stream *ssc_witness(const ssc_stream_class *kin, size_t index);

/* Puts the stream in the declared group with those members, or else in one that is made for them.
 */
void ssc_assign_stream(ssc_stream_survey *survey, const ssc_stream *stream, ssc_members members);

typedef bool ssc_stream_test(const ssc_stream_survey *survey, const ssc_stream *stream);

/* The questions, in order. Each uses the answers before it. */
void ssc_find_lockstep(ssc_stream_survey *survey);
void ssc_find_peers(ssc_stream_survey *survey);
void ssc_find_members(ssc_stream_survey *survey);

#endif
