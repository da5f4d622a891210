/* Channels, and how two ranks' operations in one are brought together. */
#ifndef SSC_JOIN_MATCH_CHANNEL_H
#define SSC_JOIN_MATCH_CHANNEL_H

#include "base/names.h"
#include "digest/packing.h"
#include "join/clocks/clock.h"

/* The same operations end this far apart at most, whatever the clocks. */
#define SSC_LEAST_TOLERANCE_NS (20 * SSC_US)

/* What a misfit of two pairs has added to it, since so few may agree by luck. */
#define SSC_FEW_PAIRS_MISFIT 2.1

/* What two participants' operations say of their clocks. */
typedef struct {
    /* For each operation of the first, its index in the second, or SSC_NONE. None if no fit was
     * found. */
    ssc_packed partners;
    ssc_clock clock;  /* the second's against the first's; see ssc_bound_fit() for its errors */
    int64_t doubt_ns; /* how far off the offset is if another pairing, nearly as likely, is right */

    /* Of the line through the differences of the ends. */
    bool ends_coincide; /* or else only causality bounds the offset */
    size_t pair_count;
    double scatter_ns, freedom;
    double range_ns; /* between the first difference and the last */
    double lever_ns; /* the root of the summed squares of their times around their mean */
    double trust;    /* in their slope, against the belief that there is none: 0 to 1 */
    int64_t shortest_ns, longest_ns; /* of the transfers */
} ssc_fit;

/* One rank's side of a channel. */
typedef struct {
    uint32_t rank;   /* in the job's */
    bool is_between; /* in a chain: half of its operations are with each neighbour */
    ssc_lane_set lanes;
    ssc_packed picks; /* in a link: which of its lanes' operations are its own */
    ssc_fit *fit;     /* against the first participant, or in a chain its neighbour before; it is
                       * there until the channels are matched */
} ssc_participant;

/* A participant, unpacked. */
typedef struct {
    const ssc_digest *digest;
    ssc_comm_list comms; /* in order of start */
    bool is_between;
} ssc_party;

/* Operations that come in the same order on all participants: a group's collectives, or the
 * messages from one rank to another, in which case the sender is the first participant. */
typedef struct {
    uint32_t group;
    bool is_one_way;
    /* An operation may involve only some participants: they are batched sends, or of unknown
     * groups. */
    bool is_mixed;
    /* A chain is mixed as a pipeline's batched sends are: each operation is between neighbours,
     * which lie this many participants apart. 0 for other channels. */
    size_t chain_stride;
    bool is_link;           /* what two neighbours of a chain were found to share */
    uint32_t reverse;       /* the channel of the messages back; or SSC_NONE */
    uint32_t first_meeting; /* it has one for each operation of its first participant */
    SSC_VEC(ssc_participant) participants;
} ssc_channel;

/* Whether its operations involve just its two participants, however large the group. */
static inline bool ssc_is_between_two(const ssc_channel *channel)
{
    return channel->is_one_way || channel->is_link;
}

/* ---- Finding which operations are the same, with nothing known of the clocks ---- */

typedef struct {
    const ssc_party *a, *b;
    int64_t step_ns; /* for a sense of scale */
    bool is_mixed;   /* as in the channel */
} ssc_party_pair;

/* One way to lay a stretch of the second participant's operations beside the first's. */
typedef struct {
    bool is_found, is_clear, has_shift;
    ptrdiff_t shift; /* the second's operation j is the first's j + shift */
    ssc_clock clock;
    double misfit; /* the logarithm of how far ends typically disagree */
    double cost;   /* how unlikely it is, all things considered */
    int64_t doubt_ns;
} ssc_overlay;

/* For the second participant's operations from `first` up to `end`. `known` is what other
 * recordings of the two have shown of their clocks; or NULL. */
ssc_overlay ssc_find_overlay(ssc_arena *arena, const ssc_party_pair *pair, size_t first, size_t end,
                             const ssc_clock *known);
/* The least misfit of its last recording; INFINITY if none could be tried. `is_quick` tries only
 * whole steps and the clocks as they are. */
double ssc_misfit(ssc_arena *arena, const ssc_party_pair *pair, bool is_quick);

/* The first of the operations that are in one recording with the one before `end`. */
size_t ssc_start_of_recording(const ssc_party *party, size_t end);

/* Pairs the two participants' operations, recording by recording, and fits a line to their ends. */
ssc_fit ssc_fit_clocks(ssc_arena *arena, const ssc_party_pair *pair);
/* Sets the errors of its clock. `usual_scatter_ns` is that of the job's other fits, or NAN. */
void ssc_bound_fit(ssc_fit *fit, double usual_scatter_ns);

/* ---- Pairing them, with the clocks known ---- */

uint32_t *ssc_no_partners(ssc_arena *arena, size_t count);

typedef struct {
    ssc_party_pair pair;
    ssc_clock clock;   /* its error is how far ends may disagree */
    size_t first, end; /* of the second participant's operations */
    uint32_t *partners;
} ssc_pairing;

/* Pairs all in order, with this shift. Returns false, and pairs none, if one cannot be so. */
bool ssc_pair_in_order(const ssc_pairing *pairs, ptrdiff_t shift);
/* Copes with operations that one participant lacks. Linear in their number. */
void ssc_pair_by_ends(const ssc_pairing *pairs);

/* By sequence number; NULL unless both have usable ones and share some. */
uint32_t *ssc_pair_by_sequence(ssc_arena *arena, const ssc_party *a, const ssc_party *b);

/* Whether the two could be one operation, by kind and size. */
bool ssc_comms_agree(const ssc_comm *a, const ssc_comm *b);

/* No member can finish such an operation before all have started it. */
static inline bool ssc_op_synchronises(ssc_op op)
{
    return op >= SSC_OP_ALL_REDUCE && op <= SSC_OP_BARRIER;
}

/* The members of such an operation may leave it far apart: a root runs ahead of the rest. */
static inline bool ssc_op_has_root(ssc_op op)
{
    return op >= SSC_OP_BROADCAST && op <= SSC_OP_SCATTER;
}

/* Gradients exist only once a quarter of a step's compute is done. TP reduces before that too, and
 * has nothing to compute meanwhile. */
static inline bool ssc_reduces_in_forward(const ssc_comm *comm)
{
    enum { SCALAR_BYTES = 64 };
    return (comm->info.op == SSC_OP_ALL_REDUCE || comm->info.op == SSC_OP_REDUCE_SCATTER) &&
           comm->progress > 0 && comm->progress < 0.25F &&
           ssc_known_or(comm->info.size_bytes, INT64_MAX) > SCALAR_BYTES &&
           comm->hidden_ns <= ssc_length_ns(comm->time) / 4;
}

/* No layer is done by then. Only a pipeline's later stages open a step with a message. */
static inline bool ssc_opens_step(const ssc_comm *comm)
{
    return comm->progress < 0.001F;
}

/* ---- Lines ---- */

typedef struct {
    double time_ns, miss_ns;
} ssc_miss;

typedef struct {
    double miss_ns, rate; /* the first at time 0 */
} ssc_line;

static inline double ssc_off_line_ns(ssc_miss point, ssc_line line)
{
    return fabs(point.miss_ns - line.miss_ns - line.rate * point.time_ns);
}

/* A line through points in order of time that a minority of wild ones cannot move, and no steeper
 * than clocks drift. `room` has space for as many values. */
ssc_line ssc_robust_line(const ssc_miss *points, size_t count, double *room);

#endif
