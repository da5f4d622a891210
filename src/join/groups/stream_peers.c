/* Finds whom a stream's sends and receives are with. NCCL gives each pair of ranks a stream, and
 * layouts put the peer at a distance that divides the world size; a ring's last rank turns back to
 * its first. Batched messages share one stream among both neighbours. Those get only their group,
 * the pipeline, and are paired one by one later. */
#include "base/sets.h"
#include "base/stats.h"
#include "join/groups/streams.h"

/* Ends that agree to this share of a step are those of one message. */
#define LOOSE_SHARE 0.005

typedef struct {
    int64_t distance;  /* 0 if unknown */
    int64_t ring_size; /* 0 in a pipeline */
} route;

static bool turns_back(route way, int64_t rank)
{
    return way.ring_size && rank / ssc_abs(way.distance) % way.ring_size ==
                                (way.distance > 0 ? way.ring_size - 1 : 0);
}

static int64_t peer_of(route way, int64_t rank)
{
    return rank + way.distance * (turns_back(way, rank) ? 1 - way.ring_size : 1);
}

/* Such ranks end their messages together, but not with each other. */
static bool are_in_lockstep(const ssc_stream_survey *survey, int64_t a, int64_t b)
{
    return ssc_set_of(survey->lockstep, (uint32_t)a) == ssc_set_of(survey->lockstep, (uint32_t)b);
}

/* The better half's, since the others may be where a ring turns back. */
static double misfit_at(ssc_stream_survey *survey, ssc_stream_class *kin, int64_t distance)
{
    ssc_sample misfits = {0};
    const ssc_stream *stream;
    for (size_t i = 0; (stream = ssc_witness(kin, i)); i++) {
        int64_t rank = ssc_rank_of_stream(survey, stream), peer = rank + distance;
        double misfit =
            peer < 0 || peer >= survey->world_size || are_in_lockstep(survey, rank, peer)
                ? SSC_NO_FIT
                : ssc_stream_misfit(survey, kin, stream, peer);
        if (!isnan(misfit))
            ssc_sample_add(survey->scratch, &misfits, misfit);
    }
    SSC_SORT(misfits, ssc_compare_double);
    misfits.count = (misfits.count + 1) / 2;
    return misfits.count ? ssc_mean(&misfits) : SSC_NO_FIT;
}

/* How much better the ranks at which such a ring would turn back fit it than a straight line. */
static double gain_of_ring(ssc_stream_survey *survey, ssc_stream_class *kin, route ring)
{
    enum { MOST_ASKED = 6 };
    ssc_sample gains = {0};
    for (size_t i = 0; i < kin->streams.count && gains.count < MOST_ASKED; i++) {
        const ssc_stream *stream = kin->streams.at[i];
        int64_t rank = ssc_rank_of_stream(survey, stream), straight = rank + ring.distance;
        if (!turns_back(ring, rank))
            continue;
        double gain = (straight < 0 || straight >= survey->world_size
                           ? SSC_NO_FIT
                           : ssc_stream_misfit(survey, kin, stream, straight)) -
                      ssc_stream_misfit(survey, kin, stream, peer_of(ring, rank));
        if (!isnan(gain))
            ssc_sample_add(survey->scratch, &gains, gain);
    }
    return ssc_quantile(&gains, 0.25);
}

static route find_route(ssc_stream_survey *survey, ssc_stream_class *kin)
{
    route best = {0};
    double least = log(LOOSE_SHARE * (double)survey->job->step_ns) + SSC_FEW_PAIRS_MISFIT;
    SSC_EACH(divisor, survey->divisors) {
        for (int sign = 1; sign >= -1; sign -= 2) {
            double misfit = misfit_at(survey, kin, sign * *divisor);
            best.distance = misfit < least ? sign * *divisor : best.distance;
            least = fmin(least, misfit);
        }
    }
    for (size_t i = 1; best.distance && !best.ring_size && i < survey->divisors.count; i++) {
        route ring = {best.distance, survey->divisors.at[i]};
        if (survey->world_size / ssc_abs(best.distance) % ring.ring_size == 0 &&
            gain_of_ring(survey, kin, ring) > 0)
            best = ring;
    }
    return best;
}

/* ---- Streams of one peer ---- */

typedef struct {
    ssc_stream *stream;
    int64_t rank, peer, stride;
    bool is_in_ring, sends;
} hop;
typedef SSC_VEC(hop) hop_list;

static int64_t key_of(int64_t from, int64_t to, bool sends)
{
    return (from << 32 | to) << 1 | sends;
}

/* A hop counts only if its peer has the one that leads back, or was not read. */
static bool are_all_answered(const ssc_stream_survey *survey, const hop_list *hops, int64_t stride)
{
    ssc_map ends = {.arena = survey->scratch};
    SSC_EACH(each, *hops)
        ssc_map_at(&ends, key_of(each->rank, each->peer, each->sends));
    SSC_EACH(each, *hops)
        if (each->stride == stride &&
            (each->peer < 0 || each->peer >= survey->world_size ||
             (ssc_job_find_rank(survey->job, each->peer) != SSC_NONE &&
              !ssc_map_find(&ends, key_of(each->peer, each->rank, !each->sends)))))
            return false;
    return true;
}

/* The hops of one stride join ranks into lines, and each line is a group. */
static void take_hops(ssc_stream_survey *survey, const hop_list *hops, int64_t stride)
{
    size_t world_size = (size_t)survey->world_size;
    uint32_t *lines = ssc_sets_new(survey->scratch, world_size);
    int64_t *lengths = SSC_NEW(survey->scratch, int64_t, world_size);
    SSC_EACH(each, *hops) {
        if (each->stride == stride) {
            ssc_sets_unite(lines, (uint32_t)each->rank, (uint32_t)each->peer);
            if (!each->is_in_ring)
                ssc_sets_unite(survey->pipelines, (uint32_t)each->rank, (uint32_t)each->peer);
        }
    }
    for (uint32_t rank = 0; rank < world_size; rank++)
        lengths[ssc_set_of(lines, rank)]++;
    SSC_EACH(each, *hops) {
        uint32_t first = ssc_set_of(lines, (uint32_t)each->rank);
        if (each->stride != stride)
            continue;
        ssc_assign_stream(survey, each->stream, ssc_members_regular(first, stride, lengths[first]));
        each->stream->first.info.op = each->sends ? SSC_OP_SEND : SSC_OP_RECV;
        SSC_EACH(lane, each->stream->participant.lanes) {
            (*lane)->op = each->stream->first.info.op;
            (*lane)->peer = each->peer;
            (*lane)->peer_in_group = false;
        }
    }
}

/* Of the class's first stream with another of the class. */
static double misfit_with_like(const ssc_stream_survey *survey, const ssc_stream_class *kin,
                               const ssc_stream *other)
{
    return ssc_misfit_of(survey->scratch, survey->job, &kin->streams.at[0]->participant,
                         &other->participant, survey->job->step_ns, true);
}

/* An all-to-all runs the same kernel as messages do, but is the same stream on all its members. */
static bool is_exchange(const ssc_stream_survey *survey, const ssc_stream_class *kin)
{
    int64_t rank = ssc_rank_of_stream(survey, kin->streams.at[0]);
    SSC_EACH(other, kin->streams) {
        int64_t apart = ssc_rank_of_stream(survey, *other) - rank;
        if ((*other)->op == SSC_OP_SEND_RECV && apart && survey->world_size % apart == 0 &&
            !are_in_lockstep(survey, rank, rank + apart) &&
            misfit_with_like(survey, kin, *other) < SSC_EXACT_FIT + SSC_AS_GOOD)
            return true;
    }
    return false;
}

/* For kernels that do not say which way they send: they fit exactly, and another class's best. */
static bool is_ring(ssc_stream_survey *survey, ssc_stream_class *kin, route way)
{
    const double rounding = 0.01;
    if (way.ring_size <= 2 || misfit_at(survey, kin, way.distance) > SSC_EXACT_FIT + SSC_AS_GOOD)
        return false;
    const ssc_stream *first = kin->streams.at[0];
    int64_t peer = peer_of(way, ssc_rank_of_stream(survey, first));
    SSC_EACH(other, kin->streams)
        if (ssc_rank_of_stream(survey, *other) == peer)
            return misfit_with_like(survey, kin, *other) >
                   ssc_stream_misfit(survey, kin, first, peer) + rounding;
    return false;
}

static void find_single_peers(ssc_stream_survey *survey)
{
    hop_list hops = {0};
    ssc_map is_used = {.arena = survey->scratch}; /* by stride */
    SSC_EACH(kin, survey->classes) {
        const ssc_stream *first = kin->streams.at[0];
        if (!ssc_op_is_point_to_point(first->op) || ssc_is_assigned(survey, first))
            continue;
        route way = find_route(survey, kin);
        /* Where kernels do not say which way they send, a ring is taken to send to the next rank.
         */
        bool is_blind = first->op == SSC_OP_SEND_RECV;
        bool sends = is_blind ? way.distance > 0 : first->op == SSC_OP_SEND;
        if (is_blind && !is_ring(survey, kin, way))
            continue;
        for (size_t i = 0; way.distance && i < kin->streams.count; i++) {
            int64_t rank = ssc_rank_of_stream(survey, kin->streams.at[i]);
            *SSC_PUSH(survey->scratch, hops) =
                (hop){kin->streams.at[i], rank, peer_of(way, rank), ssc_abs(way.distance),
                      way.ring_size > 0,  sends};
            ssc_map_at(&is_used, ssc_abs(way.distance));
        }
    }
    SSC_EACH(stride, survey->divisors)
        if (ssc_map_find(&is_used, *stride) && are_all_answered(survey, &hops, *stride))
            take_hops(survey, &hops, *stride);
}

/* ---- Streams of both neighbours ---- */

static bool is_left(const ssc_stream_survey *survey, const ssc_stream *stream)
{
    return ssc_op_is_point_to_point(stream->op) && !ssc_is_assigned(survey, stream);
}

static bool is_no_exchange(const ssc_stream_survey *survey, const ssc_stream *stream)
{
    (void)survey;
    return !stream->is_exchange;
}

/* Whether it is on the rank's one queue for both ways. A ring's batches share one too, but a
 * pipeline begins and ends with lone messages. */
static bool is_on_only_queue(const ssc_stream_survey *survey, const ssc_stream *stream)
{
    size_t count = 0;
    bool is_on = false;
    SSC_EACH(sends, survey->of_rank[stream->participant.rank]) {
        SSC_EACH(receives, survey->of_rank[stream->participant.rank]) {
            const ssc_comm *out = &sends->first, *in = &receives->first;
            if (sends->op == SSC_OP_SEND && receives->op == SSC_OP_RECV &&
                out->queue == in->queue &&
                (out->time.start_ns != in->time.start_ns ||
                 sends->last_start_ns != receives->last_start_ns)) {
                count++;
                is_on |= stream == sends || stream == receives;
            }
        }
    }
    return count == 1 && is_on;
}

/* NAN if it was not read. */
static double calls_of(const ssc_stream_survey *survey, int64_t rank, ssc_stream_test *counts)
{
    uint32_t index = ssc_job_find_rank(survey->job, rank);
    double calls = index != SSC_NONE ? 0 : NAN;
    for (size_t i = 0; index != SSC_NONE && i < survey->of_rank[index].count; i++) {
        const ssc_stream *stream = &survey->of_rank[index].at[i];
        calls += is_left(survey, stream) && counts(survey, stream) ? stream->calls_each_step : 0;
    }
    return calls;
}

/* A pipeline's first and last stage have one neighbour, and so fewer messages than the rest. */
static ssc_shape find_pipeline(const ssc_stream_survey *survey, int64_t first,
                               ssc_stream_test *counts)
{
    double most_at_end = 4.0 / 3 * calls_of(survey, first, counts);
    SSC_EACH(stride, survey->divisors) {
        if (most_at_end == 0 || !(calls_of(survey, first + *stride, counts) > most_at_end))
            continue;
        int64_t size = 3;
        while (calls_of(survey, first + (size - 1) * *stride, counts) > most_at_end)
            size++;
        bool is_whole = !isnan(calls_of(survey, first + (size - 1) * *stride, counts));
        if (is_whole && survey->world_size / *stride % size == 0 && first / *stride % size == 0)
            return (ssc_shape){*stride, size};
    }
    return (ssc_shape){0};
}

static void take_pipeline(ssc_stream_survey *survey, ssc_stream_test *counts)
{
    ssc_shape pipeline = {0};
    for (size_t i = 0; !pipeline.size && i < survey->job->ranks.count; i++)
        pipeline = find_pipeline(survey, survey->job->ranks.at[i].rank, counts);
    for (size_t i = 0; pipeline.size && i < survey->job->ranks.count; i++) {
        int64_t rank = survey->job->ranks.at[i].rank;
        ssc_members members = ssc_members_around(pipeline, rank);
        ssc_sets_unite(survey->pipelines, (uint32_t)rank, (uint32_t)members.first);
        SSC_EACH(stream, survey->of_rank[i])
            if (is_left(survey, stream) && counts(survey, stream))
                ssc_assign_stream(survey, stream, members);
    }
}

void ssc_find_peers(ssc_stream_survey *survey)
{
    take_pipeline(survey, is_on_only_queue);
    find_single_peers(survey);
    SSC_EACH(kin, survey->classes) {
        bool exchanges = is_exchange(survey, kin);
        SSC_EACH(stream, kin->streams)
            (*stream)->is_exchange = exchanges;
    }
    take_pipeline(survey, is_no_exchange);
}
