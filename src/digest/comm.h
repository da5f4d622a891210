/* Process groups, and the communication of one rank in them. */
#ifndef SSC_DIGEST_COMM_H
#define SSC_DIGEST_COMM_H

#include "base/packed.h"
#include "base/schema.h"
#include "rules/vocabulary.h"

/* Beyond any real rank, and small enough to index with. */
enum { SSC_MOST_RANKS = 1 << 24 };
#define SSC_AS_RANK SSC_AS_INTEGER, SSC_RANGE(0, SSC_MOST_RANKS - 1)

static inline bool ssc_is_rank(int64_t rank)
{
    return rank >= 0 && rank < SSC_MOST_RANKS;
}

// clang-format off
SSC_VALUES(member, UP_TO(int32_t, SSC_MOST_RANKS - 1), "a global rank");

/* Global ranks in group order. */
#define ssc_members_columns(X) \
    X(UP_TO(uint32_t, SSC_MOST_RANKS), size, "0 if unknown") \
    X(UP_TO(int32_t, SSC_MOST_RANKS - 1), first, "") \
    X(UP_TO(int32_t, SSC_MOST_RANKS - 1), stride, "from each to the next, unless they are listed") \
    X(VIEW(member), listed, "only of an irregular group, which hardly any is") \
    X(FLAG, known, "which ranks they are")
SSC_TABLE_WITH(members,
    bool passes_limit; /* its size or a member is past SSC_MOST_RANKS, and so unknown */
);

/* A communicator that this rank belongs to. Ranks mean the same one if name and members agree. */
#define ssc_group_info_columns(X) \
    X(TEXT, name, "", SSC_NEVER_NULL, SSC_KEY) \
    X(TEXT, description, "the framework's word for its purpose, which rules map to an axis") \
    X(PART(members), members, "") \
    X(INTEGER, own_position, "needed only where members are not given as ranks") \
    X(FLAG, is_default, "the group of all ranks that every job has")
SSC_TABLE(group_info);

/* A communicator as one rank sees it: a named group, or else the streams or threads that carry
 * its operations. On the host the carrier is the id of the first worker thread; on a device it is
 * a negative hash of stream, kernel and operation. */
#define ssc_endpoint_columns(X) \
    X(REF(groups), group, "", SSC_KEY) \
    X(WORD(ssc_axis, ssc_axis_names), axis, "from a rule on the operation's name", SSC_KEY) \
    X(INTEGER, carrier, "tells apart those without a group", SSC_KEY) \
    X(FLAG, is_one_way, "carries sends and receives", SSC_KEY)
SSC_TABLE(endpoint);

#define ssc_endpoint_time_columns(X) \
    X(REF(steps), step, "", SSC_NEVER_NULL) \
    X(REF(endpoints), endpoint, "", SSC_NEVER_NULL) \
    X(DURATION, exposed_ns, "of the step's communication on that endpoint")
SSC_TABLE(endpoint_time);

/* What is known of one operation. */
#define ssc_comm_info_columns(X) \
    X(WORD(ssc_op, ssc_op_names), op, "") \
    X(FLAG, size_is_shard, "the size is still to be multiplied by the number of members") \
    X(FLAG, peer_in_group, "the peer is a position in the group, not a global rank") \
    X(BYTES, size_bytes, "as nccl-tests counts it: the larger of input and output", SSC_NOT_NEGATIVE) \
    X(INTEGER, peer, "of a send or receive") \
    X(INTEGER, sequence, "the same on all members, and not repeated within the group")
SSC_TABLE_WITH(comm_info,
    /* These say how a capture's spans make operations, and mean nothing in a digest. */
    uint32_t group;              /* from ssc_capture_group(); or SSC_NONE */
    uint32_t next_in_batch : 30; /* a further message of the same kernel, as in ssc_span.comm */
    bool is_in_pieces : 1;       /* all spans with this very entry are one operation */
    bool waits_before_start : 1; /* for its peers, with nothing running, as copy engines do */
);

#define ssc_comm_columns(X) \
    X(INTERVAL, time, "", SSC_NEVER_NULL) \
    X(PART(comm_info), info, "") \
    X(DURATION, hidden_ns, "under compute") \
    X(DURATION, exposed_ns, "under neither compute nor an operation that started earlier") \
    X(REF(endpoints), endpoint, "", SSC_NEVER_NULL) \
    X(REF(steps), step, "") \
    X(FLOAT, progress, "the share of the step's compute done at its start", SSC_NEVER_NULL, SSC_RANGE(0, 1)) \
    X(INDEX, queue, "those of one number run in turn, as on a stream") \
    X(REF(segments), follows, "at whose end it is issued; null outside the steps") \
    X(REF(segments), holds, "which cannot begin before it ends; likewise")
SSC_TABLE_WITH(comm,
    /* These are set when it is unpacked. */
    uint32_t place;      /* among its rank's operations */
    uint32_t lane, row;  /* among the lanes that were unpacked, and in that one */
    uint32_t meeting;    /* in the job's; SSC_NONE unless it was found on all members read */
    int64_t transfer_ns; /* the part of it that was not waiting; or SSC_UNKNOWN */
);
// clang-format on

/* A rank's operations of one kind, packed. Whoever asks about only some of a rank's operations asks
 * about whole lanes, and what the join learns of an operation's kind holds for its lane. */
typedef struct {
    ssc_packed rows;
    uint32_t endpoint;
    ssc_op op;
    int64_t peer;
    bool peer_in_group, size_is_shard, is_in_steps;

    /* The join sets these, once it has taken the lanes over. */
    bool knows_transfers;
    uint32_t shard_count; /* by which a shard's size is multiplied; 0 if unknown */
    ssc_packed meetings;  /* for each row, unless none was looked for: see ssc_meeting */
} ssc_lane;

typedef struct {
    ssc_lane *at;
    size_t count;
} ssc_lanes;

#define SSC_BLANK_COMM                          \
    ((ssc_comm_info){.group = SSC_NONE,         \
                     .size_bytes = SSC_UNKNOWN, \
                     .peer = SSC_UNKNOWN,       \
                     .sequence = SSC_UNKNOWN})

static inline bool ssc_is_unlabelled_stream(const ssc_endpoint *endpoint)
{
    return endpoint->carrier < 0 && endpoint->carrier != SSC_UNKNOWN;
}

/* From a list of global ranks, which is copied if need be. Unknown if one is out of range. */
ssc_members ssc_members_of(ssc_arena *arena, const int64_t *ranks, size_t count);
/* first, first + stride, ...; only the size is known if those are not valid ranks. */
ssc_members ssc_members_regular(int64_t first, int64_t stride, int64_t size);
/* From "[0, 4, 8]". Above 30 members PyTorch writes the first 29, "..." and the last, from which a
 * regular group can be rebuilt. */
ssc_members ssc_parse_members(ssc_arena *arena, ssc_str text, int64_t stated_size);
/* SSC_UNKNOWN if the members are not known or there is no such position or rank. */
int64_t ssc_member_at(const ssc_members *members, int64_t position);
int64_t ssc_member_position(const ssc_members *members, int64_t rank);

/* Regular groups: ranks `stride` apart, `size` at a time. */
typedef struct {
    int64_t stride, size;
} ssc_shape;

static inline ssc_members ssc_members_around(ssc_shape shape, int64_t rank)
{
    int64_t first = rank - rank / shape.stride % shape.size * shape.stride;
    return ssc_members_regular(first, shape.stride, shape.size);
}

/* The operations of one stream or worker thread run one after another. */

/* Starts and lengths are rounded apart, so back-to-back operations may seem to overlap. */
static inline bool ssc_ran_after(const ssc_comm *ahead, const ssc_comm *comm)
{
    return ahead->time.end_ns - comm->time.start_ns <= 2 * SSC_US;
}

/* The messages of a batch are one kernel. */
static inline bool ssc_are_one_batch(const ssc_comm *a, const ssc_comm *b)
{
    return a->queue == b->queue && a->time.start_ns == b->time.start_ns &&
           a->time.end_ns == b->time.end_ns && ssc_op_is_one_way(b->info.op);
}

#endif
