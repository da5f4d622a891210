#include "join/groups/streams.h"

#include "base/sets.h"
#include "base/stats.h"

#include <inttypes.h>

/* Each stream is compared with each of a peer's. */
enum { MOST_STREAMS = 64, MOST_WITNESSES = 6 };

/* ---- Gathering ---- */

static bool is_open(const ssc_rank *rank, uint32_t endpoint)
{
    return rank->group_of_endpoint[endpoint] == SSC_NONE &&
           ssc_is_unlabelled_stream(&rank->digest->endpoints.at[endpoint]);
}

static bool are_alike(const ssc_stream *a, const ssc_stream *b)
{
    bool ops_agree =
        ssc_comms_agree(&a->first, &b->first) || (a->op == b->op && !ssc_op_is_one_way(a->op));
    double calls = fmin(a->calls_each_step, b->calls_each_step);
    return ops_agree && fabs(a->calls_each_step - b->calls_each_step) <= 1 + calls / 4;
}

/* A ring's send and receive are posted together, and either may start first. */
static void keep_launch_order(ssc_stream *earlier, ssc_stream *later)
{
    const ssc_comm *a = &earlier->last, *b = &later->last;
    if (earlier->op == SSC_OP_SEND_RECV && later->op == SSC_OP_SEND_RECV &&
        a->progress == b->progress && a->queue > b->queue) {
        ssc_stream first = *later;
        *later = *earlier;
        *earlier = first;
    }
}

static ssc_streams list_streams(const ssc_stream_survey *survey, const ssc_rank *rank)
{
    const ssc_digest *digest = rank->digest;
    ssc_streams streams = {0};
    ssc_map place_of_endpoint = {.arena = ssc_arena_child(survey->scratch)};
    SSC_EACH_COMM(comm, survey->scratch, survey->job, rank) {
        if (comm->step == SSC_NONE || !is_open(rank, comm->endpoint))
            continue;
        uint32_t *place = ssc_map_at(&place_of_endpoint, comm->endpoint);
        if (*place == SSC_NONE) {
            *place = (uint32_t)streams.count;
            *SSC_PUSH(survey->scratch, streams) =
                (ssc_stream){.endpoint = comm->endpoint,
                             .op = comm->info.op,
                             .first = *comm,
                             .digest = digest,
                             .participant.rank = ssc_rank_index(survey->job, rank)};
        }
        ssc_stream *stream = &streams.at[*place];
        stream->last_start_ns = comm->time.start_ns;
        stream->opens_step |= ssc_op_is_point_to_point(stream->op) && ssc_opens_step(comm);
        stream->calls_each_step += 1 / (double)ssc_max(1, rank->real_step_count);
        stream->reduces_in_forward |= ssc_reduces_in_forward(comm);
        stream->last = *comm;
        stream->count++;
        if (comm->row == 0)
            *SSC_PUSH(survey->scratch, stream->participant.lanes) = &rank->lanes.at[comm->lane];
    }
    ssc_arena_free(place_of_endpoint.arena);
    ssc_warn(&survey->job->notes, "limit_passed", streams.count > MOST_STREAMS,
             "groups were not looked for on ranks past the limit of %d streams and kernels that "
             "name none",
             MOST_STREAMS);
    streams.count = streams.count > MOST_STREAMS ? 0 : streams.count;
    SSC_SORT(streams, ssc_compare_int64);
    for (size_t i = 1; i < streams.count; i++)
        keep_launch_order(&streams.at[i - 1], &streams.at[i]);
    SSC_EACH(stream, streams) {
        for (ssc_stream *earlier = streams.at; earlier < stream; earlier++) {
            stream->alike_before += are_alike(earlier, stream);
            earlier->alike_after += are_alike(earlier, stream);
        }
    }
    return streams;
}

static void sort_into_classes(ssc_stream_survey *survey)
{
    ssc_names programs = {.arena = survey->scratch}, keys = {.arena = survey->scratch};
    SSC_EACH(rank, survey->job->ranks) {
        ssc_streams *streams = &survey->of_rank[ssc_rank_index(survey->job, rank)];
        *streams = list_streams(survey, rank);
        ssc_name program = SSC_INTERN_TUPLE(&programs, (int64_t)rank->digest->groups.count);
        SSC_EACH(stream, *streams)
            program = SSC_INTERN_TUPLE(&programs, program, stream->op, stream->opens_step);
        SSC_EACH(stream, *streams) {
            uint32_t index = SSC_INTERN_TUPLE(&keys, program, stream - streams->at);
            if (index == survey->classes.count)
                *SSC_PUSH(survey->scratch, survey->classes) =
                    (ssc_stream_class){.misfits = {.arena = survey->scratch}};
            *SSC_PUSH(survey->scratch, survey->classes.at[index].streams) = stream;
        }
    }
}

/* ---- Evidence ---- */

const ssc_stream *ssc_witness(const ssc_stream_class *kin, size_t index)
{
    size_t count = kin->streams.count;
    if (count <= MOST_WITNESSES)
        return index < count ? kin->streams.at[index] : NULL;
    /* Golden-ratio strides do not fall into step with the layout. */
    double place = fmod(0.618034 * (double)index, 1) * (double)count;
    return index < MOST_WITNESSES ? kin->streams.at[(size_t)place] : NULL;
}

/* A collective ends a fixed time after whatever its last member did before it, so that fits too.
 * But members keep their collectives in one order. */
bool ssc_could_be_partners(const ssc_stream *a, const ssc_stream *b)
{
    return are_alike(a, b) &&
           (ssc_op_is_point_to_point(a->op) || a->alike_before == b->alike_before ||
            a->alike_after == b->alike_after);
}

double ssc_stream_misfit(ssc_stream_survey *survey, ssc_stream_class *kin, const ssc_stream *stream,
                         int64_t peer)
{
    uint32_t index = ssc_job_find_rank(survey->job, peer);
    if (index == SSC_NONE)
        return NAN;
    uint32_t *known = ssc_map_at(&kin->misfits, (int64_t)stream->participant.rank << 32 | index);
    if (*known == SSC_NONE) {
        double best = SSC_NO_FIT;
        SSC_EACH(theirs, survey->of_rank[index])
            if (ssc_could_be_partners(stream, theirs))
                best = fmin(best, ssc_misfit_of(survey->scratch, survey->job, &stream->participant,
                                                &theirs->participant, survey->job->step_ns,
                                                stream->digest->has_steps));
        *known = (uint32_t)(1000 * best);
    }
    return *known / 1000.0;
}

/* ---- Groups ---- */

static bool are_same(const ssc_members *a, const ssc_members *b)
{
    return a->known && a->first == b->first && a->size == b->size && a->stride == b->stride &&
           a->listed.at == b->listed.at;
}

/* Frameworks declare several groups of the same ranks. One whose name says that it is for such
 * operations is likeliest, and the default group least. */
static int rate_group(const ssc_job *job, const ssc_group *group, ssc_op op)
{
    const ssc_rule *rule = ssc_rule_of_group(job, group);
    if (!rule || !rule->axis || rule->is_auxiliary)
        return rule ? 2 : !group->info.is_default;
    bool is_for_messages = rule->axis == SSC_AXIS_PP || rule->axis == SSC_AXIS_CP;
    bool suits = op == SSC_OP_ALL_TO_ALL || op == SSC_OP_SEND_RECV
                     ? rule->axis != SSC_AXIS_DP && rule->axis != SSC_AXIS_TP
                 : ssc_op_is_one_way(op) ? is_for_messages
                                         : rule->axis != SSC_AXIS_EP;
    return suits ? 4 : 3;
}

static uint32_t find_declared(const ssc_job *job, const ssc_rank *rank, const ssc_stream *stream,
                              const ssc_members *members)
{
    uint32_t best = SSC_NONE;
    /* Of two unnamed groups with the same members, exchanges take one and reductions the other. */
    int takes_last = ssc_op_is_point_to_point(stream->op) || stream->op == SSC_OP_ALL_TO_ALL;
    for (size_t i = 0; i < rank->digest->groups.count; i++) {
        uint32_t each = rank->group_of_declared[i];
        if (are_same(&rank->digest->groups.at[i].members, members) &&
            (best == SSC_NONE || rate_group(job, &job->groups.at[each], stream->op) + takes_last >
                                     rate_group(job, &job->groups.at[best], stream->op)))
            best = each;
    }
    return best;
}

static uint32_t make_group(ssc_stream_survey *survey, ssc_members members, ssc_axis axis,
                           bool is_exchange)
{
    ssc_job *job = survey->job;
    bool is_default = members.size == survey->world_size && !axis && !is_exchange;
    size_t index =
        survey->first_group + SSC_INTERN_TUPLE(&survey->group_keys, members.first, members.stride,
                                               members.size, axis, is_exchange);
    if (index < job->groups.count)
        return (uint32_t)index;
    ssc_group *group = SSC_PUSH(job->arena, job->groups);
    const char *name = ssc_format(job->arena, "recovered-%zu", index - survey->first_group);
    *group = (ssc_group){{name, NULL, members, SSC_UNKNOWN, is_default},
                         axis,
                         .basis = axis ? SSC_BASIS_INFERRED : SSC_BASIS_UNKNOWN};
    ssc_find_present(job, group);
    return (uint32_t)index;
}

void ssc_assign_stream(ssc_stream_survey *survey, const ssc_stream *stream, ssc_members members)
{
    ssc_job *job = survey->job;
    const ssc_rank *rank = &job->ranks.at[stream->participant.rank];
    ssc_axis axis = rank->digest->endpoints.at[stream->endpoint].axis;
    uint32_t group = axis ? SSC_NONE : find_declared(job, rank, stream, &members);
    /* Experts exchange among the very ranks that reduce gradients, but in a group of their own. */
    bool is_exchange = ssc_op_is_point_to_point(stream->op) ||
                       (stream->op == SSC_OP_ALL_TO_ALL && members.size < survey->world_size);
    rank->group_of_endpoint[stream->endpoint] =
        group != SSC_NONE ? group : make_group(survey, members, axis, is_exchange);
    if (members.first < survey->world_size)
        ssc_sets_unite(survey->connected, (uint32_t)rank->rank, (uint32_t)members.first);
    ssc_note(&job->notes, "comm_group_recovered", 1,
             "kernels name no process group; their groups were inferred from their streams and "
             "from which ranks finish together");
}

/* Kernels from before the first step go with those that follow them on their stream. */
static void adopt_early_endpoints(const ssc_stream_survey *survey, const ssc_rank *rank)
{
    ssc_map group_of_queue = {.arena = ssc_arena_child(survey->scratch)};
    ssc_comm_list comms = ssc_read_comms(group_of_queue.arena, survey->job, rank);
    for (size_t i = comms.count; i-- > 0;) {
        const ssc_comm *comm = &comms.at[i];
        uint32_t *group = ssc_map_at(&group_of_queue, comm->queue);
        if (comm->step == SSC_NONE && is_open(rank, comm->endpoint))
            rank->group_of_endpoint[comm->endpoint] = *group;
        else
            *group = rank->group_of_endpoint[comm->endpoint];
    }
    ssc_arena_free(group_of_queue.arena);
}

static bool has_open_streams(const ssc_job *job)
{
    SSC_EACH(rank, job->ranks)
        for (uint32_t i = 0; i < rank->digest->endpoints.count; i++)
            if (is_open(rank, i))
                return true;
    return false;
}

void ssc_recover_device_groups(ssc_job *job)
{
    int64_t world_size = ssc_known_or(job->world_size, SSC_LAST(job->ranks).rank + 1);
    /* A few ranks of many show nothing of the groups. */
    if (job->ranks.count < 2 || 2 * (int64_t)job->ranks.count <= world_size ||
        !has_open_streams(job))
        return;
    ssc_arena *scratch = ssc_arena_child(job->arena);
    ssc_stream_survey survey = {.job = job,
                                .scratch = scratch,
                                .world_size = world_size,
                                .of_rank = SSC_NEW(scratch, ssc_streams, job->ranks.count),
                                .group_keys = {.arena = scratch},
                                .first_group = job->groups.count,
                                .connected = ssc_sets_new(scratch, (size_t)world_size),
                                .pipelines = ssc_sets_new(scratch, (size_t)world_size),
                                .lockstep = ssc_sets_new(scratch, (size_t)world_size)};
    for (int64_t divisor = 1; divisor <= world_size; divisor++)
        if (world_size % divisor == 0)
            *SSC_PUSH(scratch, survey.divisors) = divisor;
    sort_into_classes(&survey);
    ssc_find_lockstep(&survey);
    ssc_find_peers(&survey);
    ssc_find_members(&survey);
    SSC_EACH(rank, job->ranks)
        adopt_early_endpoints(&survey, rank);
    ssc_arena_free(scratch);
}
